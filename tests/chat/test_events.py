import pytest
from ag_ui.core import EventType

from booth.chat.effects import Warn
from booth.chat.items import Signal, Step, Subagent
from booth.chat.text import Text
from chat.driver import FINISHED, STARTED, Page, call, event, result, text

PLAN = {"messageId": "plan", "activityType": "plan"}
EVERY_EVENT = [
    STARTED,
    event("STEP_STARTED", stepName="work"),
    event("REASONING_START", messageId="span"),
    event("REASONING_MESSAGE_START", messageId="why", role="reasoning"),
    event("REASONING_MESSAGE_CONTENT", messageId="why", delta="hm"),
    event("REASONING_MESSAGE_END", messageId="why"),
    event("REASONING_MESSAGE_CHUNK", messageId="why", delta="m"),
    event("REASONING_END", messageId="span"),
    event("REASONING_ENCRYPTED_VALUE", subtype="message", entityId="why", encryptedValue="x"),
    *text("m", "Look", "ing", metadata={"a": 1}),
    *call("c", "find", parentMessageId="m"),
    event("TOOL_CALL_CHUNK", toolCallId="d", toolCallName="ask", parentMessageId="m", delta="[]"),
    event("SUBAGENT_STARTED", subagentRunId="s", name="helper", parentToolCallId="d"),
    event("TEXT_MESSAGE_CHUNK", messageId="n", delta="Help", subagentRunId="s"),
    event("SUBAGENT_FINISHED", subagentRunId="s", result=1),
    event("SUBAGENT_STARTED", subagentRunId="f", name="failer"),
    event("SUBAGENT_ERROR", subagentRunId="f", message="broke"),
    result("d"),
    result("c"),
    event("STATE_SNAPSHOT", snapshot={"n": 1}),
    event("STATE_DELTA", delta=[{"op": "replace", "path": "/n", "value": 2}]),
    event("ACTIVITY_SNAPSHOT", content={"done": 0}, **PLAN),
    event("ACTIVITY_DELTA", patch=[{"op": "replace", "path": "/done", "value": 1}], **PLAN),
    event("CUSTOM", name="ping", value=1),
    event("RAW", event={}),
    event("STEP_FINISHED", stepName="work"),
    FINISHED | {"usage": [{"inputTokens": 3}]},
    STARTED,
    event("MESSAGES_SNAPSHOT", messages=[]),
    event("RUN_ERROR", message="No", code="quota"),
]


def chunk(delta, **fields):
    return event("TEXT_MESSAGE_CHUNK", delta=delta, **fields)


def items(page, kind):
    return [item for item in page.thread.timeline.forward() if isinstance(item, kind)]


def test_all_31_events_build_the_thread():
    kinds = {each["type"] for each in EVERY_EVENT}
    assert len(kinds) == 31
    assert kinds <= {kind.value for kind in EventType}
    page = Page({"signals": ["ping"]}).say().hear(*EVERY_EVENT[:-3])
    _, why, looking, _, _, helped, _ = messages = page.shown["messages"]
    assert [each["id"] for each in messages][3:5] == ["d-result", "c-result"]
    assert page.said == ["Hello", "hmm", "Looking", "ok", "ok", "Help", {"done": 1}]
    assert (why["encryptedValue"], looking["metadata"]) == ("x", {"a": 1})
    assert [each["function"]["arguments"] for each in looking["toolCalls"]] == ["{}", "[]"]
    assert (helped["subagentRunId"], page.thread.state) == ("s", {"n": 2})
    assert [each.status for each in items(page, Step | Subagent)] == ["done", "done", "failed"]
    assert [each.name for each in items(page, Signal)] == ["ping"]
    assert page.thread.ending.usage == ({"inputTokens": 3},)
    page.hear(*EVERY_EVENT[-3:])
    assert page.said == ["hmm", {"done": 1}]
    assert (page.shown["outcome"], page.shown["error"]["code"]) == ("error", "quota")


def test_each_subagent_has_its_own_lane():
    page = Page().say()
    page.reply(
        chunk("a", messageId="top"),
        chunk("1", messageId="sub", subagentRunId="s"),
        event("STATE_SNAPSHOT", snapshot={}, subagentRunId="other"),
        chunk("b"),
        chunk("2", subagentRunId="s"),
        chunk("3", messageId="sub"),
        event("STATE_SNAPSHOT", snapshot={}),
        chunk("4"),
    )
    assert (page.said, page.shown["outcome"]) == (["Hello", "ab", "1234"], "success")


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([STARTED], "RUN_STARTED: a run is already going on"),
        (text("m", "a")[1:], "TEXT_MESSAGE_CONTENT: message 'm' is not open"),
        (text("m")[:1] * 2, "message 'm' is already open"),
        ([*call("c")[:1], FINISHED], "tool call 'c' is still open"),
        (call("c")[2:], "tool call 'c' is not open"),
        ([event("STEP_FINISHED", stepName="s")], "step 's' is not open"),
        ([FINISHED, event("RAW", event=1)], "RAW: it came after the run's end"),
        ([text("m")[0], text("m")[1] | {"subagentRunId": "s"}], "subagentRunId 's'"),
        ([chunk("a")], "messageId is missing"),
        ([event("TOOL_CALL_CHUNK", toolCallId="c")], "toolCallName is missing"),
        ([chunk("a", messageId="m"), chunk("b", role="user")], "role changes"),
        ([*(chunk("a", messageId=s, subagentRunId=s) for s in "st"), chunk("b")], "several"),
    ],
)
def test_an_impossible_order_is_rejected_and_keeps_what_arrived(events, cause):
    page = Page().say().hear(STARTED, *text("first", "Kept"), *events)
    assert (page.shown["outcome"], page.said[1], page.thread.run) == ("rejected", "Kept", None)
    assert cause in page.shown["error"]["message"]


