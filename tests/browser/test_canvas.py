import pytest
from playwright.sync_api import expect

from support.axe import axe_script, violations
from support.puppet import FINISHED, STARTED, called, returned, said
from support.webdriver import IDLE, text_of
from support.webkit import launch_webkit

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}
RULE = {"state_key": "story", "tool": "write", "tool_argument": "text"}
PREDICT = {"type": "CUSTOM", "name": "PredictState", "value": [RULE]}


def state(**values):
    return {"type": "STATE_SNAPSHOT", "snapshot": values}


def test_the_agent_and_the_person_write_together(visit, puppet):
    chat = visit(agent=puppet.url, script=axe_script())
    page, panel = chat.page, chat.page.get_by_role("complementary", name="Canvas")
    shown, editor = panel.get_by_role("group", name="Document"), panel.get_by_role("textbox")
    first = "# Fox 🦊\n\nIt ran."
    start, arguments, end = called("write", {"text": first})
    head, cut, rest = arguments["delta"].partition("It r")
    reply = puppet.reply().send(STARTED, PREDICT, start, {**arguments, "delta": head + cut})
    chat.send("Write")
    expect(shown.get_by_role("heading")).to_have_text("Fox 🦊")
    expect(panel).to_contain_text("The agent is writing")
    reply.send({**arguments, "delta": rest}, end, returned("ok"), state(story=first, n=1))
    reply.send(FINISHED).end()
    chat.settled()

    # An edit goes with the next message, however soon that follows.
    panel.get_by_role("button", name="Edit").click()
    expect(editor).to_have_value(first)
    second = "# Red fox 🦊\n\nIt ran."
    editor.fill(second)
    third = f"{second}\n\nThe end."
    reply = puppet.reply().send(STARTED, PREDICT, *called("write", {"text": third}, "c2"))
    chat.send("End it")
    expect(panel).to_contain_text("The agent is writing")
    assert puppet.requests[1]["state"] == {"story": second, "n": 1}

    # One made during a run is merged, in time for a message that is queued.
    chat.send("Thanks")
    editor.press("Control+End")
    editor.press("ArrowLeft")
    editor.press_sequentially(" far")
    expect(panel).to_contain_text("Your edits will be merged")
    assert violations(page) == []
    last = puppet.reply().send(STARTED, *said("Welcome."))
    reply.send(returned("ok", "c2"), state(story=third, n=2), FINISHED).end()
    merged = third.replace("ran", "ran far")
    expect(chat.answers).to_contain_text("Welcome.")
    assert puppet.requests[2]["state"] == {"story": merged, "n": 2}
    expect(editor).to_have_value(merged)

    # The caret has stayed, and a reload in the middle of a run loses nothing.
    page.keyboard.type(" off")
    chat.reload()
    last.end()
    merged = merged.replace("far", "far off")
    expect(shown).to_contain_text("It ran far off.")
    expect(panel).to_contain_text("5 / 5")
    assert chat.settled()["state"]["story"] == merged

    panel.get_by_role("button", name="Changes").click()
    for _ in range(2):
        panel.get_by_role("button", name="Previous version").click()
    expect(panel).to_contain_text("3 / 5")
    expect(panel).to_contain_text("Written by the agent")
    expect(shown.locator("ins")).to_have_text("The end.")
    assert violations(page) == []
    chat.button("Restore").click()
    expect(panel).to_contain_text("Edited by you")
    assert chat.settled()["state"]["story"] == third
    chat.button("Undo").click()
    expect(shown.locator("ins")).to_contain_text("off")
    with page.expect_download() as saved:
        chat.button("Download the document").click()
    assert saved.value.suggested_filename == "document.md"
    assert saved.value.path().read_text("utf-8") == merged
    chat.button("New chat").click()
    expect(panel).to_be_hidden()


