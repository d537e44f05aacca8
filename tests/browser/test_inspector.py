from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.axe import axe_script
from support.keeping import holds, until
from support.puppet import FINISHED, STARTED, called, closing, delta, opening, returned, said, sse
from support.servers import BoothProcess

DROP = """([name, text, size]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text, new Uint8Array(size)], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""
NO_SETTINGS = """const real = fetch;
window.fetch = async (url, ...rest) =>
    url === "settings.json" ? new Response("{}") : real(url, ...rest);"""
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
RUN = [
    STARTED | {"region": "eu"},
    {"type": "STATE_SNAPSHOT", "snapshot": {"count": 1, "apiKey": "hush-hush"}},
    *called("find_order", {"id": 7}),
    returned("shipped"),
    {"type": "STATE_DELTA", "delta": [{"op": "replace", "path": "/count", "value": 2}]},
    {"type": "INVENTED", "html": "<img src=x onerror=alert(1)>"},
    opening(),
    delta("It has "),
    delta("shipped."),
    closing(),
    FINISHED,
]


def drop(chat, name, text, padding=0):
    chat.page.evaluate(DROP, [name, text, padding])


def parts(chat):
    drawer = chat.page.locator("aside.inspector")
    return drawer, drawer.locator(".row"), drawer.get_by_role("slider")


def test_a_run_can_be_inspected_afterwards_and_travelled_through(visit, puppet):
    chat = visit(agent=f"{puppet.url}?key=hush-hush", context=CLIPBOARD)
    page, (drawer, rows, slider) = chat.page, parts(chat)
    puppet.reply().send(*RUN).end()
    live = chat.ask("Where is it?")
    chat.button("Inspector").click()
    expect(rows).to_have_count(13)

    drawer.get_by_label("Type").select_option("!marked")
    expect(rows.locator(".badge")).to_have_text(["unknown field", "unknown event"])
    rows.first.click()
    expect(drawer.locator(".notes")).to_contain_text("/region")
    page.keyboard.press("ArrowDown")
    expect(rows.last).to_be_focused()
    for pane in ("Network chunk", "Frame"):
        expect(drawer.get_by_role("group", name=pane)).to_contain_text("<img src=x")
    drawer.get_by_label("Type").select_option("")
    drawer.get_by_role("searchbox").press_sequentially("SHIPPED")
    expect(rows.locator(".number")).to_have_text(["6", "11"])

    chat.button("State").click()
    expect(drawer.locator(".changes").last).to_have_text("/count− 1+ 2")
    chat.button("Timeline").click()
    drawer.get_by_role("button", name="Tool find_order ran").click()
    expect(drawer.locator(".row[aria-current]")).to_contain_text("TOOL_CALL_START")
    with page.expect_download() as saving:
        chat.button("Save as .sse").click()
    assert Path(saving.value.path()).read_bytes() == sse(*RUN)

    slider.fill("10")
    expect(chat.answers.last).to_contain_text("It has")
    expect(chat.transcript).not_to_contain_text("It has shipped.")
    expect(page.locator(".travel")).to_contain_text("Event 10 of 13")
    slider.fill("2")
    expect(chat.answers).to_have_count(0)
    assert chat.thread()["state"]["count"] == 1
    chat.button("Back to live").click()
    expect(slider).to_have_value("13")
    expect(chat.transcript).to_contain_text("It has shipped.")
    chat.button("Play").click()
    expect(page.locator(".travel")).to_contain_text("Event 13 of 13")
    slider.press("Home")
    expect(chat.answers).to_have_count(0)
    page.keyboard.press("Escape")
    expect(chat.transcript).to_contain_text("It has shipped.")
    assert (chat.thread(), len(puppet.requests)) == (live, 1)

    # Open, it follows the next run as that streams, and points at what breaks it.
    chat.button("Inspector").click()
    beginning = sse(STARTED, opening("n"))
    reply = puppet.reply().write(beginning[:20])
    chat.send("And now?")
    expect(drawer).to_contain_text("No whole frame has come.")
    reply.write(beginning[20:])
    expect(rows).to_have_count(2)
    expect(rows.first.locator(".chunk")).to_contain_text("1–2")
    reply.send(*[delta("a", "n")] * 70, delta(42, "n"))
    expect(drawer.locator(".violation")).to_contain_text("Event 73 broke the protocol.")
    expect(drawer.locator(".row[aria-current]")).to_contain_text("violation")
    reply.end()
    chat.button("Request").click()
    expect(drawer.get_by_role("group", name="Body")).to_contain_text('"apiKey": "MASKED"')
    expect(drawer).not_to_contain_text("hush")
    chat.button("Copy as curl").click()
    expect(page.locator("#announcer")).to_contain_text("Copied.")
    command = page.evaluate("navigator.clipboard.readText()")
    assert "And now?" in command
    assert "hush" not in command
    drawer.get_by_label("Run", exact=True).select_option(index=1)
    expect(slider).to_have_value("13")


def test_a_capture_plays_without_acting_or_touching_the_thread(chat, puppet):
    page, (_, rows, _) = chat.page, parts(chat)
    puppet.run(*said("Mine."))
    live = chat.ask("Hello")
    drop(chat, "notes.sse", "Just some notes.")
    expect(chat.alerts).to_contain_text("“notes.sse” is not an event stream")
    drop(chat, "huge.sse", "data: {}\n\n", 64 * 2**20)
    expect(chat.alerts).to_contain_text("larger than 64 MB")

    # A call with no result may be for one of the page's own tools, so it is no approval.
    drop(chat, "tool.sse", sse(STARTED, *called("add_item", {}), FINISHED).decode())
    expect(page.locator(".travel")).to_contain_text("tool.sse · Event 5 of 5")
    expect(chat.transcript).to_contain_text("add_item")
    expect(chat.button("Allow")).to_have_count(0)

    asked = [{"id": "i", "reason": "tool_call", "toolCallId": "c"}]
    paused = FINISHED | {"outcome": {"type": "interrupt", "interrupts": asked}}
    asking = sse(STARTED, *said("Theirs."), *called("refund", {}), paused).decode()
    drop(chat, "CAPTURE.SSE", "\ufeff" + asking.replace("\n", "\r\n"))
    expect(chat.transcript).to_contain_text("Theirs.")
    expect(page.locator(".travel")).to_contain_text("CAPTURE.SSE · Event 8 of 8")
    expect(chat.composer).to_be_hidden()
    chat.transcript.locator("form").evaluate("form => form.requestSubmit()")

    simple = sse({"type": "token", "text": "Simply."}, {"type": "done"})
    with page.expect_file_chooser() as choosing:
        chat.button("Open a capture").click()
    choosing.value.set_files({"name": "s.sse", "mimeType": "text/plain", "buffer": simple})
    expect(chat.transcript).to_contain_text("Simply.")
    expect(rows.locator(".kind b")).to_have_text(["token", "done"])
    chat.button("Inspector").click()
    expect(chat.transcript).to_contain_text("Mine.")
    assert (chat.reload().thread(), len(puppet.requests)) == (live, 1)


def test_a_capture_plays_on_a_page_with_no_agent(visit):
    chat = visit(script=NO_SETTINGS)
    expect(chat.page.locator(".access")).to_be_visible()
    drop(chat, "run.sse", sse(*RUN).decode())
    expect(chat.transcript).to_contain_text("It has shipped.")
    chat.button("Back to live").click()
    expect(chat.page.locator(".access")).to_be_visible()


@pytest.mark.parametrize(("width", "scheme", "lang"), [(1280, "light", "en"), (390, "dark", "zh")])
def test_every_view_is_accessible_and_fits(visit, puppet, width, scheme, lang):
    context = {"viewport": {"width": width, "height": 800}, "color_scheme": scheme}
    chat = visit(agent=puppet.url, context=context, lang=lang)
    page, (drawer, rows, slider) = chat.page, parts(chat)
    page.evaluate(axe_script())
    puppet.reply().send(*RUN[:-2], *[delta(".")] * 50, delta(42)).end()
    chat.ask("Where is it?")
    page.locator("#header [data-key=inspector]").click()
    expect(rows).to_have_count(12)
    slider.fill("7")
    for view in ("events", "timeline", "state", "request"):
        drawer.locator(f".views [data-key={view}]").click()
        expect(drawer.locator(f".views [data-key={view}]")).to_have_attribute(
            "aria-pressed", "true"
        )
        found = page.evaluate("axe.run({include: ['#panel', '#header', '#dock']})")["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
        assert drawer.locator(".body").evaluate("it => it.scrollWidth <= it.clientWidth")


def test_a_rejoined_run_is_saved_whole_and_the_menu_masks_secrets(visit, puppet, tmp_path):
    with BoothProcess("--agent", puppet.url) as server:
        chat, reply = visit(f"{server.url}/"), puppet.reply().send(STARTED, opening(), delta("One"))
        chat.send("My key is sk-0123456789abcdef0123")
        until(lambda: holds(chat, "One"))
        page = chat.reload().wait_for("running").page
        reply.send(delta(" two"), closing(), *called("paint", {}), FINISHED).end()
        chat.wait_for("idle", "waiting").button("Inspector").click()
        expect(page.locator("#panel")).to_contain_text("its first events are not listed")
        expect(page.get_by_label("Run", exact=True)).to_contain_text("My key is MASKED")
        with page.expect_download() as saved:
            chat.button("Save as .sse").click()
        saved.value.save_as(capture := tmp_path / "run.sse")
    with page.expect_file_chooser() as chooser:
        chat.button("Open a capture").click()
    chooser.value.set_files(capture)
    expect(chat.transcript.locator("[data-role=user]")).to_have_count(0)
    expect(chat.answers).to_have_text("One two")
    expect(chat.transcript.locator("[data-role=tool]")).to_contain_text("paint")
    assert chat.button("Allow").count() == 0  # the page that recorded it may have had that tool
