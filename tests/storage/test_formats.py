"""Stored conversations open as the version that wrote them showed them.

Each case in a `logs.json` has the records, and the thread that their writer read from them.
Release ba2f4a8 wrote format 1's. Never write a released format's fixtures again.
"""

import json
from pathlib import Path

import pytest

from booth.chat import actions
from booth.storage import exports
from booth.storage.unsent import without_unsent_answers
from chat.driver import Page
from storage.memory_store import MemoryStore, contents, opened, save, spelled_out

FIXTURES = Path(__file__).parents[1] / "fixtures"
CASES = {
    f"{path.parent.name}: {name}": case
    for path in sorted(FIXTURES.glob("format-*/logs.json"))
    for name, case in json.loads(path.read_text("utf-8")).items()
}


def known_part(new, old):
    """Without the fields that were added since."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: known_part(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [*map(known_part, new, old, strict=True)]
    return new


@pytest.mark.parametrize("name", CASES)
def test_it_opens_whole_and_stays_so_once_it_is_saved_again(name):
    case = CASES[name]
    store, expected = MemoryStore(case["records"]), spelled_out(case["thread"])
    journal, thread = opened(store)
    assert known_part(contents(thread), expected) == expected
    assert known_part(thread.run and thread.run._asdict(), case["run"]) == case["run"]
    save(journal, thread)
    assert contents(opened(store)[1]) == contents(thread)
    assert thread.unfinished or "actions" not in store.kinds


def test_answers_that_format_1_had_not_sent_can_be_taken_back():
    def page(name):
        return Page(thread=opened(MemoryStore(CASES[f"format-1: {name}"]["records"]))[1])

    refused = page("an answer that was refused").thread
    assert "resume" in Page(thread=refused).do(actions.Retried()).requests[0]
    retried = Page(thread=without_unsent_answers(refused)).do(actions.Retried())
    assert "resume" not in retried.requests[0]

    half = without_unsent_answers(page("one of two allowed").thread)
    assert [question.decision for question in half.questions] == ["", ""]
    whole = page("nested versions").thread
    assert without_unsent_answers(whole) == whole


def test_an_export_of_format_2_opens():
    thread, title = exports.from_json((FIXTURES / "format-2" / "export.json").read_text("utf-8"))
    page = Page(thread=thread)
    assert (title, page.said) == ("Versions", ["one", "d"])
    assert page.do(actions.BranchChosen(thread.turn, -1)).said == ["1", "a", "2", "c"]
