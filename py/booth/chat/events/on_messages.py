"""Handlers for text, reasoning, activities, state and snapshots."""

from collections.abc import Mapping, Sequence
from typing import Any

from rpds import HashTrieMap

from booth.chat import history
from booth.chat.backends.registry import backend_of
from booth.chat.events import ordering
from booth.chat.events.ordering import Skipped, Violation, owner_of
from booth.chat.items import Entry
from booth.chat.patch import Patcher, PatchFailed, PatchTooLarge
from booth.chat.text import Text
from booth.chat.thread import Fork, Thread
from booth.wire import events
from booth.wire.tolerance import JsonObject


def tagged(fields: JsonObject, event: Mapping[str, Any]) -> JsonObject:
    """The fields of a message that this event opens."""
    if owner := owner_of(event):
        fields["subagentRunId"] = owner
    return with_metadata(fields, event)


def with_metadata(fields: JsonObject, event: Mapping[str, Any]) -> JsonObject:
    if (metadata := event.get("metadata")) is None:
        return fields
    return {**fields, "metadata": {**fields.get("metadata", {}), **metadata}}


def _kind(event: Mapping[str, Any]) -> str:
    return "message" if event["type"].startswith("TEXT") else "reasoning message"


def _entry(thread: Thread, key: str, event: Mapping[str, Any]) -> Entry:
    """The message as held, or a new one: a snapshot may have dropped it while it was open."""
    if entry := thread.timeline.entry(key):
        return entry
    role = "reasoning"
    if _kind(event) == "message":  # only a start's role was validated
        role = (event["type"] == "TEXT_MESSAGE_START" and event.get("role")) or "assistant"
    fields = {"id": event["messageId"], "role": role}
    if isinstance(name := event.get("name"), str):
        fields["name"] = name
    return Entry(key, role, tagged(fields, event), Text(), streaming=True)


def on_start(thread: Thread, event: events.TextStart | events.ReasoningMessageStart) -> Thread:
    kind, name = _kind(event), event["messageId"]
    key = history.key_for(thread.timeline.items, name, "text" if kind == "message" else "reasoning")
    entry = _entry(thread, key, event)
    if "content" in entry.fields:
        raise Violation(f"message {name!r} holds parts, so no text can be added to it")
    thread = ordering.begin(thread, kind, name, key, owner_of(event) or entry.owner)
    if entry.role == "user" and key not in thread.timeline.items:
        thread = thread._replace(turn=key)
    fields = with_metadata(entry.fields, event)
    return thread.put(entry._replace(fields=fields, text=entry.text or Text(), streaming=True))


def on_content(thread: Thread, event: events.MessageContent) -> Thread:
    key = ordering.continued(thread, _kind(event), event["messageId"], event).key
    entry = _entry(thread, key, event)
    if "content" in entry.fields or entry.role == "tool":
        raise Skipped(f"a snapshot put something else in the place of {event['messageId']!r}")
    text = (entry.text or Text()).append(event["delta"])
    return thread.put(entry._replace(fields=with_metadata(entry.fields, event), text=text))


def on_end(thread: Thread, event: events.MessageEnd) -> Thread:
    thread, opened = ordering.end(thread, _kind(event), event["messageId"], event)
    if not (entry := thread.timeline.entry(opened.key)):
        return thread
    if entry.text and entry.text.size and entry.role != "reasoning":
        thread = thread.with_run(replied=True)
    return thread.put(entry._replace(fields=with_metadata(entry.fields, event), streaming=False))


def on_span_start(thread: Thread, event: events.ReasoningSpan) -> Thread:
    return ordering.begin(thread, "reasoning span", event["messageId"], "", owner_of(event))


def on_span_end(thread: Thread, event: events.ReasoningSpan) -> Thread:
    return ordering.end(thread, "reasoning span", event["messageId"], event)[0]


def on_encrypted_value(thread: Thread, event: events.EncryptedValue) -> Thread:
    name, timeline = event["entityId"], thread.timeline
    sealed = {"encryptedValue": event["encryptedValue"]}
    if kind := event.get("encryptedValueType"):
        sealed["encryptedValueType"] = kind
    if event["subtype"] == "tool-call":
        if call := thread.call(name):
            return thread.with_call(name, fields=call.fields | sealed)
    elif entry := (
        timeline.entry(history.key_for(timeline.items, name, "reasoning")) or timeline.entry(name)
    ):
        sealed_entry = entry._replace(fields=entry.fields | sealed)
        if entry.role == "tool" and (call := thread.call(entry.fields["toolCallId"])):
            return history.add_result(thread, sealed_entry, call.ended)
        if entry.role != "activity":
            return thread.put(sealed_entry)
    raise Skipped(f"there is no {event['subtype']} {name!r}")


