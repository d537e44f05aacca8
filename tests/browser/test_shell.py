"""The controls around the transcript, off the straight path."""

import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.keeping import (
    choose,
    new_chat,
    pick,
    settings,
    switch,
    titles,
    wait_for_words,
    wait_until_saved,
)
from support.listings import listings
from support.puppet import FINISHED, STARTED, called, closing, delta, opening, said
from support.servers import BoothProcess

ROOT = Path(__file__).parents[2]
PHONE = {"viewport": {"width": 390, "height": 520}, "has_touch": True, "is_mobile": True}


def start(chat, puppet, question):
    puppet.run(*said("Yes"))
    new_chat(chat).ask(question)
    wait_until_saved(chat)


def test_renaming_switching_and_searching_keep_the_focus_the_title_and_the_results(chat, puppet):
    page = chat.page
    for question in ("Apples", "Pears"):
        start(chat, puppet, question)
    for abandoned, key in (("Mistake", "Escape"), ("  ", "Enter")):
        choose(chat, "Apples", "Rename")
        expect(page.get_by_label("Title")).to_have_value("Apples")
        page.get_by_label("Title").fill(abandoned)
        page.keyboard.press(key)
    choose(chat, "Apples", "Rename")
    expect(page.get_by_label("Title")).to_have_value("Apples")
    expect(page.get_by_label("Title")).to_be_focused()
    page.keyboard.type("Fruit")  # over the selected title
    page.keyboard.press("Enter")
    expect(titles(chat)).to_have_text(["Pears", "Fruit"])
    expect(page.locator(".thread", has_text="Fruit").get_by_label("Options")).to_be_focused()
    expect(page).to_have_title("Pears · Booth")

    choose(chat, "Pears", "Rename")
    page.get_by_label("Title").fill("Green")
    chat.composer.click()
    expect(page).to_have_title("Green · Booth")
    chat.composer.fill("A draft")
    switch(chat, "Fruit")
    expect(page).to_have_title("Fruit · Booth")
    switch(chat, "Green")
    expect(chat.composer).to_have_value("A draft")
    expect(chat.composer).to_be_focused()
    page.keyboard.type("!")
    expect(chat.composer).to_have_value("A draft!")

    page.get_by_role("searchbox").fill("quince")
    expect(titles(chat)).to_have_count(0)
    puppet.run(*said("A quince.", "m2"))
    chat.ask("What else?")
    expect(titles(chat)).to_have_text(["Green"])

    choose(chat, "Green", "Rename")
    page.get_by_label("Title").fill("Green quince")
    page.go_back()
    expect(titles(chat)).to_have_text(["Green quince"])
    choose(chat, "Green", "Delete")
    chat.button("Undo").click()
    expect(page).to_have_title("Green quince · Booth")
    expect(chat.composer).to_be_focused()


def test_typing_in_an_edit_box_and_an_approval_survives_a_switch(chat, puppet):
    page = chat.page
    start(chat, puppet, "Apples")
    chat.button("Edit").click()
    expect(page.get_by_label("Edit message")).to_be_focused()
    page.keyboard.type(" and more")
    schema = {"properties": {"approved": {"type": "boolean"}, "reason": {"type": "string"}}}
    asked = {"id": "i", "reason": "tool_call", "toolCallId": "c", "responseSchema": schema}
    puppet.run(*called("pay", {}), outcome={"type": "interrupt", "interrupts": [asked]})
    new_chat(chat).ask("Pay")
    page.get_by_label("Reason, if you deny").fill("Too much")

    switch(chat, "Apples").button("Edit").click()
    expect(page.get_by_label("Edit message")).to_have_value("Apples and more")
    chat.button("Cancel").click()
    chat.button("Edit").click()
    expect(page.get_by_label("Edit message")).to_have_value("Apples")
    switch(chat, "Pay")
    expect(page.get_by_label("Reason, if you deny")).to_have_value("Too much")

    switch(chat, "Apples").button("Edit").click()
    page.get_by_label("Edit message").fill("Plums")
    puppet.run({"type": "STATE_SNAPSHOT", "snapshot": {"n": 1}}, *said("Ripe", "m2"))
    page.locator(".editor").evaluate("form => { form.requestSubmit(); form.requestSubmit(); }")
    wait_for_words(chat, "Plums", "Ripe")
    assert (chat.settled()["outcome"], len(puppet.requests)) == ("success", 3)

    state = page.get_by_label("State as JSON")
    chat.button("Shared state").click()
    chat.button("Edit state").click()
    expect(state).to_be_focused()
    state.fill("[2]")
    chat.button("Close").click()
    expect(state).to_be_hidden()
    chat.button("Shared state").click()
    expect(state).to_have_value("[2]")
    chat.button("Cancel").click()
    chat.button("Edit state").click()
    expect(state).to_have_value('{\n  "n": 1\n}')


