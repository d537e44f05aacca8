import json
import random

import pytest

from booth.chat.replay import play, receive, replay, thread_for
from booth.chat.request import thread_json
from booth.inspection import tapes, trace
from booth.inspection.search import MARKED
from booth.inspection.study import Study
from booth.inspection.tapes import Recorder, captured
from booth.wire.decode import AG_UI
from booth.wire.messages import parse_run_input
from booth.wire.sse import SseParser
from support.puppet import FINISHED, STARTED, called, closing, delta, opening, returned, said, sse
from support.shared import cases

URL = "http://agent.test/"


def text(*events):
    return sse(*events).decode()


def finish(study):
    while study.has_more:
        study.step()
    return study


def recorded(*chunks, start=None, body="{}", times=()):
    """A study of a run that came in these chunks. A thread among them is a reconnection."""
    clock = iter([0, *times])
    recorder, start = Recorder(lambda: next(clock, 0), lambda: None), start or thread_for(None)
    recorder.requested(start, URL, {}, body)
    for chunk in chunks:
        if isinstance(chunk, str):
            recorder.chunk(start.run.id, chunk)
        else:
            recorder.requested(chunk, URL, {}, body)
    recorder.read(start.run.id, "", None)
    return finish(Study(recorder.tapes[start.run.id]))


def assert_travels_like_a_fresh_fold(study, start, stream):
    frames = [frame.data for frame in SseParser().feed(stream)]
    assert len(study.trace.rows) == len(frames) > 0
    numbers = list(range(len(frames) + 1))
    random.Random(0).shuffle(numbers)  # no visit may disturb a later one
    for number in numbers:
        fresh = receive(start, AG_UI.decode(frames[:number]))
        past = study.trace.thread_at(number)
        assert json.loads(thread_json(past)) == json.loads(thread_json(fresh)), number
        assert (past.streaming, past.questions) == (fresh.streaming, fresh.questions), number


@pytest.mark.parametrize("recording", cases("recordings/*.sse"))
def test_time_travel_to_any_event_equals_a_fresh_fold(recording, monkeypatch):
    monkeypatch.setattr(trace, "STEP", 7)  # so that short recordings have checkpoints too
    stream = recording.read_bytes().decode()
    start = thread_for(parse_run_input(recording.with_suffix(".request.json").read_bytes()))
    study = recorded(*(stream[at : at + 333] for at in range(0, len(stream), 333)), start=start)
    assert_travels_like_a_fresh_fold(study, start, stream)
    assert study.trace.as_sse() == stream


@pytest.mark.parametrize("capture", cases("recordings/*.sse"))
def test_a_capture_ends_as_booth_replay_does(capture):
    study = finish(Study(captured(capture.name, capture.read_bytes().decode())))
    assert thread_json(study.trace.outcome()) == replay(capture.read_bytes())