def test_code_on_a_phone_keeps_both_sides_of_a_conflict(visit, puppet):
    context = {**PHONE, "permissions": ["clipboard-read", "clipboard-write"]}
    chat = visit(agent=puppet.url, context=context, script=axe_script())
    panel = chat.page.get_by_role("complementary", name="limit.py")
    code = {"title": "limit.py", "language": "python", "content": "import os\nlimit = 1\n"}
    reply = puppet.reply().send(STARTED, state(document=code))
    chat.send("Code")
    expect(panel.locator(".k")).to_have_text("import")
    panel.get_by_role("button", name="Edit").tap()
    panel.get_by_role("textbox").fill("import os\nlimit = 2\n")
    change = {"op": "replace", "path": "/document/content", "value": "import os\nlimit = 3\n"}
    reply.send({"type": "STATE_DELTA", "delta": [change]}, FINISHED).end()
    expect(panel).to_contain_text("Both versions are kept")
    expect(panel).to_contain_text("Edited by you")
    both = "import os\nlimit = 2\nlimit = 3\n"
    assert chat.settled()["state"] == {"document": {**code, "content": both}}
    chat.button("Copy the document").tap()
    expect(panel.locator(".copied")).to_be_visible()
    assert chat.page.evaluate("navigator.clipboard.readText()") == both
    expect(chat.composer).to_be_in_viewport(ratio=1)
    assert violations(chat.page) == []


@pytest.mark.slow
def test_webkit_plays_the_demos_sources_pictures_and_canvas(booth, built_site):
    drawn = "[...document.querySelectorAll('.picture img')].filter((i) => i.naturalWidth).length"
    with launch_webkit() as webkit:
        webkit.open(booth.url)
        webkit.started()
        webkit.press("Answer with sources")
        webkit.until(f"{IDLE} && {text_of('.actions .prompts')}")
        webkit.click(".citation")
        assert webkit.until(text_of(":popover-open a")) == "Pyodide"
        webkit.click("#message")
        webkit.press("Write a note with me")
        webkit.until(f"{IDLE} && {text_of('.canvas-page')}?.includes('waiting there')")
        webkit.click("[data-action=canvas-mode][data-key=edit]")
        webkit.until("document.querySelector('#canvas-editor')?.value")
        webkit.type("#canvas-editor", "Bring a friend.")
        webkit.type("#message", "Draw a diagram and a chart\ue007")
        webkit.until(f"{IDLE} && {drawn} === 2")
        webkit.reload()
        webkit.started()
        webkit.until(f"{drawn} === 2")
        assert "Bring a friend." in webkit.until(text_of(".canvas-page"))


def test_an_edit_outlasts_a_failure_a_regeneration_and_a_second_tab(visit, puppet):
    chat = visit(agent=puppet.url)
    page, panel = chat.page, chat.page.get_by_role("complementary", name="Canvas")
    editor = panel.get_by_role("textbox")
    puppet.run(state(document="One"), *said("Written."))
    chat.send("Write")
    panel.get_by_role("button", name="Edit").click()
    reply = puppet.reply().send(STARTED)
    chat.send("More")
    editor.fill("One, mine")
    reply.send({"type": "RUN_ERROR", "message": "Busy"}).end()
    expect(panel).to_contain_text("Edited by you")
    puppet.run(state(document="Two"), *said("Rewritten.", "m2"))
    chat.button("Retry").click()
    expect(editor).to_have_value("Two")
    assert puppet.requests[2]["state"] == {"document": "One, mine"}

    editor.fill("Two, mine")
    puppet.run(state(document="Three"), *said("Again.", "m3"))
    page.locator("[data-action=regenerate]").last.click()
    expect(editor).to_have_value("Three")
    page.locator("[data-action=branch][data-step='-1']").click()
    expect(editor).to_have_value("Two, mine")

    chat.settled()
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_role("button", name="Canvas").click()
    other.locator("[data-action=canvas-mode][data-key=edit]").click()
    other.locator("#canvas-editor").fill("Two, mine, from there")
    expect(editor).to_have_value("Two, mine, from there")
