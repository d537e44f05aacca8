import json

import pytest
from ag_ui.core import EventType

from booth.wire.decode import AG_UI, MAX_NESTING
from booth.wire.errors import read_error_body
from booth.wire.jsontext import dump_json
from booth.wire.messages import parse_run_input
from booth.wire.stream import condense
from chat.driver import FINISHED, STARTED, event


def decode(*events):
    return AG_UI.decode(map(json.dumps, events))


def user_content(*parts):
    message = {"id": "u", "role": "user", "content": list(parts)}
    decoded = decode(event("MESSAGES_SNAPSHOT", messages=[message]))
    return decoded.events[0]["messages"][0]["content"], decoded.warnings


def test_every_event_of_the_official_package_is_known():
    assert not [kind for kind in EventType if decode(event(kind.value)).warnings]


def test_an_unknown_event_is_skipped_and_an_unknown_field_is_kept():
    decoded = decode(event("NEW", a=1), STARTED | {"extra": 1})
    assert (decoded.events, decoded.warnings) == ([STARTED | {"extra": 1}], ["unknown event NEW"])


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (event("TEXT_MESSAGE_CONTENT", messageId="m"), "TEXT_MESSAGE_CONTENT.delta"),
        (event("TEXT_MESSAGE_CONTENT", messageId="m", delta=1), "TEXT_MESSAGE_CONTENT.delta"),
        (event("TEXT_MESSAGE_END", messageId=None), "TEXT_MESSAGE_END.messageId"),
        (STARTED | {"timestamp": "1"}, "RUN_STARTED.timestamp"),
        (FINISHED | {"outcome": {"type": "interrupt", "interrupts": []}}, "interrupts"),
        (event("STATE_DELTA", delta=[{"op": "add", "path": "/a"}]), "value"),
        (event(7), "type"),
        ({}, "type"),
        ([], "object"),
    ],
)
def test_a_malformed_event_is_named_and_ends_the_decoding(bad, named):
    decoded = decode(STARTED, bad, FINISHED)
    assert decoded.events == [STARTED]
    assert named in decoded.fault


def test_null_for_an_optional_field_and_a_fractional_timestamp_are_accepted():
    message = {"id": "a", "role": "assistant", "content": None, "name": None}
    decoded = decode(event("MESSAGES_SNAPSHOT", messages=[message], timestamp=1.5, metadata=None))
    assert decoded.events[0]["messages"] == [{"id": "a", "role": "assistant"}]


def test_an_unknown_outcome_or_part_is_left_out_with_a_warning():
    decoded = decode(FINISHED | {"outcome": {"type": "later"}})
    assert (decoded.events[0]["outcome"], len(decoded.warnings)) == (None, 1)
    words, far = {"type": "text", "text": "a"}, {"type": "image", "source": {"type": "beam"}}
    content, warnings = user_content({"type": "smell"}, far, words)
    assert (content, len(warnings)) == ([words], 2)


def test_an_old_binary_part_becomes_media():
    part = {"type": "binary", "mimeType": "image/png", "data": "AA==", "filename": "a.png"}
    source = {"type": "data", "value": "AA==", "mimeType": "image/png"}
    expected = {"type": "image", "source": source, "metadata": {"filename": "a.png"}}
    assert user_content(part) == ([expected], [])


def test_nesting_is_taken_up_to_the_limit_and_refused_past_it():
    def nested(depth):
        return AG_UI.decode([f'{{"type":"RAW","event":{"[" * depth}1{"]" * depth}}}'])

    assert nested(MAX_NESTING - 1).events
    assert "limit of 200 levels" in nested(MAX_NESTING).fault
    assert "limit of 200 levels" in nested(100_000).fault


def test_condensing_joins_only_what_differs_in_its_delta():
    def delta(words, message_id="m", **more):
        return event("TEXT_MESSAGE_CONTENT", messageId=message_id, delta=words, **more)

    events = [delta("a", rawEvent=1), event("RAW", event=2), delta("b", timestamp=3)]
    apart = [delta("c", "n"), delta("d", "n", metadata={"k": 1}), FINISHED, delta("e", "n")]
    first = event("RAW", event=None, source=None)
    assert condense(decode(first, *events, *apart).events) == [first, delta("ab"), *apart]


def test_nan_is_written_as_null():
    assert dump_json({"a": [float("nan"), "订"]}) == '{"a":[null,"订"]}'


def test_a_bad_request_names_its_field():
    with pytest.raises(ValueError, match=r"messages\.0\.user\.content"):
        parse_run_input('{"threadId":"t","runId":"r","messages":[{"id":"u","role":"user"}]}')


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"statusCode":400,"message":["too long","empty"]}', "too long; empty"),
        ('{"detail":"Not authenticated"}', "Not authenticated"),
        ('{"error":{"message":"No quota"}}', "No quota"),
        (" <html>Bad gateway</html>", ""),
        ("upstream down\n", "upstream down"),
    ],
)
def test_a_refusal_is_read_in_its_own_words(body, message):
    assert read_error_body(400, body)["message"] == message


def test_the_first_raw_event_keeps_only_what_names_its_framework():
    started = {"type": "RUN_STARTED", "threadId": "t", "runId": "r"}
    raw = {"type": "RAW", "source": "agno", "event": {"event": "RunStarted", "data": "large"}}
    assert condense([started, raw, raw.copy()]) == [
        started,
        raw | {"event": {"event": "RunStarted"}},
    ]