def test_time_travel_holds_when_checkpoints_are_thinned(monkeypatch):
    monkeypatch.setattr(trace, "STEP", 3)
    monkeypatch.setattr(trace, "MAX_CHECKPOINTS", 4)
    events = [STARTED, {"type": "STATE_SNAPSHOT", "snapshot": {"seen": []}}, opening()]
    for n in range(40):
        grow = {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/seen/-", "value": n}]}
        events += [delta(f"{n} "), grow, grow]
    stream = text(*events, closing(), FINISHED)
    assert_travels_like_a_fresh_fold(recorded(stream), thread_for(None), stream)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_rows_do_not_depend_on_where_the_network_cuts(ending):
    stream = ("\ufeff: hi\n\n" + text(STARTED, *said("订单"), FINISHED)).replace("\n", ending)
    whole = [(row.frame, row.events) for row in recorded(stream).trace.rows]
    assert len(whole) == 5
    for cut in range(1, len(stream)):
        chunks = stream[:cut], stream[cut:]
        rows = recorded(*chunks).trace.rows
        assert [(row.frame, row.events) for row in rows] == whole, cut
        for row in rows:
            start, end = (chunk * cut + offset for chunk, offset in (row.start, row.end))
            assert row.frame.data in stream[start:end]
            assert stream[start:end].count("data:") == 1


def test_unknown_events_and_fields_are_marked_and_free_json_is_not():
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "", "x": 1}}
    messages = [{"id": "z", "role": "alien"}, {"id": "a", "role": "assistant", "toolCalls": [call]}]
    rows = recorded(
        text(
            STARTED | {"region": "eu"},
            {"type": "INVENTED"},
            {"type": "STATE_SNAPSHOT", "snapshot": {"any": 1}, "metadata": {"any": 1}},
            {"type": "MESSAGES_SNAPSHOT", "messages": messages},
            {"type": "STATE_DELTA", "delta": [{"op": "remove", "path": "/absent"}]},
            FINISHED | {"outcome": {"type": "success", "mood": "good"}},
        )
    ).trace.rows
    assert [(row.mark, row.unknown) for row in rows] == [
        ("fields", ("/region",)),
        ("unknown", ()),
        ("", ()),
        ("warning", ("/messages/0/toolCalls/0/function/x",)),
        ("warning", ()),
        ("fields", ("/outcome/mood",)),
    ]
    assert rows[1].kind == "INVENTED"
    assert "absent" in rows[4].notes[0]


@pytest.mark.parametrize(
    ("bad", "why"), [(delta(42), "delta"), (delta("x", "other"), "'other' is not open")]
)
def test_a_violation_points_at_its_event(bad, why):
    stream = text(STARTED, opening(), *[delta("a")] * 100, bad, delta("b"), FINISHED)
    study = recorded(stream)
    assert (study.trace.violation, study.selected, study.pages["events"]) == (103, 103, 2)
    assert [row.mark for row in study.trace.rows[101:]] == ["", "violation", "ignored", "ignored"]
    assert why in study.trace.rows[102].notes[0]
    assert_travels_like_a_fresh_fold(study, thread_for(None), stream)


def test_half_a_last_frame_is_no_violation():
    study = finish(Study(captured("x.sse", text(STARTED, opening()) + 'data: {"type":"TE')))
    assert (study.trace.violation, study.trace.rows[-1].mark) == (0, "ignored")
    assert study.trace.outcome().ending.outcome == "truncated"


def test_a_reconnection_neither_tears_nor_repeats_an_event():
    events = STARTED, opening(), delta("a"), delta("b"), closing(), FINISHED
    frames = [f"id: {n}\n{text(event)}" for n, event in enumerate(events, 1)]
    rejoining = thread_for(None).with_run(cursor="3")
    study = recorded(*frames[:3], frames[3][:20], rejoining, rejoining, *frames[2:])
    assert [row.mark for row in study.trace.rows] == ["", "", "", "repeat", "", "", ""]
    assert study.trace.as_sse() == "".join(frames)
    assert thread_json(study.trace.outcome()) == replay("".join(frames).encode())


def test_the_simple_dialect_shows_its_own_frames_and_their_translation():
    step = {"type": "step", "toolCall": {"toolName": "find", "odd": 1}, "output": "ok"}
    stream = text({"type": "session", "sessionId": "s"}, step, {"type": "token", "text": "Hi"})
    stream += text({"type": "done"})
    for study in (recorded(stream, body=""), finish(Study(captured("x.sse", stream)))):
        rows = study.trace.rows
        assert [row.kind for row in rows] == ["session", "step", "token", "done"]
        assert (rows[1].unknown, len(rows[1].events)) == (("/toolCall/odd",), 4)
        assert thread_json(study.trace.outcome()) == thread_json(play(thread_for(None), stream))


