import asyncio
import random

import pytest

from booth.chat import actions, reducer
from booth.chat.thread import Thread
from booth.storage.archive import Unreadable
from booth.storage.journal import Journal
from booth.storage.store import StorageFailed
from chat.driver import STARTED, Page, event, offering, text
from chat.properties import act
from storage.memory_store import MemoryStore, contents, opened, save


class SavingPage(Page):
    def __init__(self, offer=None):
        super().__init__(offer)
        self.store = MemoryStore()
        self.journal = Journal("t", self.store)

    def do(self, action):
        self.journal.add(action)
        return super().do(action)

    def save(self):
        save(self.journal, self.thread)
        return self

    def answer(self, words, *more):
        return self.save().reply(*text(self.new_id("answer"), words), *more).save()

    def assert_stored(self):
        assert contents(opened(self.store)[1]) == contents(self.thread)

    @property
    def last_cost(self):
        return len(self.store.lines[max(self.store.lines)])


@pytest.mark.parametrize("seed", range(25))
def test_a_new_reader_and_a_following_tab_both_get_the_live_thread(seed):
    rng = random.Random(seed)
    page = SavingPage(offering("paint", "pay", confirm=["pay"], signals=["ping"])).say()
    follower, followed = Journal("t", page.store), Thread("t")
    for _ in range(30):
        act(rng, page, unruly=False)
        if rng.random() < 0.7:
            page.save().assert_stored()
            assert page.thread.unfinished or "actions" not in page.store.kinds
            if rng.random() < 0.5:
                followed = asyncio.run(follower.catch_up(followed))
                assert contents(followed) == contents(page.thread)
                assert followed.run == page.thread.run


def test_a_finished_turn_opens_without_the_reducer(monkeypatch):
    page = SavingPage().say("1").answer("a").say("2").answer("b")
    page.do(actions.Retried()).answer("c")
    assert page.store.kinds == ["checkpoint", "changes", "changes"]
    monkeypatch.setattr(reducer, "HANDLERS", {})
    page.assert_stored()


def test_a_save_costs_what_changed():
    state = event("STATE_SNAPSHOT", snapshot={"rows": ["row"] * 20_000, "n": 0})
    page = SavingPage().say().answer("long " * 20_000, state)
    patch = event("STATE_DELTA", delta=[{"op": "replace", "path": "/n", "value": 1}])
    assert page.say("Short").answer("Yes", patch).last_cost < 1500
    page.say("More").hear(STARTED, *text("m", "long " * 2000)[:-1]).save()
    assert page.hear(text("m", "!")[1]).save().last_cost < 200
    page.close().save().assert_stored()


def test_another_version_does_not_store_the_earlier_ones_again():
    page = SavingPage().say().answer("a" * 5000).do(actions.Retried()).answer("b")
    page.do(actions.Retried()).answer("c").assert_stored()
    assert page.last_cost < 2000


def test_many_changes_are_folded_into_a_checkpoint():
    page = SavingPage()
    for _ in range(10):
        page.say().answer("word " * 2000)
    assert page.store.kinds == ["checkpoint", "changes"]
    page.assert_stored()


@pytest.mark.parametrize("mishap", ["a failed write", "cleared storage"])
def test_what_storage_lacks_is_made_up_for(mishap):
    page = SavingPage().say("1").answer("a")
    if mishap == "a failed write":
        page.store.failures.append(StorageFailed("QuotaExceededError"))
    else:
        page.store.lines.clear()
    page.say("2").answer("b").assert_stored()
    assert page.store.kinds == ["checkpoint"]


def test_a_stale_writer_changes_nothing():
    page = SavingPage().say("1").answer("a")
    stale, thread = opened(page.store)
    page.say("2").answer("b")
    stale.add(edit := actions.StateEdited({"stale": True}))
    save(stale, reducer.update(thread, edit).thread)
    assert stale.has_diverged
    page.assert_stored()


def test_records_that_nothing_builds_on_are_passed_over():
    page = SavingPage().say("1").answer("a").say("2").answer("b")
    first, last = page.store.lines
    page.store.lines[first + 1] = f"{first + 1} 2 changes {first} {{}}"  # a stale writer's
    page.store.lines[last + 2] = f"{last + 2} 2 actions {last + 1} damaged"  # after a failed write
    page.assert_stored()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 3 checkpoint {}", "newer Booth"),
        ("1 2 checkpoint", "damaged"),
        ("1 2 changes 0 {}", "damaged"),
        ("5 1 actions []", "damaged"),
    ],
)
def test_an_unreadable_thread_names_its_cause(line, cause):
    with pytest.raises(Unreadable, match=cause):
        opened(MemoryStore([line]))