def test_each_refused_file_is_named(chat):
    empty = [{"name": name, "mimeType": "", "buffer": b""} for name in ("one.txt", "two.txt")]
    for button in ("Attach files", "Import"):
        with chat.page.expect_file_chooser() as chooser:
            chat.button(button).click()
        chooser.value.set_files(empty)
        expect(chat.alerts).to_contain_text("“one.txt” was not")
        expect(chat.alerts).to_contain_text("“two.txt” was not")
        chat.button("Dismiss").click()
        expect(chat.composer).to_be_focused()
    pick(chat, "Attach files", ("one.txt", b""))
    expect(chat.alerts).to_have_count(1)
    pick(chat, "Attach files", ("one.txt", b"mended"))
    expect(chat.alerts).to_have_count(0)


def test_files_are_not_sent_to_an_agent_that_takes_text_only(visit, puppet):
    agents = [{"url": puppet.url}, {"url": f"{puppet.url}/2", "name": "Plain", "dialect": "simple"}]
    chat = visit(script=settings(agents=agents))
    pick(chat, "Attach files", ("a.txt", b"a"))
    expect(chat.button("Remove a.txt")).to_be_visible()
    chat.page.get_by_label("Agent").select_option(label="Plain")
    expect(chat.button("Attach files")).to_be_hidden()
    expect(chat.button("Remove a.txt")).to_be_visible()
    expect(chat.send("Read this").alerts).to_contain_text("Remove the files")
    expect(chat.composer).to_have_value("Read this")
    assert puppet.requests == []


def test_on_a_phone_all_can_be_reached(visit, puppet):
    chat = visit(agent=puppet.url, context=PHONE)
    page, reply = chat.page, puppet.reply().send(STARTED, opening(), delta("Wait"))
    expect(chat.send("First").answers).to_have_text("Wait")
    expect(chat.button("Send")).to_be_hidden()
    chat.composer.fill("Queued")
    chat.button("Send").tap()
    puppet.run(*said("Done", "m2"))
    reply.send(closing(), FINISHED).end()
    expect(chat.answers).to_have_text(["Wait", "Done"])
    for question in ("Second", "Third"):
        chat.button("Show the sidebar").tap()
        start(chat, puppet, question)

    chat.button("Show the sidebar").tap()
    sizes = (
        "all => all.map(it => it.getBoundingClientRect()).map(it => Math.min(it.width, it.height))"
    )
    assert min(page.locator("button:visible, #sidebar a").evaluate_all(sizes)) >= 44
    for title in ("First", "Second"):
        page.locator(".thread", has_text=title).get_by_label("Options").tap()
        expect(chat.button("Delete")).to_be_in_viewport(ratio=0.9)
        chat.button("Delete").tap()
    expect(chat.button("Undo")).to_have_count(2)
    chat.button("Undo").first.tap()  # which fails if the sidebar covers it
    expect(page).to_have_title("First · Booth")
    expect(chat.button("Undo")).to_have_count(1)
    expect(chat.transcript).to_be_focused()  # the composer would raise the keyboard


@pytest.mark.slow
def test_a_feature_is_one_new_file(tmp_path, visit):
    shutil.copytree(ROOT / "py", tmp_path / "py", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("index.html", "pyscript.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "py/booth/features/notes.py").write_text(
        listings("../CONTRIBUTING.md", "python")[0]
    )
    command = sys.executable, "-m", "booth", "serve"
    with BoothProcess(command=command, env={"PYTHONPATH": str(tmp_path / "py")}) as server:
        chat = visit(f"{server.url}/").send("/note Buy milk")
        expect(chat.page.get_by_role("complementary", name="Notes")).to_contain_text("Buy milk")
        assert chat.thread()["messages"] == []
