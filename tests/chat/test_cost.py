"""Work is counted in Python calls and in bytes allocated, which also shows a copy made in C."""

import cProfile
import json
import tracemalloc

import pytest

from booth.chat.actions import Received
from booth.chat.reducer import update
from booth.chat.replay import play, thread_for
from booth.chat.request import run_input
from booth.storage import archive
from chat.driver import FINISHED, STARTED, at_rest, call, event, result, text


def fold(thread, *events):
    return update(thread, Received("replay", 0, list(events))).thread


def calls_made(work):
    profile = cProfile.Profile()
    profile.runcall(work)
    return sum(entry.callcount for entry in profile.getstats())


def bytes_needed(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def history(size):
    roles = ["user", "assistant"] * (size // 2)
    messages = [{"id": str(n), "role": role, "content": "words"} for n, role in enumerate(roles)]
    return [event("MESSAGES_SNAPSHOT", messages=messages)]


def state(size):
    return [event("STATE_SNAPSHOT", snapshot={"rows": [{"n": n} for n in range(size)], "at": {}})]


def tool_calls(size):
    return [each for n in range(size) for each in (*call(f"c{n}"), result(f"c{n}"))]


def patches(path, count):
    return [event("STATE_DELTA", delta=[{"op": "add", "path": path, "value": 1}])] * count


TURN = [*text("m", "a", "b"), *call("c"), result("c"), *patches("/n", 1), FINISHED]


@pytest.mark.parametrize(
    ("before", "events"),
    [
        (history, TURN),
        (tool_calls, TURN),
        (lambda size: text("m", "x" * 100 * size)[:2], text("m", "more")[1:]),
        (lambda size: call("c", arguments="x" * 100 * size)[:2], call("c")[1:]),
        (state, patches("/at/n", 1)),
    ],
    ids=["thread", "calls", "message", "arguments", "state"],
)
def test_an_event_costs_the_same_however_much_came_before(before, events):
    def cost(size):
        thread = fold(thread_for(None), STARTED, *before(size))
        assert fold(thread, *events).run
        return [count(lambda: fold(thread, *events)) for count in (calls_made, bytes_needed)]

    (few_calls, few_bytes), (calls, size) = cost(20), cost(2000)
    assert calls == few_calls
    assert size < few_bytes + 4000


@pytest.mark.parametrize(
    "events",
    [
        history,
        tool_calls,
        lambda size: [each for n in range(size) for each in call(f"c{n}", parentMessageId="m")],
        lambda size: text("m", *["word "] * size),
        lambda size: [*state(size), *patches("/rows/0/n", size)],
    ],
    ids=["history", "calls", "parallel calls", "deltas", "patches"],
)
def test_ten_times_the_stream_costs_at_most_twelve_times_as_much(events):
    def cost(size):
        stream = "".join(f"data: {json.dumps(e)}\n\n" for e in (STARTED, *events(size), FINISHED))

        def work():
            thread = archive.read_thread(at_rest(play(thread_for(None), stream)))
            assert thread.ending.outcome == "success"
            run_input(thread._replace(run=thread_for(None).run))

        return calls_made(work)

    assert cost(500) <= 12 * cost(50)
