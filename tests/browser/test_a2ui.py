"""A2UI in a browser. tests/a2ui has its logic."""

import json

import pytest
from playwright.sync_api import expect

from a2ui.surfaces import FORM, activity, at, calling, message, part, pressing, surface
from support.axe import axe_script, violations
from support.puppet import FINISHED, STARTED, said
from support.servers import BoothProcess
from support.shared import SHARED
from support.webdriver import ENTER, IDLE, text_of
from support.webkit import launch_webkit

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}
SPILLING = """() => [...document.querySelectorAll('.a2-surface')]
    .filter((each) => each.scrollWidth > each.clientWidth + 1)
    .map((each) => each.dataset.surface)"""


def test_the_demo_form_on_a_phone_loads_late_survives_a_reload_and_is_sent(visit):
    chat = visit(context=PHONE, script=axe_script())
    page = chat.page
    assert page.locator("link[href*=a2ui]").count() == 0
    chat.button("Book a tea tasting").click()
    chat.settled()
    expect(chat.button("Book")).to_be_disabled()
    page.get_by_label("Your name").press_sequentially("Ada 李")
    page.get_by_label("Oolong").check()
    page.get_by_role("slider").fill("1")
    expect(chat.transcript).to_contain_text("1 guest, $18.00 each")
    assert violations(page) == []

    chat.reload()
    expect(page.get_by_label("Your name")).to_have_value("Ada 李")
    expect(page.get_by_label("Oolong")).to_be_checked()
    chat.button("Book").dblclick()
    expect(chat.transcript).to_contain_text("Booked for Ada 李, party of 1.")
    asked = [each for each in chat.settled()["messages"] if each["role"] == "user"]
    assert len(asked) == 2
    assert asked[1]["content"].endswith('{"name":"Ada 李","guests":1,"teas":["Oolong"]}')
    expect(page.get_by_label("Your name")).to_have_count(0)
    assert violations(page) == []


APP = """
    from booth.app import Action, Bound

    @app.component("Dial")
    def dial(label: str, value: Bound[int], done: Action) -> Markup:
        field = h("input", type="number", bind=value)
        return h("div", h("label", label, field), h("button", "Set", on_click=done))
"""


def test_controls_keep_their_place_and_nothing_is_fetched_before_a_click(open_app, puppet):
    chat = open_app(APP, script=axe_script(), context={"timezone_id": "Asia/Tokyo"})
    page, fetched = chat.page, []
    page.route("**/media/*", lambda route: (fetched.append(route.request.url), route.abort()))
    when = calling("formatDate", value="2027-01-05T20:05:00Z", format="EEEE, MMM d h:mm a")
    tabs = [{"title": "One", "child": "when"}, {"title": "Two", "child": "modal"}]
    names = ["name", "greeting", "save", "dial", "tabs", "image", "video", "0"]
    components = [
        *FORM[1:],
        part("dial", "Dial", label="Heat", value=at("/n"), done=pressing("set", n=at("/n"))),
        part("tabs", "Tabs", tabs=tabs),
        part("when", "Text", text=when),
        part("modal", "Modal", trigger="more", content="inside"),
        part("more", "Text", text="More"),
        part("inside", "CheckBox", label="Agree", value=at("/agree")),
        part("image", "Image", url=f"{puppet.url}/media/i", description="A cup"),
        part("video", "Video", url=f"{puppet.url}/media/v"),
        *(part(str(n), "Column", children=[str(n + 1)]) for n in range(48)),
        part("48", "Text", text="*Deep*"),
    ]

    def showing(children, *more):
        root = part("root", "Column", children=children)
        return activity([*surface([root, *components], {"n": 1}), *more])

    reply = puppet.reply().send(STARTED, showing(names))
    chat.send("Go")
    name = page.get_by_label("Name", exact=True)
    name.press_sequentially("Aa")
    name.press("ArrowLeft")
    reply.send(showing(["when", *names]))
    expect(page.get_by_text("Wednesday, Jan 6 5:05 AM")).to_have_count(2)
    page.keyboard.type("d")
    expect(chat.transcript).to_contain_text("Hello, Ada!")
    assert '"Dial"' in puppet.requests[0]["context"][0]["value"]

    page.get_by_role("tab", name="One").press("ArrowRight")
    chat.button("More").click()
    page.get_by_label("Agree").check()
    assert violations(page) == []
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(chat.button("More")).to_be_focused()

    assert fetched == []
    with page.expect_request("**/media/i"):
        page.get_by_role("button", name="Load images from 127.0.0.1").click()
    expect(page.locator("video")).to_have_count(0)

    # A press waits for the run, and is sent once.
    page.get_by_label("Heat").fill("7")
    chat.button("Set").click()
    chat.button("Set").click()
    expect(page.locator(".queued")).to_have_count(1)
    asking = {"type": "interrupt", "interrupts": [{"id": "i", "reason": "confirm"}]}
    puppet.run(showing(names, message("updateDataModel", path="/name", value="Bo")), outcome=asking)
    reply.send(FINISHED).end()
    chat.wait_for("waiting")
    expect(name).to_have_value("Bo")
    assert puppet.requests[1]["forwardedProps"]["a2uiAction"]["userAction"]["context"] == {"n": 7}
    chat.button("Save").click()
    expect(chat.alerts).to_contain_text("Answer that first")
    assert len(puppet.requests) == 2


@pytest.mark.skipif(not SHARED.exists(), reason="../shared/suites/a2ui is not here")
def test_every_example_fits_a_phone_and_passes_axe(visit, puppet):
    chat = visit(agent=puppet.url, context=PHONE, script=axe_script())
    examples = {
        path: json.loads(path.read_bytes()) for path in SHARED.glob("suites/a2ui/v*/*.json")
    }
    basic = {path: each for path, each in examples.items() if "customComponents" not in each}
    puppet.run(*(activity(e["messages"], f"{p.parent.name}-{p.stem}") for p, e in basic.items()))
    chat.ask("Show them")
    expect(chat.page.locator(".a2-surface")).to_have_count(len(basic))
    expect(chat.page.locator(".a2ui .notice")).to_have_count(0)
    assert chat.page.evaluate(SPILLING) == []
    assert violations(chat.page) == []


def test_webkit_keeps_a_form_through_a_reload_and_sends_it(puppet, built_site):
    with BoothProcess("--agent", puppet.url) as server, launch_webkit() as webkit:
        webkit.open(server.url)
        webkit.started()
        price = part("label", "Text", text=calling("formatCurrency", value=5, currency="USD"))
        puppet.run(activity(surface([*FORM, price])))
        webkit.type("#message", f"Go{ENTER}")
        webkit.until(f"{IDLE} && !!document.querySelector('.a2-field input')")
        webkit.type(".a2-field input", "Ada")
        webkit.until(f"{text_of('#transcript')}.includes('Hello, Ada!')")
        webkit.reload()
        webkit.started()
        assert webkit.until("document.querySelector('.a2-field input')?.value") == "Ada"
        puppet.run(*said("Saved."))
        webkit.press("$5.00")
        webkit.until(f"{text_of('#transcript')}.includes('Saved.')")
        assert puppet.requests[1]["messages"][-1]["content"].endswith('{"who":"Ada"}')
