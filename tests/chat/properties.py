"""What must hold for any input. Each check takes a seeded `random.Random`."""

import copy
import json
from contextlib import suppress

import jsonpatch

from booth.chat import actions, forms
from booth.chat.effects import Connect, RunTool
from booth.chat.items import UNDER_WAY, Entry
from booth.chat.patch import Patcher, PatchFailed, diff, same
from booth.chat.reducer import update
from booth.chat.replay import thread_for
from booth.chat.request import thread_json
from booth.storage import archive, exports
from booth.wire.decode import AG_UI
from booth.wire.sse import FrameTooLarge, SseParser
from booth.wire.stream import EventReader, condense
from chat.driver import (
    STARTED,
    Page,
    at_rest,
    offering,
)
from chat.random_input import damaged, patch, pieces, response, value


def comparable(thread):
    """With its states spelled out: their patches depend on the order of keys, as JSON does not."""
    written, patcher, states = at_rest(thread), Patcher({}), []
    for operations in written["states"]:
        patcher.apply(operations)
        states.append(json.dumps(patcher.document, sort_keys=True))
    return written | {"states": states}


def framing_ignores_cuts(rng):
    bits = ["data", "data: ", "id:", "event: ", ":", " ", "\n", "\n\n", "\r", "\r\n", "\ufeff", "7"]
    bits += ["\0", "订", "[DONE]", json.dumps(STARTED), '{"type":"NEW"}', "{"]
    stream, limit = "".join(rng.choices(bits, k=rng.randrange(40))), rng.choice([12, 60, 10**6])

    def frames(parts):
        parser, found = SseParser(limit), []
        try:
            for part in parts:
                found += parser.feed(part)
        except FrameTooLarge as error:
            return [*found, *error.frames, "too large"]
        return [*found, parser.close()]

    assert frames(pieces(rng, stream)) == frames([stream])
    reader = EventReader(cursor=rng.choice(["", "7"]))
    assert all(each == STARTED for each in reader.feed(stream).events + reader.close().events)


def folding_ignores_batches_and_condensing(rng):
    frames = [json.dumps(each) for each in response(rng, unruly=rng.random() < 0.5)]
    plain = joined = thread_for(None)
    for each in AG_UI.decode(frames).events:
        plain = update(plain, actions.Received("replay", 9e8, [each])).thread
    for batch in pieces(rng, AG_UI.decode(frames).events):
        joined = update(joined, actions.Received("replay", 9e8, condense(batch))).thread
    assert comparable(joined) == comparable(plain)


def patches_agree_with_another_implementation(rng):
    document = {"a": value(rng), "b": [value(rng)]}
    before, patcher = copy.deepcopy(document), Patcher(document)
    for operations in (patch(rng) for _ in range(6)):
        earlier, given = json.loads(json.dumps(patcher.document)), copy.deepcopy(operations)
        try:
            patcher.apply(operations)
        except PatchFailed:
            assert same(patcher.document, earlier)
        else:
            # It refuses some patches that the RFC allows, and mishandles those of the root.
            if all(each["path"] and each["from"] for each in given):
                with suppress(jsonpatch.JsonPatchException, TypeError):
                    assert patcher.document == jsonpatch.apply_patch(earlier, copy.deepcopy(given))
        assert operations == given
    assert same(document, before)


def a_diff_patches_one_value_into_the_other(rng):
    old = value(rng, 4)
    new = rng.choice([value(rng, 4), damaged(rng, old)])
    patcher = Patcher(old)
    patcher.apply(list(diff(old, new)))
    assert json.dumps(patcher.document, sort_keys=True) == json.dumps(new, sort_keys=True)


