import codecs
import json
import random

import pytest

from booth.chat.actions import Closed, Received
from booth.chat.effects import Warn
from booth.chat.items import Ending
from booth.chat.patch import Patcher, PatchFailed
from booth.chat.reducer import update
from booth.chat.replay import receive, replay, thread_for
from booth.chat.request import run_input, thread_json
from booth.wire.decode import AG_UI
from booth.wire.messages import parse_run_input
from booth.wire.stream import EventReader
from support.shared import assert_as_recorded, beside, cases


def fold_pieces(request, pieces):
    thread, reader = thread_for(request), EventReader()
    decoder = codecs.getincrementaldecoder("utf-8")()
    for piece in pieces:
        thread = receive(thread, reader.feed(decoder.decode(piece)))
    thread = update(receive(thread, reader.close()), Closed(request["runId"], "ended")).thread
    return json.loads(thread_json(thread))


@pytest.mark.parametrize("recording", cases("recordings/*.sse"))
def test_a_recording_gives_the_expected_thread_however_it_is_cut(recording):
    stream, request = recording.read_bytes(), json.dumps(beside(recording, "request"))
    whole = json.loads(replay(stream, request.encode()))
    assert_as_recorded(whole, recording)
    start = parse_run_input(request)
    assert fold_pieces(start, [stream[at : at + 1] for at in range(len(stream))]) == whole
    for cut in random.Random(recording.name).sample(range(len(stream)), 20):
        assert fold_pieces(start, [stream[:cut], stream[cut:]]) == whole, cut


def is_subset(wanted, actual):
    if isinstance(wanted, dict):
        return all(key in actual and is_subset(value, actual[key]) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(wanted) == len(actual) and all(map(is_subset, wanted, actual, strict=False))
    return wanted == actual


@pytest.mark.parametrize("path", cases("suites/ag-ui/*.json"))
def test_the_client_conformance_suite(path):
    case = json.loads(path.read_bytes())
    expect = case["expect"]
    given = {"threadId": "t", "runId": "r", "messages": [], **case.get("input", {})}
    start = thread_for(parse_run_input(json.dumps(given)))
    decoded = AG_UI.decode(map(json.dumps, case["stream"]))
    thread, effects = update(start, Received("r", 0, decoded.events))
    ending = Closed("r", "malformed", decoded.fault) if decoded.fault else Closed("r", "ended")
    thread = update(thread, ending).thread
    result = json.loads(thread_json(thread))
    assert (result["outcome"] == "rejected") == (expect["outcome"] == "failed"), result["error"]
    assert result["outcome"] != "truncated"
    if said := expect.get("runError"):
        failures = [i.problem for i in thread.timeline.forward() if isinstance(i, Ending)]
        assert any(problem and (said is True or said in problem.said) for problem in failures)
    result["request"], result["messageCount"] = run_input(start), len(result["messages"])
    for key in {"messages", "state", "request", "messageCount"} & expect.keys():
        assert is_subset(expect[key], result[key]), key
    warnings = decoded.warnings + [effect for effect in effects if isinstance(effect, Warn)]
    if expect.get("warnings"):
        assert warnings
    if expect.get("noWarnings"):
        assert not warnings


@pytest.mark.parametrize("path", cases("suites/json-patch/*.json"))
def test_the_json_patch_suite(path):
    for case in json.loads(path.read_bytes()):
        if case.get("disabled"):
            continue
        before = json.dumps(case["doc"])
        decoded = AG_UI.decode([json.dumps({"type": "STATE_DELTA", "delta": case["patch"]})])
        patcher = Patcher(case["doc"])
        try:
            for event in decoded.events:
                patcher.apply(event["delta"])
            failed = bool(decoded.fault or decoded.warnings)
        except PatchFailed:
            failed = True
        assert failed == ("error" in case), case
        assert patcher.document == case.get("expected", case["doc"]), case
        assert json.dumps(case["doc"]) == before, case
