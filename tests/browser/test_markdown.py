"""Markdown as it reaches the DOM, frame by frame."""

import re

import pytest
from playwright.sync_api import expect

from support.puppet import FINISHED, STARTED, called, closing, delta, opening, returned, said

HOSTILE = '<img src=x onerror="window.hit=1">\'"&amp;</p><script>window.hit=1</script>'
ANY_CHANGE = {"subtree": True, "childList": True, "characterData": True}
PIXEL = b"GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\0;"


def test_emphasis_prices_math_and_code_come_out_as_meant(visit, puppet):
    chat = visit(agent=puppet.url, context={"permissions": ["clipboard-read", "clipboard-write"]})
    code = 'def f():\n    return "<b>"'
    text = "\n\n".join(
        [
            "**提示：**请稍候，这是**“重点”**内容",
            "snake_case_name and 2 * 3 * 4",
            r"From $5 to $10 beside $x^2$ and \(a+b\)",
            r"$$\frac{1}{2}$$",
            "- [x] ~~done~~",
            f"```python\n{code}\n```",
        ]
    )
    puppet.run(*said(text))
    chat.ask("Show me")
    answer = chat.answers
    expect(answer.locator("strong")).to_have_text(["提示：", "“重点”"])
    expect(answer.locator("p").nth(1)).to_have_text("snake_case_name and 2 * 3 * 4")
    expect(answer.locator("em")).to_have_count(0)
    expect(answer.locator("p").nth(2)).to_contain_text("From $5 to $10 beside")
    expect(answer.locator("math")).to_have_count(3)
    expect(answer.get_by_role("checkbox")).to_be_checked()
    expect(answer.locator(".k")).to_have_text(["def", "return"])
    for button, copied in ((chat.button("Copy code"), code), (chat.button("Copy").last, text)):
        button.click()
        expect(button).to_contain_class("copied")
        assert chat.page.evaluate("navigator.clipboard.readText()") == copied


def test_an_open_marker_never_shows_and_never_flashes(chat, puppet):
    reply = puppet.reply().send(STARTED)
    chat.send("Go")
    chat.page.evaluate(
        """(options) => {
        window.seen = [];
        const log = document.querySelector("[role=log]");
        const look = () => log.querySelectorAll(".prose").forEach((prose) => {
            seen.push(prose.textContent + (prose.querySelector("h1, h2") ? "#" : ""));
        });
        new MutationObserver(look).observe(log, options);
    }""",
        ANY_CHANGE,
    )
    for name, steps in enumerate(
        [
            [
                ("It is **", "It is"),
                ("almost don", "It is almost don"),
                ("e**.", "It is almost done."),
            ],
            [("See [docs](https://exa", "See docs"), ("mple.com) now", "See docs now")],
            [("Plans\n\n| a | b |\n", "Plans"), ("|-|-|\n| 1 | 2 |", "Plansab12")],
            [("Heading\n-", "Heading"), (" item", "Headingitem")],
        ]
    ):
        reply.send(opening(str(name)))
        for piece, shown in steps:
            reply.send(delta(piece, str(name)))
            expect(chat.answers.nth(name)).to_have_text(shown)
        reply.send(closing(str(name)))
    frames = chat.page.evaluate("seen")
    assert len(frames) >= 9
    assert [frame for frame in frames if set(frame) & set("*[]()|-#")] == []


def test_a_streamed_message_ends_as_the_same_dom_as_a_whole_one(chat, puppet):
    pieces = [
        *("1. one\n", "\n1. two\n", "\n1. [thr", "ee][later]\n\n", "````\n```\nin", "ner\n```\n"),
        *("````\n\n~~", "~\ntilde\n~~", "~\n\n### A\n\n# B", "\n\n[later]: https://example.com/\n"),
    ]
    reply = puppet.reply().send(STARTED, opening())
    chat.send("Go")
    for number, piece in enumerate(pieces):
        reply.send(delta(piece), {"type": "STEP_STARTED", "stepName": f"s{number}"})
        expect(chat.page.locator("#status")).to_contain_text(f"s{number}")  # it was drawn
        reply.send({"type": "STEP_FINISHED", "stepName": f"s{number}"})
    reply.send(closing(), *said("".join(pieces), "whole"), FINISHED).end()
    chat.settled()
    streamed, whole = chat.answers.locator(".prose").all()
    assert streamed.inner_html() == whole.inner_html()
    expect(streamed.locator("ol > li")).to_have_count(3)
    expect(streamed.get_by_role("link")).to_have_text("three")
    expect(streamed.locator("pre")).to_have_text(["```\ninner\n```", "tilde"])


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("```\n", "a line of code in a fence, and then some more of it\n"),
        ("", "- an item of a list that has **very** many items in it\n"),
        ("| a | b |\n|-|-|\n", "| a cell of a long table | and the cell beside it |\n"),
        ("", "A sentence of a paragraph that seems *never* to end. "),
    ],
    ids=["fence", "list", "table", "paragraph"],
)
def test_a_delta_touches_only_the_end_of_a_100_kb_block(visit, puppet, head, line):
    chat = visit(agent=puppet.url)
    reply = puppet.reply().send(STARTED, opening(), delta(head + line * 2000))
    reply.send(delta(line.replace(" of ", " FIRST ")))
    chat.send("Go")
    expect(chat.answers).to_contain_text("FIRST")
    chat.page.evaluate(
        """(options) => {
        window.written = 0;
        new MutationObserver((changes) => changes.forEach((change) => {
            const nodes = change.type == "childList" ? change.addedNodes : [change.target];
            nodes.forEach((node) => (written += node.textContent.length));
        })).observe(document.querySelector(".prose"), options);
    }""",
        ANY_CHANGE,
    )
    reply.send(delta(line.replace(" of ", " SECOND ")))
    expect(chat.answers).to_contain_text("SECOND")
    assert 0 < chat.page.evaluate("written") < 10_000


