"""The document in a real thread: predictions, versions and drafts."""

import json

import pytest

from booth.canvas.document import Document, read, with_text
from booth.canvas.drafts import Draft, Saving, save, typed
from booth.canvas.prediction import predicted, rules_in
from booth.canvas.versions import versions_of
from booth.chat import actions
from booth.chat.items import Signal
from booth.chat.reducer import update
from booth.chat.thread import Thread
from booth.storage import archive
from chat.driver import Page
from support.puppet import FINISHED, STARTED, called, returned

RULE = {"state_key": "document", "tool": "write", "tool_argument": "text"}
RULES = rules_in([Signal("", "", "PredictState", [RULE, RULE, {"tool": 1}, None])])
ASKING = {
    **FINISHED,
    "outcome": {"type": "interrupt", "interrupts": [{"id": "i", "reason": "", "toolCallId": "c"}]},
}


def act(thread, *steps):
    for action in steps:
        thread, _ = update(thread, action)
    return thread


def hear(thread, *events):
    return act(thread, actions.Received("r", 0, list(events)))


def ask(thread, *events):
    message = {"id": f"u{thread.marks}", "role": "user", "content": "Go"}
    return hear(
        act(thread, actions.Sent(message, 0), actions.Launched("r", 0, {})), STARTED, *events
    )


def state(text):
    return {"type": "STATE_SNAPSHOT", "snapshot": {"document": text}}


def edit(thread, text):
    return act(thread, actions.StateEdited({"document": text}))


def history(thread):
    return [(document.text, mine) for document, mine in versions_of(thread, "document")]


def test_a_prediction_follows_the_arguments_at_every_cut():
    text = 'A "quote"\n\\ 订单 😀'
    start, arguments, end = called("write", {"other": 1, "text": text})
    thread, seen = ask(Thread("t"), start), []
    for character in arguments["delta"]:
        thread = hear(thread, {**arguments, "delta": character})
        seen += [each.text for each in predicted(thread, RULES).values()]
    assert all(map(text.startswith, seen)) and seen == sorted(seen) and seen[-1] == text
    thread = hear(thread, end, returned("ok"))
    assert predicted(thread, RULES) == {"document": Document(text)}
    assert thread.state == {}
    assert predicted(hear(thread, state("What was really saved")), RULES) == {}


def test_a_prediction_waits_for_approval_and_goes_with_a_stop():
    thread = ask(Thread("t"), *called("write", {"text": "New"}))
    assert predicted(hear(thread, ASKING), RULES) == {"document": Document("New")}
    assert predicted(act(thread, actions.Stopped()), RULES) == {}


def test_versions_say_who_wrote_them_and_survive_storage_and_branches():
    thread = ask(Thread("t"), state("one"), FINISHED)
    thread = edit(edit(thread, "on"), "one, edited")
    assert history(thread) == [("one", False), ("one, edited", True)]
    thread = ask(ask(thread, state("two"), FINISHED), FINISHED)
    expected = [("one", False), ("one, edited", True), ("two", False)]
    assert history(thread) == expected
    stored = json.loads(json.dumps(archive.write_thread(thread)))
    assert history(archive.read_thread(stored)) == expected
    assert history(act(thread, actions.Retried("u1"))) == expected[:2]


@pytest.mark.parametrize("heard", [[], [STARTED], [STARTED, {"type": "RUN_ERROR", "message": "x"}]])
def test_an_edit_after_a_run_that_did_nothing_goes_with_the_retry(heard):
    page = Page().say().reply(state("one")).say().hear(*heard).close("dropped")
    page.do(actions.StateEdited({"document": "mine"})).do(actions.Retried(""))
    assert page.requests[-1]["state"] == {"document": "mine"}
    page.reply(state("two")).reload()
    assert history(page.thread) == [("one", False), ("mine", True), ("two", False)]


def test_an_edit_of_what_a_stopped_run_wrote_stays_with_its_branch():
    thread = edit(act(ask(Thread("t"), state("half")), actions.Stopped()), "half, mine")
    thread = hear(act(thread, actions.Retried(""), actions.Launched("r", 0, {})), STARTED, FINISHED)
    assert thread.state == {}
    assert act(thread, actions.BranchChosen(thread.turn, -1)).state == {"document": "half, mine"}


def test_a_draft_waits_for_the_agent_and_is_then_merged():
    thread = ask(ask(Thread("t"), state("a\nb"), FINISHED), *called("write", {}))
    draft = typed(None, "document", "a\nb", "A\nb")
    assert save(draft, thread) == save(draft, hear(thread, ASKING)) == Saving(draft)
    thread = hear(thread, returned("ok"), state("a\nb\nc"), FINISHED)
    sent, text, _ = save(draft, thread)
    assert text == "A\nb\nc"
    assert save(sent, thread).text == text  # again, if the thread did not take it
    assert save(sent, edit(thread, text)) == Saving(None)
    assert save(sent, ask(edit(thread, text), state("Rewritten"), FINISHED)) == Saving(None)
    # A key that is pressed before the editor shows the merge undoes none of it.
    more = typed(sent, "document", "A\nb", "A!\nb")
    assert save(more, edit(thread, text))[1:] == ("A!\nb\nc", 0)


def test_a_draft_that_went_aside_with_its_branch_is_not_merged_into_another():
    thread = ask(Thread("t"), state("one"), *called("write", {}), returned("ok"), FINISHED)
    sent, text, _ = save(typed(None, "document", "one", "one, mine"), thread)
    thread = act(edit(thread, text), actions.Retried(thread.turn), actions.Launched("r", 0, {}))
    assert save(sent, hear(thread, STARTED, state("two"), FINISHED)) == Saving(None)


def test_a_draft_outlasts_a_document_that_the_agent_removed():
    thread = ask(Thread("t"), {"type": "STATE_SNAPSHOT", "snapshot": {}}, FINISHED)
    assert "b mine" in save(Draft("document", "a\nb", "a\nb mine"), thread).text


def test_an_edit_keeps_the_rest_of_the_state():
    held = {"n": 1, "document": {"title": "T", "content": "old"}}
    assert with_text(held, "document", "new") == {
        **held,
        "document": {"title": "T", "content": "new"},
    }


@pytest.mark.parametrize(
    ("title", "language", "name"),
    [
        (None, None, "document.md"),
        ("../Plan: v1.2", "Markdown", "Plan  v1.2.md"),
        ("notes.md", "", "notes.md"),
        ("main.py", "python", "main.py"),
        ("排序", "TypeScript", "排序.ts"),
    ],
)
def test_a_download_is_named_for_its_title_and_language(title, language, name):
    assert read({"content": "", "title": title, "language": language}).file_name == name


def test_code_cannot_end_its_own_fence():
    assert Document("```\n", language="text").as_markdown(True) == "````text\n```\n````"