def act(rng, page, unruly):
    """One thing that the person, the network or the agent does."""
    thread, run = page.thread, page.thread.run
    users = [i.key for i in thread.timeline.forward() if isinstance(i, Entry) and i.role == "user"]
    key = rng.choice(users or [""])
    page.now += rng.choice([0, 1, 70])
    if run and run.phase == "sent" and rng.random() < 0.7:
        for batch in pieces(rng, response(rng, unruly)):
            if page.thread.run and page.thread.run.id == run.id:
                page.hear(*batch)
    elif thread.questions and rng.random() < 0.6:
        with suppress(forms.BadAnswer):
            rng.choice([page.allow, page.deny])(rng.randrange(len(thread.questions)))
    elif thread.executing and rng.random() < 0.6:
        page.do(actions.ToolReturned(rng.choice(thread.executing), "done", "", page.now))
    elif run and rng.random() < 0.6:
        closed = actions.Closed(run.id, rng.choice(["ended", "dropped", "offline"]))
        refused = actions.Refused(run.id, rng.choice([422, 500]), "protocolVersion")
        page.do(rng.choice([closed, closed, refused, actions.LinkChanged(run.id, "lost")]))
    else:
        sent = actions.Sent(page.message("more"), page.now)
        others = [
            actions.Stopped(),
            actions.Retried(rng.choice(["", key])),
            actions.Edited(key, page.message("other")),
            actions.BranchChosen(key, rng.choice([-1, 1])),
            actions.StateEdited(value(rng)),
            actions.Restored(page.now),
            actions.Withdrawn(thread.queued[0]["id"] if thread.queued else ""),
            actions.SessionLoaded("s", [page.message("elsewhere")]),
        ]
        page.do(rng.choice([sent, sent, sent, *others]))


def conversation(rng, unruly, steps):
    offer = offering("paint", "pay", confirm=["pay"], signals=["ping"], gateway=rng.random() < 0.3)
    page = Page(offer).say()
    for _ in range(steps):
        before, written = page.thread, at_rest(page.thread)
        act(rng, page, unruly)
        assert at_rest(before) == written, "update changed its input"
        yield page


def assert_not_stuck(thread):
    if thread.run or thread.busy:
        return
    assert not thread.questions or not all(question.decision for question in thread.questions)
    if not thread.questions:
        entries = [item for item in thread.timeline.forward() if isinstance(item, Entry)]
        assert not any(entry.streaming for entry in entries)
        assert not [c for e in entries for c in e.calls if c.run_id and c.status in UNDER_WAY]
        assert not thread.due


def a_stored_thread_is_the_live_one(rng):
    for page in conversation(rng, unruly=False, steps=20):
        stored = page.stored()
        assert (comparable(stored), stored.run) == (comparable(page.thread), page.thread.run)
        assert_not_stuck(page.thread)
    ran = page.asked_for(RunTool)
    assert len(ran) == len(set(ran))
    assert page.offer["gateway"] or len(page.requests) == len(set(page.asked_for(Connect)))


def no_server_makes_a_thread_unreadable(rng):
    for page in conversation(rng, unruly=True, steps=20):
        assert json.loads(thread_json(page.stored()))["state"] == page.shown["state"]
        exports.to_markdown(page.thread, "")


def an_export_imports_as_it_was(rng):
    *_, page = conversation(rng, unruly=False, steps=15)
    thread, title = exports.from_json(exports.to_json(page.thread, "Title"))
    assert title == "Title"
    assert json.loads(thread_json(thread))["messages"] == page.shown["messages"]
    assert same(thread.state, page.thread.state)
    assert set(thread.forks) == set(page.thread.forks)
    assert exports.from_json(exports.to_json(thread, title))[0] == thread


def a_damaged_import_is_refused_or_works(rng):
    *_, page = conversation(rng, unruly=False, steps=10)
    written = json.loads(exports.to_json(page.thread, "Title"))
    for _ in range(10):
        try:
            thread, title = exports.from_json(json.dumps(damaged(rng, written)))
        except archive.Unreadable:
            continue
        exports.to_markdown(thread, title)
        page = Page(thread=thread)
        for _ in range(5):
            act(rng, page, unruly=False)
        page.stored()


CHECKS = [
    framing_ignores_cuts,
    folding_ignores_batches_and_condensing,
    patches_agree_with_another_implementation,
    a_diff_patches_one_value_into_the_other,
    a_stored_thread_is_the_live_one,
    no_server_makes_a_thread_unreadable,
    an_export_imports_as_it_was,
    a_damaged_import_is_refused_or_works,
]