def test_a_held_approval_is_shown_as_it_was_then():
    asking = {"type": "approval", "approvalId": "a", "toolName": "refund"}
    denied = {"type": "step", "toolCall": {"toolName": "refund"}, "output": {"denied": True}}
    found = recorded(text(asking, denied), body="").trace
    asked, ended = found.thread_at(1), found.thread_at(2)
    (name,) = ended.homes
    live = ended.with_call(name, decision="denied")
    assert [each.expires for each in trace.as_it_looked(asked, live).questions] == [0]
    assert trace.as_it_looked(asked, live).call(name).decision == ""
    assert trace.as_it_looked(ended, live).call(name).decision == "denied"
    assert trace.as_it_looked(ended, ended).call(name).decision == "expired"


def test_the_timeline_has_the_first_token_gaps_and_tool_durations():
    chunks = [STARTED], called("find", {}), [returned("ok")], [opening()], [delta("Hi")]
    timing = recorded(*(text(*each) for each in chunks), times=[0.25, 0.5, 3, 3.25, 4]).trace.timing
    assert (timing.first_event, timing.first_token) == ((1, 0.25), (7, 4))
    assert [(s.kind, s.name, s.began, s.ended, s.ran) for s in timing.spans] == [
        ("tool", "find", 0.5, 3, 2.5),
        ("gap", "", 0.5, 3, None),
        ("text", "", 3.25, 4, None),
        ("gap", "", 3.25, 4, None),
    ]
    assert timing.longest_gap.number == 5


def test_a_step_that_arrives_whole_is_timed_only_by_a_bound():
    step = {"type": "step", "toolCall": {"toolName": "find"}}
    chunks = text({"type": "session", "sessionId": "s"}), text(step)
    (span,) = recorded(*chunks, body="", times=[1, 1.25]).trace.timing.spans
    assert (span.name, span.ran, span.is_bound) == ("find", 0.25, True)


def test_a_state_change_shows_what_was_there_before():
    patch = [{"op": "replace", "path": "/a~1b/0", "value": 2}, {"op": "remove", "path": "/c"}]
    snapshot = {"type": "STATE_SNAPSHOT", "snapshot": {"a/b": [1], "c": True}}
    found = recorded(text(STARTED, snapshot, {"type": "STATE_DELTA", "delta": patch})).trace
    assert found.state_events == [2, 3]
    assert found.changes_at(3) == [("replace", "/a~1b/0", 1, 2), ("remove", "/c", True, None)]


def test_search_finds_text_however_json_spelled_it():
    escaped = f"data: {json.dumps(delta('订单'))}\n\n"
    study = recorded(text(STARTED, opening(), delta('订单 "A"')), escaped, text({"type": "NEW"}))
    for kind, query, numbers in [
        ("", "订单", [3, 4]),
        ("", '单 "a"', [3]),
        ("RUN_STARTED", "", [1]),
        ("RUN_STARTED", "订单", []),
        (MARKED, "", [5]),
    ]:
        study.filter(kind, query)
        assert finish(study).search.numbers == numbers


def test_the_recorder_keeps_within_its_bounds(monkeypatch):
    monkeypatch.setattr(tapes, "MAX_KEPT", 10_000)
    recorder = Recorder(lambda: 0, lambda: None)
    for n in range(500):
        recorder.requested(thread_for(None).with_run(id=str(n)), URL, {}, "{}")
        recorder.chunk(str(n), "x")
    assert list(recorder.tapes) == [str(n) for n in range(480, 500)]
    for _ in range(100):
        recorder.chunk("499", "x" * 1000)
        recorder.chunk("0", "forgotten")
    assert sum(len(chunk) for tape in recorder.tapes.values() for chunk in tape.chunks) < 10_000
    assert recorder.tapes["499"].is_cut
    assert "480" not in recorder.tapes


@pytest.mark.parametrize("content", ["", '{"data:": 1}', "d\0a\0t\0a\0:\0"])
def test_other_files_are_no_capture(content):
    assert captured("x.sse", content) is None
