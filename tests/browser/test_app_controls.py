"""An `--app` file's forms, message actions, commands and panels."""

import asyncio

from playwright.sync_api import expect

from booth.app import App, Chat
from support.keeping import until
from support.puppet import FINISHED, STARTED, called, said

FORM = """
@app.activity_card("form")
def form(content: dict):
    fields = [h("label", name, h("input", name=name)) for name in content["fields"]]
    rows = [h("details", h("summary", f"Row {name}"), key=name) for name in content["fields"]]
    ticks = [h("input", type="checkbox", name="tags", value=v, aria_label=f"tag {v}") for v in "xy"]
    gift = h("input", type="checkbox", name="gift", checked=True, aria_label="gift")
    buttons = [h("button", verb, name="verb", value=verb) for verb in ("keep", "drop")]
    return h("form", fields, h("div", rows), ticks, gift, buttons, on_submit=submit)

@app.action
def submit(
    chat: Chat, verb: str, to: str = "", cc: str = "", gift: bool = True,
    tags: list[str] | None = None,
):
    chat.state.setdefault("got", []).append([verb, to, cc, gift, tags])
"""


def form_with(*fields):
    content = {"fields": fields}
    return {
        "type": "ACTIVITY_SNAPSHOT",
        "messageId": "f",
        "activityType": "form",
        "content": content,
    }


def test_a_form_keeps_what_was_typed_and_delivers_what_is_shown(open_app, puppet):
    chat = open_app(FORM)
    reply = puppet.reply().send(STARTED, form_with("to"))
    page, field = chat.send("Go").page, lambda name: chat.page.get_by_label(name, exact=True)
    page.get_by_text("Row to").click()
    field("to").press_sequentially("an")
    reply.send(form_with("cc", "to"), FINISHED).end()
    expect(field("cc")).to_have_value("")
    page.keyboard.type("n")
    expect(field("to")).to_have_value("ann")
    expect(page.locator("details[open]")).to_have_count(1)
    expect(page.locator("details[open]")).to_have_text("Row to")

    field("gift").uncheck()
    field("tag y").check()
    chat.wait_for("idle").button("drop").dblclick()
    until(lambda: chat.thread()["state"])
    assert chat.thread()["state"]["got"] == [["drop", "ann", "", False, ["y"]]]
    expect(chat.reload().page.get_by_label("to", exact=True)).to_have_value("ann")


def test_a_field_may_have_the_name_of_a_method_of_its_form(open_app, puppet):
    chat = open_app("""
        @app.activity_card("form")
        def form(content: dict):
            return h("form", (h("button", name, name=name) for name in content["fields"]))
    """)
    buttons = chat.transcript.locator("form button")
    reply = puppet.reply().send(STARTED)
    chat.send("Go")
    for names in (["append"], ["append", "remove"], ["append"]):
        reply.send(form_with(*names))
        expect(buttons).to_have_text(names)
    reply.send(FINISHED).end()


def test_on_a_phone_an_apps_panels_and_commands_fit(open_app):
    source = """
        for title in ("Shopping list", "Order history", "Saved addresses", "Notes"):
            app.panel(title)(lambda: "Nothing yet")

        @app.command
        def shout():
            "Say it louder, so that everyone at the back of the room can hear it."
    """
    chat = open_app(source, context={"viewport": {"width": 390, "height": 700}})
    chat.composer.fill("/")
    for control in (chat.button("Notes"), chat.page.locator(".commands button")):
        expect(control).to_be_in_viewport(ratio=0.99)


def test_a_tool_that_raises_cancelled_error_fails_and_the_run_goes_on(open_app, puppet, visit):
    chat = open_app("@app.tool\nasync def quit():\n    raise asyncio.CancelledError('gave up')")
    puppet.run(*called("quit", {}))
    puppet.run(*said("It failed."))
    expect(chat.send("Go").answers).to_have_text("It failed.")
    assert puppet.requests[1]["messages"][-1]["error"] == "CancelledError: gave up"
    assert "gave up" in visit.crashes.pop()


def test_message_actions_commands_and_panels_see_the_conversation(open_app, puppet):
    chat = open_app("""
        @app.message_action("Pin")
        def pin(message: dict, chat: Chat):
            chat.state["pinned"] = message["content"]

        @app.command
        def shout(text: str, chat: Chat):
            '''Say it louder.'''
            chat.send(text.upper())

        @app.panel("Notes")
        def notes(chat: Chat):
            files = [f"{file.name} {file.type} {file.data.decode()}" for file in chat.files]
            return h("p", f"{len(chat.messages)} | {chat.state.get('pinned')} | {files}")
    """)
    page = chat.page
    chat.button("Notes").click()
    panel = page.get_by_role("complementary", name="Notes").locator("p")
    expect(panel).to_have_text("0 | None | []")

    chat.composer.fill("/sh")
    page.get_by_role("button", name="/shout Say it louder.").click()
    expect(chat.composer).to_be_focused()
    expect(chat.send("/s").composer).to_have_value("/shout ")  # Enter completes it too
    puppet.run(*said("Quieter, please."))
    page.keyboard.type("hello")
    page.keyboard.press("Enter")
    chat.button("Pin").click()
    expect(panel).to_have_text("2 | Quieter, please. | []")
    assert [each["content"] for each in puppet.requests[0]["messages"]] == ["HELLO"]

    page.locator("#picker").set_input_files({"name": "a.csv", "mimeType": "", "buffer": b"1,2"})
    expect(page.locator("#attachments")).to_contain_text("a.csv")
    puppet.run(*said("Got it.", "m2"))
    chat.ask("/usr is no command")
    expect(panel).to_have_text("4 | Quieter, please. | ['a.csv text/csv 1,2']")


def test_an_unticked_box_never_arrives_as_its_default():
    app, seen = App(), []

    @app.action
    def save(gift=True, wrap: bool = True, note: str = "on", size: int | None = 1):
        seen.append((gift, wrap, note, size))

    for values in ([], ["1"]):
        fields = dict.fromkeys(("gift", "wrap", "note", "size"), values)
        asyncio.run(app.actions["save"].run({}, fields, Chat()))
    assert seen == [(False, False, "", None), (True, True, "1", 1)]