def test_nothing_may_come_before_the_start_but_an_error():
    assert Page().say().hear(*text("m")).shown["outcome"] == "rejected"
    assert Page().say().hear(event("RUN_ERROR", message="No")).shown["outcome"] == "error"


def test_a_late_error_turns_a_success_into_a_failure():
    page = Page().say().hear(STARTED, FINISHED, event("RUN_ERROR", message="Late"))
    assert (page.shown["outcome"], page.shown["error"]["message"]) == ("error", "Late")


def test_a_surrogate_pair_cut_between_deltas_is_whole_and_its_half_is_never_shown():
    start, first, second, _ = text("m", "a\ud83d", "\ude80b")
    page = Page().say().hear(STARTED, start, first)
    assert page.said[1] == "a"
    assert page.hear(second).said[1] == "a🚀b"
    assert Page().say().reply(*text("m", "\ude80", "\ud83d", "a")).said[1] == "\ufffd\ufffda"


def test_text_tells_what_was_added_to_it():
    older = Text().append("a" * 100).append("b")
    assert older.append("c").append("d" * 500).after(older) == "c" + "d" * 500
    assert Text.of("other").after(older) is None


def test_a_large_raw_event_is_neither_kept_nor_logged():
    page = Page().say().hear(STARTED | {"rawEvent": "x" * 2**21}, event("RAW", event="x" * 2**21))
    assert len(repr(page.thread)) + len("".join(page.log)) < 5000


def test_a_snapshot_with_the_result_under_another_id_leaves_one_result():
    page = Page().say().hear(STARTED, *call("c"), result("c"), *text("m", "Done"))
    messages = page.shown["messages"]
    messages[2]["id"] = "renamed"
    page.hear(event("MESSAGES_SNAPSHOT", messages=messages), FINISHED)
    assert page.shown["messages"] == messages


@pytest.mark.parametrize("parents", [[{}, {}], [{"parentMessageId": each} for each in "ab"]])
def test_a_call_id_used_again_after_its_result_is_another_call(parents):
    first, second = call("0", "find", "[1]", **parents[0]), call("0", "find", "[2]", **parents[1])
    page = Page().say().reply(*first, result("0", "one"), *second, result("0", "two"))
    calls = [c for entry in page.stored().timeline.forward() for c in getattr(entry, "calls", ())]
    assert [(str(c.arguments), c.result) for c in calls] == [("[1]", "one"), ("[2]", "two")]


def test_text_for_a_message_that_a_snapshot_replaced_is_skipped():
    start, content, end = text("m", "late")
    other = {"id": "m", "role": "user", "content": [{"type": "text", "text": "parts"}]}
    page = Page().say().reply(start, event("MESSAGES_SNAPSHOT", messages=[other]), content, end)
    assert (page.shown["messages"], len(page.asked_for(Warn))) == ([other], 1)


def test_a_patch_that_does_not_fit_is_skipped_whole():
    add, bad = {"op": "add", "path": "/a", "value": 1}, {"op": "remove", "path": "/none"}
    patches = [[add | {"path": "/b"}], [add, bad], [add | {"path": "/c"}]]
    page = Page().say().reply(*(event("STATE_DELTA", delta=each) for each in patches))
    assert (page.thread.state, len(page.asked_for(Warn))) == ({"b": 1, "c": 1}, 1)


@pytest.mark.parametrize(
    ("patch", "limit"),
    [
        ([{"op": "copy", "from": "", "path": f"/{n}"} for n in range(60)], "past 16 MB"),
        ([{"op": "add", "path": "/a" * n, "value": {}} for n in range(1, 300)], "200 levels"),
    ],
)
def test_a_patch_that_blows_the_state_up_is_rejected(patch, limit):
    state = {"text": "x" * 1000}
    page = Page().say()
    page.reply(event("STATE_SNAPSHOT", snapshot=state), event("STATE_DELTA", delta=patch))
    assert (page.shown["outcome"], page.thread.state) == ("rejected", state)
    assert limit in page.shown["error"]["message"]