def test_markup_from_anyone_stays_text(chat, puppet):
    puppet.reply().send(
        STARTED,
        *called(HOSTILE, {HOSTILE: HOSTILE}),
        returned(HOSTILE),
        *said(f"{HOSTILE} [a](javascript:window.hit=1) [b](https://example.com)"),
        {"type": "RUN_ERROR", "message": HOSTILE},
    ).end()
    chat.ask(HOSTILE)
    expect(chat.page.locator('[data-role="user"]')).to_have_text(HOSTILE)
    expect(chat.page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(chat.page.locator(".tool-head code")).to_have_text(HOSTILE)
    expect(chat.alerts).to_contain_text(HOSTILE)
    expect(chat.answers).to_contain_text("<script>")
    expect(chat.answers.get_by_role("link")).to_have_text(["b"])
    expect(chat.page.locator("#app script, img[src=x]")).to_have_count(0)


def test_a_remote_image_waits_for_a_click_unless_its_host_is_allowed(visit, puppet):
    chat, asked = visit(agent=puppet.url), []

    def serve_image(route):
        asked.append(route.request.url)
        route.fulfill(body=PIXEL, content_type="image/gif")

    chat.page.route("https://*.example/**", serve_image)
    chat.page.route(
        "**/settings.json", lambda it: it.fulfill(json={"imageHosts": ["ours.example"]})
    )
    chat.reload()
    puppet.run(*said("![](https://other.example/p?d=secret)\n\n![ours](https://ours.example/a)"))
    with chat.page.expect_response("https://ours.example/a"):
        chat.ask("Show me")
    assert asked == ["https://ours.example/a"]
    with chat.page.expect_response("https://other.example/p?d=secret"):
        chat.button("Load image from other.example").click()
    expect(chat.answers.locator("img")).to_have_count(2)


def test_a_think_tag_is_reasoning_and_details_stay_as_the_person_left_them(chat, puppet):
    reply = puppet.reply().send(STARTED, opening(), delta("<thi"), delta("nk>Let me *see*</th"))
    chat.send("Go")
    thought = chat.page.locator('.thought[data-role="reasoning"]')
    expect(thought).to_have_text("Let me see")
    reply.send(delta("ink>\n\nUse `<think>`.\n\n<details><summary>More</summary>\n\nFirst"))
    chat.answers.get_by_text("More").click()
    reply.send(delta("\n\nSecond\n\n</details>\n\nAfter"), closing(), FINISHED).end()
    chat.settled()
    expect(chat.answers.get_by_text("Second")).to_be_visible()
    expect(thought).to_have_text("Let me see")
    chat.button("Reasoning").click()
    expect(chat.answers.locator(".prose")).to_have_text("Use <think>.MoreFirstSecondAfter")


def test_direction_and_math_marks_reach_the_layout(chat, puppet):
    aligned = r"\begin{aligned} a+b+c &= d \\ e &= f+g+h \end{aligned}"
    text = f"Python هي لغة برمجة `a()`\n\nHello\n\n$\\cancel{{x}} \\boxed{{42}}$\n\n$${aligned}$$"
    font_status = "[...document.fonts].map((font) => font.status).join()"
    assert chat.page.evaluate(font_status) == "unloaded"
    puppet.run(*said(text))
    composer = chat.page.get_by_role("textbox", name="Message")
    composer.fill("مرحبا John")
    expect(composer).to_have_css("direction", "rtl")
    with chat.page.expect_response(re.compile(r"stix.*woff2")) as font:
        chat.ask("مرحبا John")
    for selector in (".bubble", "h1.title", ".thread [dir]"):
        expect(chat.page.locator(selector)).to_have_css("direction", "rtl")
    font.value.finished()
    assert chat.page.evaluate(f"document.fonts.ready.then(() => {font_status})") == "loaded"
    answer = chat.answers
    expect(answer.locator("p").nth(0)).to_have_css("direction", "rtl")
    expect(answer.locator("p").nth(0).locator("code")).to_have_css("direction", "ltr")
    expect(answer.locator("p").nth(1)).to_have_css("direction", "ltr")
    expect(answer.locator(".updiagonalstrike")).to_have_css(
        "background-image", re.compile("linear")
    )
    expect(answer.locator("math .box")).to_have_css("border-top-width", "1px")
    c, e = (answer.locator("mi", has_text=name).bounding_box() for name in "ce")
    assert c["x"] + c["width"] == pytest.approx(e["x"] + e["width"], abs=2)


def test_a_wide_table_of_short_rows_is_drawn(chat, puppet):
    puppet.run(*said("|a" * 900 + "|\n" + "|-" * 900 + "|\n" + "x\n" * 3000))
    chat.ask("Show me")
    expect(chat.answers.locator("td")).to_have_count(6000)
