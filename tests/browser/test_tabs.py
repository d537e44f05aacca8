from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from support.keeping import (
    choose,
    holds,
    switch,
    titles,
    until,
    wait_for_words,
    wait_until_saved,
    words,
)
from support.puppet import FINISHED, STARTED, closing, delta, opening, said
from support.servers import BoothProcess

NO_LOCKS = "delete Navigator.prototype.locks;"
DEAF = "BroadcastChannel.prototype.postMessage = () => {};"
SEND_ON_CUE = """(text) => {
  window.cue = new BroadcastChannel("cue");
  cue.onmessage = () => {
    document.querySelector("#message").value = text;
    document.querySelector("#composer").requestSubmit();
  };
}"""
either_way = pytest.mark.parametrize("script", [None, NO_LOCKS], ids=["locks", "no locks"])


def two_tabs(visit, puppet, script=None):
    first = visit(agent=puppet.url, script=script)
    puppet.run(*said("Hello"))
    first.ask("Hi")
    return first, visit(wait_until_saved(first).page.url, beside=first, script=script)


@either_way
def test_two_tabs_that_write_at_once_lose_nothing(visit, puppet, script):
    first, second = tabs = two_tabs(visit, puppet, script)
    for name in "ab":
        puppet.run(*said(name, name))
    for tab, text in zip(tabs, ("Left", "Right"), strict=True):
        tab.page.evaluate(SEND_ON_CUE, text)
    first.page.evaluate("new BroadcastChannel('cue').postMessage(0)")
    until(lambda: words(first)[-1] == words(second)[-1] == "b")
    both = words(first)
    assert (sorted(both[2::2]), both[3::2]) == (["Left", "Right"], ["a", "b"])
    assert words(wait_until_saved(second).reload()) == both
    assert len(puppet.requests) == 3
    expect(titles(first)).to_have_count(1)


@either_way
def test_a_second_tab_follows_a_run_and_what_it_does_is_done_once(visit, puppet, script):
    first, second = two_tabs(visit, puppet, script)
    reply = puppet.reply().send(STARTED, opening("a"), delta("Half", "a"))
    first.send("Go")
    wait_for_words(second, "Hi", "Hello", "Go", "Half")
    second.send("Never mind").send("Then this")
    expect(first.button("Take back")).to_have_count(2)
    first.button("Take back").first.click()
    expect(second.button("Take back")).to_have_count(1)
    second.send("Nor this")
    expect(first.button("Take back")).to_have_count(2)
    second.button("Take back").last.click()
    expect(first.button("Take back")).to_have_count(1)
    puppet.run(*said("Done", "b"))
    reply.send(closing("a"), FINISHED).end()
    wait_for_words(second, "Hi", "Hello", "Go", "Half", "Then this", "Done")

    reply = puppet.reply().send(STARTED, opening("c"), delta("Cut", "c"))
    first.send("Last")
    expect(second.answers.last).to_have_text("Cut")
    first.page.close()
    expect(second.alerts).to_contain_text("the page was closed")
    assert (words(second)[6:], len(puppet.requests)) == (["Last", "Cut"], 4)


def test_renaming_and_deleting_show_in_the_other_tab(visit, puppet):
    first, second = two_tabs(visit, puppet)
    choose(first, "Hi", "Rename")
    first.page.get_by_label("Title").fill("Greeting")
    first.page.keyboard.press("Enter")
    expect(titles(second)).to_have_text(["Greeting"])
    choose(second, "Greeting", "Delete")
    expect(titles(first)).to_have_count(0)
    expect(first.answers).to_have_count(0)
    second.button("Undo").click()
    assert words(switch(first, "Greeting")) == ["Hi", "Hello"]


def test_tabs_that_cannot_take_turns_keep_both_versions(visit, puppet):
    first, second = two_tabs(visit, puppet, NO_LOCKS + DEAF)
    reply = puppet.reply().send(STARTED, opening("a"), delta("Half", "a"))
    wait_for_words(first.send("Left"), "Hi", "Hello", "Left", "Half")
    puppet.run(*said("Other", "b"))
    second.send("Right")
    expect(second.answers.last).to_have_text("Other")
    wait_until_saved(second)
    reply.send(delta(" and half", "a"), closing("a"), FINISHED).end()
    expect(first.alerts).to_contain_text("kept as a copy")
    expect(titles(second.reload())).to_have_count(2)
    assert words(second)[-2:] == ["Right", "Other"]
    assert words(first.reload()) == ["Hi", "Hello", "Left", "Half and half"]


@contextmanager
def suspended(chat):
    """Its scripts stand still, and it keeps its locks."""
    devtools, pauses = chat.page.context.new_cdp_session(chat.page), []
    devtools.on("Debugger.paused", pauses.append)
    devtools.send("Debugger.enable")
    devtools.send("Runtime.evaluate", {"expression": "setTimeout(() => { debugger; })"})
    until(lambda: devtools.send("Runtime.evaluate", {"expression": "1"}) and pauses)
    yield
    devtools.send("Debugger.disable")


def test_a_suspended_tab_loses_a_gateways_run_and_then_follows(visit, puppet):
    with BoothProcess("--agent", puppet.url) as gateway:
        first = visit(gateway.url)
        reply = puppet.reply().send(STARTED, opening("a"), delta("Half", "a"))
        wait_for_words(first.send("Go"), "Go", "Half")
        until(lambda: holds(first, "Half"))
        second = visit(first.page.url, beside=first)
        with suspended(first):
            reply.send(delta(" and half", "a"), closing("a"), FINISHED).end()
            puppet.run(*said("Yes", "b"))
            wait_for_words(second.send("More"), "Go", "Half and half", "More", "Yes")
            wait_until_saved(second)
        wait_for_words(first, "Go", "Half and half", "More", "Yes")
        puppet.run(*said("Last", "c"))
        first.send("Again")
        wait_for_words(second, "Go", "Half and half", "More", "Yes", "Again", "Last")
        expect(titles(wait_until_saved(first).reload())).to_have_count(1)
        assert (words(first), len(puppet.requests)) == (words(second), 3)


def test_a_suspended_tab_keeps_the_rest_of_a_direct_run_as_a_copy(visit, puppet):
    first, second = two_tabs(visit, puppet)
    reply = puppet.reply().send(STARTED, opening("a"), delta("Half", "a"))
    first.send("Go")
    wait_for_words(second, "Hi", "Hello", "Go", "Half")
    with suspended(first):
        reply.send(delta(" and half", "a"), closing("a"), FINISHED).end()
        puppet.run(*said("Yes", "b"))
        wait_for_words(second.send("More"), "Hi", "Hello", "Go", "Half", "More", "Yes")
        wait_until_saved(second)
    expect(first.alerts).to_contain_text("kept as a copy")
    expect(titles(second)).to_have_count(2)
    assert words(first) == ["Hi", "Hello", "Go", "Half and half"]
    assert words(second.reload()) == ["Hi", "Hello", "Go", "Half", "More", "Yes"]


def test_a_draft_that_is_open_in_two_tabs_loses_nothing(visit, puppet):
    first, second = two_tabs(visit, puppet)
    for tab, text in ((first, "Left"), (second, "Right")):
        tab.composer.fill(text)
        until(lambda tab=tab, text=text: holds(tab, text, "drafts"))
    expect(first.reload().composer).to_have_value("Left\nRight")
    second.composer.fill("Kept")
    until(lambda: holds(second, "Kept", "drafts"))
    second.page.close()
    puppet.run(*said("Yes", "b"))
    first.ask("Sent")
    expect(first.reload().composer).to_have_value("Kept")
