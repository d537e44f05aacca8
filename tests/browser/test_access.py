"""By keyboard, by screen reader, and by axe-core's rules."""

import pytest
from playwright.sync_api import expect

from booth.demo.scenes.agent import SCENES
from support.axe import axe_script, violations
from support.puppet import FINISHED, STARTED, called, closing, delta, opening, returned, said

PHONE = {"viewport": {"width": 390, "height": 844}}


@pytest.mark.slow
def test_axe_finds_no_violation_in_any_scenario(visit):
    chat = visit(script=axe_script())
    assert violations(chat.page) == []
    for prompt, _ in (scene.prompt for scene in SCENES):
        chat.button(prompt).click()
        if prompt == "Run a long task":
            expect(chat.answers).to_contain_text("This takes")
            assert violations(chat.page) == []
            chat.button("Stop").click()
        chat.settled()
        if prompt == "Plan a trip with me":
            chat.button("Shared state").click()
        for closed in chat.page.locator(".tool-head").all()[:1]:
            closed.click()
        assert violations(chat.page) == [], prompt
        chat.button("New chat").click()


@pytest.mark.parametrize(("lang", "context"), [("en", {}), ("zh", PHONE)])
def test_axe_finds_no_violation_in_odd_headings_errors_or_editors(visit, puppet, lang, context):
    chat = visit(script=axe_script(), agent=puppet.url, lang=lang, context=context)
    reply = puppet.reply().send(STARTED, *called("search", {}), returned("[]"))
    reply.send(*said("#### Deep first\n\n# Then top\n\n###### Then deepest"))
    chat.send("One").send("Two")
    reply.send({"type": "RUN_ERROR", "message": "It broke."}).end()
    chat.settled()
    assert violations(chat.page) == []
    chat.page.locator("[data-action=edit]").click()
    expect(chat.transcript.get_by_role("textbox")).to_be_focused()
    assert violations(chat.page) == []


def test_a_screen_reader_hears_sentences_status_and_errors_but_no_tokens(chat, puppet):
    expect(chat.transcript).to_have_attribute("aria-live", "off")
    heard = chat.page.locator("#announcer p")
    reply = puppet.reply().send(STARTED, opening(), delta("It costs **3."))
    chat.send("Price?")
    expect(chat.answers).to_have_text("It costs 3.")
    reply.send(delta("50** in all. Shall"))
    expect(heard.last).to_have_text("It costs 3.50 in all.")
    reply.send(delta(" I order?"), closing(), FINISHED).end()
    expect(heard.last).to_have_text("Done.")
    spoken = [line for line in heard.all_text_contents() if not line.endswith("…")]
    assert spoken == ["It costs 3.50 in all.", "Shall I order?", "Done."]
    reply = puppet.reply().send(STARTED, *called("order", {}))
    chat.send("Yes")
    expect(heard.last).to_have_text("Running order")
    reply.send({"type": "RUN_ERROR", "message": "Sold out."}).end()
    expect(heard.last).to_have_text("Sold out.")


def tab_to(chat, name):
    """Backwards from the composer, checking that the focus can be seen at each stop."""
    for _ in range(12):
        chat.page.keyboard.press("Shift+Tab")
        focused = chat.page.locator(":focus")
        expect(focused).to_be_in_viewport()
        expect(focused).to_have_css("outline-style", "solid")
        if focused.text_content() == name:
            return
    raise AssertionError(f"{name} was not reached")


def test_an_approval_takes_only_the_keyboard_and_motion_can_be_off(visit):
    chat = visit(context={"reduced_motion": "reduce"})
    chat.page.keyboard.type("Ask before you act\n")
    chat.wait_for("running")
    assert (
        chat.page.evaluate(
            "new Promise(requestAnimationFrame).then(() => document.getAnimations())"
        )
        == []
    )
    chat.wait_for("waiting")
    for choice, left in (("Deny", 1), ("Allow", 0)):
        tab_to(chat, choice)
        chat.page.keyboard.press("Enter")
        expect(chat.button("Allow")).to_have_count(left)
        expect(chat.composer).to_be_focused()
    chat.wait_for("idle")
    expect(chat.page.locator(".tool .status")).to_have_text(["Done", "Denied"])
