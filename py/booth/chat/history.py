"""Between wire messages and the timeline: whole histories, snapshots and tool results."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, cast

from rpds import HashTrieMap

from booth.chat.items import Call, Entry, Item, Status
from booth.chat.text import Text
from booth.chat.thread import Home, Thread
from booth.chat.timeline import Timeline
from booth.wire.messages import Message
from booth.wire.tolerance import JsonObject

CANCELLED = "cancelled"  # the `error` of a tool message that only closes an open call
# Pydantic AI tells a failed call from a good one only here, in the clear.
_PYDANTIC_AI_OUTCOME = '{"pydantic_ai": {"outcome": "'
_OUTCOMES: dict[str, Status] = {"denied": "denied", "retried": "failed", "failed": "failed"}


def _family(role: str, call_id: str) -> str:
    return f"{role} {call_id}" if role in ("tool", "reasoning", "activity") else "text"


def key_for(items: Mapping[str, Item], message_id: str, role: str, call_id: str = "") -> str:
    """Its id, unless another kind of message has that: Agno names a result after its call."""
    key, family = message_id.replace("\0", "\0\0"), _family(role, call_id)
    held = items.get(key)
    if isinstance(held, Entry) and _family(held.role, held.fields.get("toolCallId", "")) == family:
        return key
    apart = f"{key}\0{family}"
    return key if held is None and apart not in items else apart


def key_of(items: Mapping[str, Item], message: Mapping[str, Any]) -> str:
    return key_for(items, message["id"], message["role"], message.get("toolCallId", ""))


def to_entry(key: str, message: Mapping[str, Any]) -> Entry:
    fields = dict(message)
    text = Text.of(fields.pop("content")) if isinstance(fields.get("content"), str) else None
    calls = tuple(map(_to_call, fields.pop("toolCalls"))) if fields.get("toolCalls") else ()
    return Entry(key, message["role"], fields, text, calls)


def _to_call(call: JsonObject) -> Call:
    fields = {name: call[name] for name in call.keys() - {"id", "type", "function"}}
    function = call["function"]
    return Call(call["id"], function["name"], Text.of(function["arguments"]), fields, "", "waiting")


def to_message(entry: Entry) -> Message:
    message = dict(entry.fields)
    if entry.text is not None:
        message["content"] = str(entry.text)
    if entry.calls:
        message["toolCalls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": str(call.arguments)},
                **call.fields,
            }
            for call in entry.calls
        ]
    return cast(Message, message)


def messages_of(thread: Thread) -> list[Message]:
    return [to_message(item) for item in thread.timeline.forward() if isinstance(item, Entry)]


def with_result(call: Call, result: Entry) -> Call:
    if result.is_answer:
        return call
    fields, status = result.fields, call.status
    sealed = fields.get("encryptedValue", "")
    if call.decision in ("denied", "expired") or fields.get("metadata", {}).get("denied") is True:
        status = "denied"
    elif sealed.startswith(_PYDANTIC_AI_OUTCOME):
        status = _OUTCOMES.get(sealed.removeprefix(_PYDANTIC_AI_OUTCOME).partition('"')[0], "done")
    elif call.decision == "dismissed" or fields.get("error") == CANCELLED:
        status = "cancelled"
    else:
        status = "failed" if fields.get("error") else "done"
    content = fields["content"] if result.text is None else str(result.text)
    linked = call._replace(status=status, result=content, error=fields.get("error", ""))
    return call if linked == call else linked


def add_result(thread: Thread, result: Entry, at: float = 0) -> Thread:
    """Puts a tool message behind its call's message and the results that are already there."""
    call_id, timeline = result.fields["toolCallId"], thread.timeline
    call = thread.call(call_id)
    if not call:
        return thread.put(result)
    home = thread.homes[call_id].key
    after = thread.results_end.get(home, home)
    results_end = thread.results_end
    if result.key not in timeline.items:
        for item in timeline.forward(after):
            if isinstance(item, Entry) and item.role not in ("tool", "activity"):
                break
            after = item.key
        results_end = results_end.insert(home, result.key)
    return thread._replace(
        timeline=timeline.put(result, after),
        unanswered=thread.unanswered.discard(call_id),
        results_end=results_end,
    ).put_call(with_result(call, result)._replace(ended=at))