def on_activity_snapshot(thread: Thread, event: events.ActivitySnapshot) -> Thread:
    key = history.key_for(thread.timeline.items, event["messageId"], "activity")
    held = thread.timeline.entry(key)
    if held and event.get("replace") is False:
        return thread.put(held._replace(fields=with_metadata(held.fields, event)))
    fields: JsonObject = {"id": event["messageId"], "role": "activity"}
    fields |= {"activityType": event["activityType"], "content": event["content"]}
    if held and "metadata" in held.fields:
        fields["metadata"] = held.fields["metadata"]
    return thread.put(Entry(key, "activity", tagged(fields, event))).with_run(replied=True)


def on_activity_delta(thread: Thread, event: events.ActivityDelta) -> Thread:
    name = event["messageId"]
    held = thread.timeline.entry(history.key_for(thread.timeline.items, name, "activity"))
    if not held:
        raise Skipped(f"there is no activity {name!r}")
    patcher = Patcher(held.fields["content"], thread.weight)
    try:
        patcher.apply(event["patch"])
    except PatchFailed as error:
        raise Skipped(str(error)) from None
    except PatchTooLarge as error:
        raise Violation(f"patch: {error}") from None
    if not isinstance(patcher.document, dict):
        raise Skipped("an activity's content must stay an object")
    fields = held.fields | {"activityType": event["activityType"], "content": patcher.document}
    thread = thread._replace(weight=patcher.weight)
    return thread.put(held._replace(fields=with_metadata(fields, event)))


def on_state_snapshot(thread: Thread, event: events.StateSnapshot) -> Thread:
    return thread._replace(state=event["snapshot"])


def on_state_deltas(
    thread: Thread, deltas: Sequence[events.StateDelta], warnings: list[str]
) -> Thread:
    """Neighbours come together, so that each container is copied once for them all."""
    patcher = Patcher(thread.state, thread.weight)
    for event in deltas:
        try:
            patcher.apply(event["delta"])
        except PatchFailed as error:
            warnings.append(f"STATE_DELTA skipped: {error}")
        except PatchTooLarge as error:
            kept = thread._replace(state=patcher.document, weight=patcher.weight)
            raise Violation(f"delta: {error}", kept) from None
    return thread._replace(state=patcher.document, weight=patcher.weight)


def on_messages_snapshot(thread: Thread, event: events.MessagesSnapshot) -> Thread:
    roles = {message["role"] for message in event["messages"]}
    rules = (event.get("metadata") or {}).get("@ag-ui/client")
    owned = rules.get("authoritativeActivityTypes", False) if isinstance(rules, dict) else False

    def survives(entry: Entry) -> bool:
        if entry.role == "activity" and (owned is None or isinstance(owned, list)):
            return owned is not None and entry.fields["activityType"] not in owned
        return entry.role in ("activity", "reasoning") and entry.role not in roles

    held = thread.timeline.items
    keep = {key for key, item in held.items() if isinstance(item, Entry) and survives(item)}
    has_forgotten = (
        "user" not in roles and thread.active.revived and backend_of(thread).keeps_threads
    )
    if has_forgotten and not thread.format_1:  # it was given answers, but has lost the thread
        thread, keep = thread._replace(diverged=True), set(held)
    merged = _with_forks_in_reach(history.merge(thread, event["messages"], keep))
    answers = (item for item in merged.timeline.backward() if isinstance(item, Entry))
    last = next(answers, None)
    news = last is not None and last.role != "user" and held.get(last.key) is not last
    return merged.with_run(replied=True) if news else merged


def _with_forks_in_reach(thread: Thread) -> Thread:
    """A server that renames a user message must not take its other versions away."""
    lost = sorted(key for key in thread.forks if key not in thread.timeline.items)
    if not lost or not thread.turn:
        return thread
    forks = dict(thread.forks)
    here = forks.get(thread.turn, Fork())
    moved = [branch for key in lost for side in forks.pop(key) for branch in side]
    forks[thread.turn] = here._replace(earlier=(*moved, *here.earlier))
    return thread._replace(forks=HashTrieMap(forks))
