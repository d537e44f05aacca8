import json
from pathlib import Path

from playwright.sync_api import expect

from support.keeping import (
    CLOCK,
    FORMAT_1,
    choose,
    holds,
    new_chat,
    pick,
    stored,
    switch,
    titles,
    until,
    wait_for_words,
    wait_until_saved,
    words,
)
from support.puppet import FINISHED, STARTED, closing, delta, opening, said

EXPORT = (FORMAT_1 / "export.json").read_bytes()


def start(chat, puppet, question, answer):
    puppet.run(*said(answer))
    new_chat(chat).ask(question)
    return wait_until_saved(chat)


def download(chat, title, action):
    with chat.page.expect_download() as file:
        choose(chat, title, action)
    return file.value.suggested_filename, Path(file.value.path()).read_bytes()


def test_threads_are_listed_switched_searched_and_renamed(visit, chat, puppet):
    url = start(chat, puppet, "Apples", "They are RED").page.url
    start(chat, puppet, "<b>Pears</b>", "梨是绿色的")
    expect(titles(chat)).to_have_text(["<b>Pears</b>", "Apples"])
    assert (words(switch(chat, "Apples")), chat.page.url) == (["Apples", "They are RED"], url)
    chat.page.go_back()
    wait_for_words(chat, "<b>Pears</b>", "梨是绿色的")

    choose(chat, "Apples", "Rename")
    chat.page.get_by_label("Title").fill("Fruit")
    chat.page.keyboard.press("Enter")
    expect(titles(chat.reload())).to_have_text(["<b>Pears</b>", "Fruit"])
    searches = {"red fruit": ["Fruit"], "绿色": ["<b>Pears</b>"], "red 绿色": []}
    for query, found in (searches | {"": ["<b>Pears</b>", "Fruit"]}).items():
        chat.page.get_by_role("searchbox").fill(query)
        expect(titles(chat)).to_have_text(found)

    other_agent = visit(agent=f"{puppet.url}/other", route=url[url.index("#") :], beside=chat)
    start(other_agent, puppet, "Elsewhere", "Yes")
    expect(titles(other_agent)).to_have_text(["Elsewhere"])


def test_a_deletion_can_be_undone_and_later_leaves_nothing(visit, puppet):
    chat = start(visit(agent=puppet.url, script=CLOCK), puppet, "Secret", "Hidden")
    chat.composer.fill("A secret draft")
    choose(chat, "Secret", "Delete")
    expect(titles(chat)).to_have_count(0)
    chat.button("Undo").click()
    wait_for_words(chat, "Secret", "Hidden")
    expect(chat.composer).to_have_value("A secret draft")
    url = chat.page.url
    chat.page.evaluate("hurry = [14, 17]")
    choose(chat, "Secret", "Delete")
    until(lambda: not holds(chat, "Secret", "threads"))
    assert [stored(chat)[name] for name in ("records", "words", "drafts")] == [[]] * 3
    chat.page.goto(url)
    expect(chat.alerts).to_contain_text("it was deleted")
    expect(new_chat(chat).alerts).to_have_count(0)


def test_a_run_goes_on_while_another_thread_is_open(chat, puppet):
    reply = puppet.reply().send(STARTED, opening(), delta("Half"))
    wait_for_words(chat.send("Slow"), "Slow", "Half")
    puppet.run(*said("Quick answer"))
    new_chat(chat).ask("Quick")
    expect(titles(chat).filter(has_text="Slow").get_by_role("img")).to_be_visible()
    reply.send(delta(" and half"), closing(), FINISHED).end()
    assert words(wait_until_saved(chat)) == ["Quick", "Quick answer"]
    expect(switch(chat, "Slow").answers).to_have_text(["Half and half"])


def test_an_export_is_imported_as_a_new_thread(chat, puppet):
    thread = start(chat, puppet, "你好", "**Hi** 🙂").thread()
    name, markdown = download(chat, "你好", "Export as Markdown")
    assert markdown.decode() == "# 你好\n\n## User\n\n你好\n\n## Assistant\n\n**Hi** 🙂\n"
    assert name.endswith(".md") or name == "download"  # a browser with no UTF-8 locale says so
    url = chat.page.url
    pick(chat, "Import", download(chat, "你好", "Export as JSON"))
    expect(titles(chat)).to_have_count(2)
    until(lambda: len(stored(chat)["threads"]) == 2)
    assert (chat.reload().thread(), len(puppet.requests)) == (thread, 1)
    assert chat.page.url != url


def test_an_export_of_format_1_opens_and_a_bad_file_is_refused_with_its_cause(chat, puppet):
    pick(chat, "Import", ("OLD.JSON", b"\xef\xbb\xbf" + EXPORT.replace(b"\n", b"\r\n")))
    expect(titles(chat)).to_have_text(["订单 42"])
    expect(chat.button("Allow")).to_be_visible()
    before = chat.thread()
    bad = {
        "not JSON": EXPORT[:-40],
        "not a Booth conversation": b"[]",
        "a newer Booth": json.dumps({"format": 99}).encode(),
        "not UTF-8": EXPORT.decode().encode("gbk"),
    }
    for cause, data in bad.items():
        pick(chat, "Import", ("bad.json", data))
        expect(chat.alerts).to_contain_text(cause)
    expect(chat.alerts).to_contain_text("bad.json")
    assert (chat.thread(), titles(chat).count(), puppet.requests) == (before, 1, [])
