"""What the person does while the agent works: typing, scrolling, selecting and attaching."""

from base64 import b64encode

import pytest
from playwright.sync_api import expect

from support.puppet import FINISHED, STARTED, called, closing, delta, opening, returned, said

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
LINES = "".join(f"Line {number}.\n\n" for number in range(80))
TRANSFER = """(element, [kind, name, type]) => {
    const data = new DataTransfer();
    data.items.add(new File(["abc"], name, {type}));
    const options = {bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data};
    element.dispatchEvent(new (kind == "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


def asked(puppet):
    return [request["messages"][-1]["content"] for request in puppet.requests]


def press_while_composing(field, key):
    """As most browsers mark it, and as Safari does."""
    for mark in ({"isComposing": True}, {"keyCode": 229}):
        field.dispatch_event("keydown", {"key": key, **mark})


def test_enter_and_escape_belong_to_the_input_method_in_every_field(chat, puppet):
    chat.composer.fill("ni")
    press_while_composing(chat.composer, "Enter")
    height = chat.composer.bounding_box()["height"]
    chat.composer.press("Shift+Enter")
    expect(chat.composer).to_have_value("ni\n")
    assert chat.composer.bounding_box()["height"] > height
    puppet.run(*said("Hi"))
    chat.ask("你好")

    chat.button("Edit").click()
    editor = chat.page.get_by_role("textbox", name="Edit message")
    chat.button("Options").click()
    chat.button("Rename").click()
    title = chat.page.get_by_role("textbox", name="Title")
    for field in (title, editor):
        field.fill("hao")
        press_while_composing(field, "Enter")
        press_while_composing(field, "Escape")
        chat.page.evaluate("new Promise(requestAnimationFrame)")
        expect(field).to_have_value("hao")
        field.press("Escape")
        expect(field).to_have_count(0)
    assert asked(puppet) == ["你好"]


def test_the_reader_who_scrolls_up_stays_put(chat, puppet):
    reply = puppet.reply().send(STARTED, opening(), delta(LINES))
    chat.send("Go")
    line, jump = chat.transcript.get_by_text, chat.button("Jump to the end")
    expect(line("Line 79.")).to_be_in_viewport()
    chat.transcript.hover()
    chat.page.mouse.wheel(0, -10_000)
    expect(line("Line 0.")).to_be_in_viewport()
    reply.send(delta("More.\n\n"))
    expect(line("More.")).to_be_attached()
    expect(line("Line 0.")).to_be_in_viewport()
    jump.click()
    reply.send(delta(LINES.replace("Line", "Row")), closing(), FINISHED).end()
    expect(line("Row 79.")).to_be_in_viewport()
    expect(jump).to_have_count(0)

    chat.transcript.press("Home")
    expect(line("Line 0.")).to_be_in_viewport()
    puppet.run(*said("The end.", "2"))
    chat.ask("Again")
    expect(line("The end.")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        ("Keep these words and **more", ["** of", " them.\n\nNext"]),
        ("Keep these words", [" and so on" * 400, " more"]),
        ("```python\nif these words", ["\nelse", "\n```"]),
    ],
    ids=["emphasis", "long paragraph", "code"],
)
def test_a_selection_survives_later_deltas_and_the_final_render(chat, puppet, start, rest):
    reply = puppet.reply().send(STARTED, opening(), delta(start))
    chat.send("Go")
    expect(chat.answers).to_contain_text("these words")
    assert (
        chat.page.evaluate("""() => new Promise((done) => {
        document.addEventListener("selectionchange", () => done(String(getSelection())));
        find("these words", true, false, true);
    })""")
        == "these words"
    )
    for piece in rest:
        reply.send(delta(piece))
        expect(chat.answers).to_contain_text(piece.strip("\n`* ")[-4:])
    reply.send(closing(), FINISHED).end()
    chat.settled()
    expect(chat.answers.locator(".k")).to_have_count(2 if "python" in start else 0)
    assert chat.page.evaluate("String(getSelection())") == "these words"


def test_an_opened_card_stays_as_it_was_left(chat, puppet):
    reply = puppet.reply().send(STARTED, *called("search", {"ids": list(range(900))}))
    chat.send("Go")
    head = chat.page.get_by_role("button", name="search")
    head.click()
    arguments = chat.page.get_by_role("group", name="Arguments")
    arguments.evaluate("(element) => (element.scrollTop = 500)")
    reply.send(returned("found"), *called("next", {}, "d"), returned("ok", "d"), *said("Done"))
    reply.send(FINISHED).end()
    chat.settled()
    expect(chat.page.get_by_role("group", name="Result")).to_have_text("found")
    expect(head).to_be_focused()
    assert arguments.evaluate("(element) => element.scrollTop") == 500


def test_a_message_sent_during_a_run_waits_its_turn(chat, puppet):
    reply = puppet.reply().send(STARTED, *said("One"))
    chat.composer.fill("First")
    chat.button("Send").dblclick(delay=60)  # the second click lands on Stop
    expect(chat.answers).to_have_text("One")
    chat.send("Second")
    expect(chat.transcript).to_contain_text("Queued")
    expect(chat.button("Send now")).to_have_count(0)
    puppet.reply().send(STARTED, *said("Two", "2"))
    reply.send(FINISHED).end()
    expect(chat.answers).to_have_text(["One", "Two"])

    chat.send("Third").send("Fourth")
    chat.button("Stop").click()
    assert chat.settled()["outcome"] == "cancelled"
    chat.button("Take back").last.click()
    expect(chat.composer).to_have_value("Fourth")
    puppet.run(*said("Three", "3"))
    chat.button("Send now").click()
    expect(chat.answers).to_have_text(["One", "Two", "Three"])
    assert asked(puppet) == ["First", "Second", "Third"]


def attach(chat, name, content):
    with chat.page.expect_file_chooser() as chooser:
        chat.button("Attach files").click()
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": content})


def test_files_are_attached_by_button_paste_and_drop_up_to_a_limit(visit, puppet, tmp_path):
    chat = visit(agent=puppet.url)
    chips = chat.page.locator("#attachments b")
    attach(chat, "NOTES.MD", b"abc")
    expect(chips).to_have_count(1)
    chat.composer.evaluate(TRANSFER, ["paste", "shot.png", "image/png"])
    expect(chips).to_have_count(2)
    for name in ("paper.pdf", "wrong.pdf"):
        chat.transcript.evaluate(TRANSFER, ["drop", name, "application/pdf"])
    chat.button("Remove wrong.pdf").click()
    expect(chips).to_have_text(["NOTES.MD", "shot.png", "paper.pdf"])
    puppet.run(*said("Got them"))
    chat.ask("Read these")
    _, *parts = asked(puppet)[0]
    assert [(part["type"], part["source"]["mimeType"]) for part in parts] == [
        ("document", "text/markdown"),
        ("image", "image/png"),
        ("document", "application/pdf"),
    ]
    assert {part["source"]["value"] for part in parts} == {b64encode(b"abc").decode()}
    expect(chat.transcript.get_by_role("link", name="paper.pdf")).to_be_visible()

    attach(chat, "empty.txt", b"")
    expect(chat.alerts).to_contain_text("“empty.txt” was not attached: it is empty")
    (large := tmp_path / "large.bin").write_bytes(bytes(20 * 2**20))  # with those sent, too much
    chat.page.locator("#picker").set_input_files(large)
    expect(chat.alerts).to_contain_text("at most 20 MB")
    expect(chips).to_have_count(0)


def test_on_a_phone_nothing_zooms_overflows_or_hides_behind_the_keyboard(visit, puppet):
    chat = visit(agent=puppet.url, context=PHONE)
    fields = {"a": {"type": "string"}, "b": {"enum": [1, 2]}, "c": {"type": "object"}}
    question = {"id": "q", "reason": "x" * 200, "responseSchema": {"properties": fields}}
    wide = f"{'w' * 200}\n\n|{'column|' * 20}\n|{'-|' * 20}\n\n```\n{'c' * 200}\n```"
    outcome = {"type": "interrupt", "interrupts": [question]}
    puppet.run(*called("t" * 99, {}), returned("r" * 200), *said(wide), outcome=outcome)
    chat.ask("u" * 200)
    sizes = chat.page.locator("input:visible, select:visible, textarea:visible").evaluate_all(
        "(fields) => fields.map((field) => parseFloat(getComputedStyle(field).fontSize))"
    )
    assert sizes == [16] * 4  # below that, iOS zooms on focus
    assert chat.transcript.evaluate("(log) => log.scrollWidth - log.clientWidth") == 0

    # iOS shrinks only the visual viewport; Android, as the viewport tag asks, the whole page.
    chat.page.evaluate("""() => {
        Object.defineProperty(visualViewport, "height", {value: 500, configurable: true});
        visualViewport.dispatchEvent(new Event("resize"));
        delete visualViewport.height;
    }""")
    send = chat.button("Send").bounding_box()
    assert send["y"] + send["height"] <= 500
    chat.page.set_viewport_size({"width": 390, "height": 400})
    expect(chat.button("Send")).to_be_in_viewport(ratio=1)
