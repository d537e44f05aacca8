import json
from base64 import b64decode

from playwright.sync_api import expect

from support.axe import axe_script, violations
from support.puppet import FINISHED, STARTED, called, closing, delta, opening, returned

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}
ELSEWHERE = "https://elsewhere.invalid"
CHART = {
    "description": "Doubled sales",
    "data": {"values": [{"shop": "North", "sales": 21}]},
    "transform": [{"calculate": "datum.sales * 2", "as": "doubled"}],
    "mark": "text",
    "encoding": {"x": {"field": "shop"}, "text": {"field": "doubled"}, "href": {"field": "shop"}},
}
FLOW = f"""flowchart LR
  A["Start <img src='{ELSEWHERE}/a' onerror='window.ran=1'>"] --> B[订单]
  C@{{ img: "{ELSEWHERE}/b.png" }}
  click A "javascript:window.ran=1"
"""
WATCH_POLICY = "addEventListener('securitypolicyviolation', (e) => (window.ran = e.blockedURI));"


def fence(language, source):
    return f"```{language}\n{source if isinstance(source, str) else json.dumps(source)}\n```\n\n"


def svg_of(image):
    expect(image).not_to_have_js_property("naturalWidth", 0)
    return b64decode(image.get_attribute("src").partition(",")[2]).decode()


def test_fences_are_drawn_or_say_why_not(visit, puppet):
    chat = visit(agent=puppet.url, context=PHONE, script=axe_script() + ";" + WATCH_POLICY)
    page, asked = chat.page, []
    page.context.route(f"{ELSEWHERE}/**", lambda route: (asked.append(route), route.abort()))
    reply = puppet.reply().send(STARTED, opening(), delta(f"```mermaid\n{FLOW}"))
    chat.send("Draw")
    expect(chat.answers).to_contain_text("its source is unfinished")
    expect(chat.answers).to_contain_text("flowchart LR")
    loaded = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert not [url for url in loaded if "diagrams" in url or "pictures" in url]

    wrong = [
        (fence("mermaid", "flowchart LR\n A[open -->"), "line 2"),
        (fence("vega-lite", "{'mark': 1}"), "JSON"),
        (fence("vega-lite", CHART | {"data": {"url": f"{ELSEWHERE}/c.json"}}), "an address"),
        (fence("vega-lite", CHART | {"mark": {"type": "image", "url": ELSEWHERE}}), "an address"),
        (fence("vega-lite", CHART | {"transform": [{"filter": "alert(1)"}]}), "alert"),
    ]
    rest = "```\n\n" + fence("vega-lite", CHART) + "".join(source for source, _ in wrong)
    reply.send(delta(rest), closing(), FINISHED).end()
    reasons = page.locator(".picture .complaint")
    expect(reasons).to_contain_text([reason for _, reason in wrong])
    expect(page.get_by_text("A[open -->").last).to_be_visible()
    diagram, chart = (page.get_by_alt_text(alt) for alt in ("Diagram", "Doubled sales"))
    assert "订单" in svg_of(diagram) and ">42<" in svg_of(chart) and "#ffffff" in svg_of(chart)
    assert page.evaluate("scroller.scrollWidth <= scroller.clientWidth")

    first = page.locator(".picture").first
    expect(first.locator("pre")).to_be_hidden()
    first.get_by_role("button", name="Source", exact=True).click()
    expect(first.locator("pre")).to_have_text(FLOW)
    with page.expect_download() as saved:
        first.get_by_role("button", name="Download as SVG").click()
    assert saved.value.path().read_text("utf-8") == svg_of(diagram)
    assert "b.png" not in svg_of(diagram)
    light = chart.get_attribute("src")
    assert violations(page) == []  # which leaves the page dark
    expect(chart).not_to_have_attribute("src", light)
    assert "#232525" in svg_of(chart)
    assert (asked, page.evaluate("window.ran")) == ([], None)

    page.context.route("**/mermaid.min.js", lambda route: route.abort())
    chat.reload()
    expect(first).to_contain_text("could not be downloaded")
    assert ">42<" in svg_of(chart)
    page.context.unroute("**/mermaid.min.js")
    first.get_by_role("button", name="Retry").click()
    assert "订单" in svg_of(diagram)


def test_a_card_of_an_app_can_hold_a_chart_or_a_diagram(open_app, puppet):
    chat = open_app("""
        from booth.app import chart, diagram

        @app.tool_card("sketch")
        def sketch(call: ToolCall):
            return diagram("flowchart LR\\n accTitle: Route\\n Order --> Ship")

        @app.tool_card("plot")
        def plot(call: ToolCall):
            return h("div", h("b", call.status), chart(call.args)) if call.args else None
    """)
    reply = puppet.reply().send(STARTED, *called("plot", CHART))
    chat.send("Plot")
    image = chat.page.get_by_alt_text("Doubled sales")
    assert ">42<" in svg_of(image)
    image.evaluate("(image) => (image.isTheSame = true)")
    reply.send(returned("ok"), FINISHED).end()
    expect(chat.transcript.locator("b", has_text="done")).to_be_visible()
    expect(image).to_have_js_property("isTheSame", True)

    rows = [{"label": "a" * odd + "🦊" * 40} for odd in range(4)]
    encoding = {"y": {"field": "label"}}
    cut = {"description": "Cut", "data": {"values": rows}, "mark": "point", "encoding": encoding}
    calls = *called("sketch", {}, "c2"), *called("plot", cut, "c3")
    puppet.run(*calls, returned("ok", "c2"), returned("ok", "c3"))
    chat.send("More")
    assert ">Ship<" in svg_of(chat.page.get_by_alt_text("Route"))
    assert "🦊…" in svg_of(chat.page.get_by_alt_text("Cut"))