def rebuild(thread: Thread, items: Sequence[Item]) -> Thread:
    """A thread of these items, with each result behind its call and every index made anew."""
    entries: dict[str, Entry] = {}  # those with calls
    homes: dict[str, Home] = {}
    results: dict[str, list[Entry]] = {}
    unanswered: dict[str, int] = {}
    placed: list[Item] = []
    turn = behind = ""
    for item in items:
        if isinstance(item, Entry) and item.role == "tool":
            if home := homes.get(call_id := item.fields["toolCallId"]):
                entries[home.key] = _relink(entries[home.key], home.position, item)
                unanswered.pop(call_id, None)
                if home.key != behind:
                    results.setdefault(home.key, []).append(item)
                    continue
        elif isinstance(item, Entry) and item.role != "activity":
            behind = ""
            if item.role == "user":
                turn = item.key
            if item.calls:
                behind, entries[item.key] = item.key, _in_turn(item, turn)
                for position, call in enumerate(item.calls):
                    homes[call.id], unanswered[call.id] = Home(item.key, position), len(homes)
        placed.append(item)
    return thread._replace(
        timeline=Timeline.of(_with_late_results(placed, entries, results) if entries else placed),
        homes=HashTrieMap(homes),
        unanswered=HashTrieMap(unanswered),
        results_end=HashTrieMap(),
        turn=turn,
    )


def _in_turn(entry: Entry, turn: str) -> Entry:
    if all(call.turn == turn for call in entry.calls):
        return entry
    return entry._replace(calls=tuple(call._replace(turn=turn) for call in entry.calls))


def _relink(entry: Entry, position: int, result: Entry) -> Entry:
    calls = list(entry.calls)
    calls[position] = with_result(calls[position], result)
    return entry if calls[position] is entry.calls[position] else entry._replace(calls=tuple(calls))


def _with_late_results(
    placed: list[Item], entries: dict[str, Entry], results: dict[str, list[Entry]]
) -> list[Item]:
    ordered: list[Item] = []
    late: list[Entry] = []
    for item in placed:
        if isinstance(item, Entry) and item.role not in ("tool", "activity"):
            ordered += late
            late = results.get(item.key, [])
        ordered.append(entries.get(item.key, item))
    return ordered + list(late)


def merge(
    thread: Thread, messages: Iterable[Message], keep: Container[str] | None = None
) -> Thread:
    """Listed messages replace held ones where they stand, and new ones are appended.

    Of the held ones that are not listed, those stay whose key is in `keep`; all, if it is None.
    """
    items: dict[str, Item] = {item.key: item for item in thread.timeline.forward()}
    listed = set()
    for message in messages:
        key = key_of(items, message)
        held = items.get(key)
        if not isinstance(held, Entry):
            items[key] = _with_known_calls(thread, to_entry(key, message), ())
        elif to_message(held) != message:
            fresh = _with_known_calls(thread, to_entry(key, message), held.calls)
            items[key] = fresh._replace(streaming=held.streaming, is_answer=held.is_answer)
        listed.add(key)
    return rebuild(
        thread,
        [
            item
            for key, item in items.items()
            if key in listed or keep is None or key in keep or not isinstance(item, Entry)
        ],
    )


def _with_known_calls(thread: Thread, entry: Entry, own: Iterable[Call]) -> Entry:
    """A snapshot knows nothing of a call's timing, or of what the person decided."""
    if not entry.calls:
        return entry
    by_id = {call.id: call for call in own}  # a later call may have taken the id again

    def known(call: Call) -> Call:
        held = by_id.get(call.id) or thread.call(call.id)
        if not held:
            return call
        return held._replace(name=call.name, arguments=call.arguments, fields=call.fields)

    return entry._replace(calls=tuple(map(known, entry.calls)))


def add_user_message(thread: Thread, message: Message) -> Thread:
    entry = to_entry(key_of(thread.timeline.items, message), message)
    states = thread.states.insert(entry.key, thread.state)
    return thread.put(entry)._replace(turn=entry.key, states=states, rounds=0)
