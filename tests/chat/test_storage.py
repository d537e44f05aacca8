import json
from pathlib import Path

import pytest

from booth.chat import actions
from booth.chat.thread import Thread
from booth.storage import archive, exports
from booth.storage.archive import Unreadable
from booth.wire.decode import MAX_NESTING
from chat.driver import STARTED, Page, approval, call, contents, event, interrupted, result, text

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
EXPORT = (FORMAT_1 / "export.json").read_text(encoding="utf-8")


def answer(page, words):
    return page.reply(*text(words, words), event("STATE_SNAPSHOT", snapshot={"last": words}))


def switch(page, key, step):
    return page.do(actions.BranchChosen(key, step))


def imported(page):
    return Page(thread=exports.from_json(exports.to_json(page.thread, "Title"))[0])


def test_branches_nest_keep_their_state_and_overwrite_nothing():
    page = answer(answer(Page().say("1"), "a").say("2"), "b")
    answer(page.do(actions.Retried()), "c")
    assert page.requests[-1]["state"] == {"last": "a"}
    second, edit = page.thread.turn, page.message("one")
    answer(page.do(actions.Edited("user-1", edit)), "d").reload()
    assert (contents(page.requests[-1]), page.requests[-1]["state"]) == (["one"], {})
    assert switch(page, edit["id"], 1).said == ["one", "d"]
    assert switch(page, edit["id"], -1).said == ["1", "a", "2", "c"]
    assert switch(page, second, -1).said == ["1", "a", "2", "b"]
    assert page.thread.state == {"last": "b"}
    assert switch(page, "user-1", 1).said == ["one", "d"]


def test_only_a_user_message_can_be_retried():
    assert len(answer(Page().say(), "a").do(actions.Retried("a")).requests) == 1


def test_a_snapshot_that_renames_the_user_message_keeps_its_other_versions():
    page = answer(Page().say(), "a").do(actions.Retried())
    renamed = {"id": "renamed", "role": "user", "content": "Hello"}
    page.reply(event("MESSAGES_SNAPSHOT", messages=[renamed]))
    assert switch(page, "renamed", -1).said == ["Hello", "a"]


def test_a_user_message_that_the_server_streams_starts_a_turn_live_as_stored():
    page = Page().say().reply(*text("spoken", "Hi", role="user"))
    assert page.thread.turn == page.stored().turn == "spoken"


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_an_export_of_format_1_opens_and_goes_on(mark):
    thread, title = exports.from_json(mark + EXPORT.replace("\n", "\r\n"))
    page = Page(thread=thread)
    assert (title, page.thread.state) == ("订单 42", {"order": 42, "paid": True})
    assert page.said == ["Find order 42", "Look it up", '[{"id":42}]', "It is paid.", "Refund it"]
    assert [page.thread.call(each).status for each in ("find", "refund")] == ["done", "waiting"]
    assert switch(page, "user-1", -1).said == ["Find order 42", "Let me"]
    assert page.shown["outcome"] == "truncated"
    assert switch(page, "user-1", 1).allow().requests[0]["resume"][0]["interruptId"] == "ask-refund"


def test_a_checkpoint_and_an_action_log_of_format_1_open():
    log = (FORMAT_1 / "actions.json").read_text(encoding="utf-8")
    assert {name for name, *_ in json.loads(log)} == set(archive._ACTIONS)
    page = Page(thread=archive.play_actions(archive.read_thread(json.loads(EXPORT)), log))
    assert page.said[-4:] == ["From the desk", "Paint it red", "painted", "It is re"]
    assert (page.thread.state, page.thread.run.cursor) == ({"edited": True}, "7")
    assert page.thread.call("refund").result == "Refunded"


def test_an_import_brings_no_decision_along_in_any_branch():
    page = Page().say().reply(end=interrupted(approval("a"), approval("b"))).allow(0)
    assert not imported(page).allow(1).requests
    page.do(actions.Edited("user-1", page.message("Other"))).say("Queued")
    other = imported(page)
    assert not switch(other, other.thread.turn, -1).allow(1).requests
    assert not other.thread.queued


@pytest.mark.parametrize("link", ["open", "lost"])
def test_an_export_taken_mid_run_has_nothing_still_running(link):
    page = Page().say().hear(STARTED, *call("c"))
    page.do(actions.LinkChanged(page.thread.run.id, link))
    assert imported(page).thread.call("c").status == "unknown"


def test_the_deepest_state_that_can_arrive_can_be_read_back():
    state = json.loads("[" * MAX_NESTING + "]" * MAX_NESTING)
    page = Page().say().reply(event("STATE_SNAPSHOT", snapshot=state))
    assert page.stored().state == imported(page).thread.state == state
    assert page.do(actions.StateEdited([state])).stored().state == [state]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("", "not JSON"),
        ("[]", "not a Booth conversation"),
        ('{"format": 99}', "newer Booth"),
        ('{"format": 1}', "id: Field required"),
        ("[" * 100_000, "nests deeper"),
        (EXPORT.replace('"earlier": [', '"earlier": [99,'), "contradicts itself"),
    ],
    ids=range(6),
)
def test_a_bad_import_names_its_cause(written, cause):
    with pytest.raises(Unreadable, match=cause):
        exports.from_json(written)


def test_an_import_whose_branches_nest_without_end_is_refused():
    written = json.loads(EXPORT)
    branch = written["branches"][0]
    forks = [{"user-1": {"earlier": [at], "later": []}} for at in range(500)]
    written["branches"] = [branch, *(branch | {"forks": each} for each in forks)]
    with pytest.raises(Unreadable, match="branches nest deeper than 100"):
        exports.from_json(json.dumps(written))


def test_markdown_fences_what_tools_said():
    page = Page().say().reply(*call("c"), result("c", "```\n# no heading"))
    assert "````\n```\n# no heading\n````" in exports.to_markdown(page.thread, "Title")
    assert exports.to_markdown(Thread("t"), "Two\nlines") == "# Two lines\n"


def test_an_import_whose_states_would_fill_the_memory_is_refused():
    written = json.loads(EXPORT)
    written["states"].append([{"op": "add", "path": "/rows", "value": [0] * 500_000}])
    written["states"] += [[{"op": "replace", "path": "/rows/0", "value": n}] for n in range(5000)]
    with pytest.raises(Unreadable, match="over 256 MB of memory"):
        exports.from_json(json.dumps(written))
