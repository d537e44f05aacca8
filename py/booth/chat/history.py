"""Between wire messages and the timeline: whole histories, snapshots and tool results."""

from collections import deque
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import Any, cast

from rpds import HashTrieMap

from booth.chat.backends import pydantic_ai
from booth.chat.items import Call, Entry, Item, Status
from booth.chat.text import Text
from booth.chat.thread import Home, Thread
from booth.chat.timeline import Timeline
from booth.wire.messages import Message
from booth.wire.tolerance import JsonObject

CANCELLED = "cancelled"  # the `error` of a tool message that only closes an open call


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
    is_refused = call.decision in ("denied", "expired", "dismissed")
    is_closed = call.result is not None or fields.get("error") == CANCELLED
    if status == "unknown" and (is_refused or is_closed):
        pass  # such a message only closes the call, and does not say whether it had run before
    elif call.decision in ("denied", "expired") or fields.get("metadata", {}).get("denied") is True:
        status = "denied"
    elif reported := pydantic_ai.status_in(fields.get("encryptedValue", "")):
        status = reported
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


def answer_call(
    thread: Thread,
    call_id: str,
    content: str,
    error: str = "",
    at: float = 0,
    is_answer: bool = False,
) -> Thread:
    """Adds a tool message that the page wrote."""
    name = f"{call_id}-answer-{len(thread.timeline.items)}"
    message = {"id": name, "role": "tool", "toolCallId": call_id, "content": content}
    if error:
        message["error"] = error
    entry = to_entry(key_of(thread.timeline.items, message), message)
    return add_result(thread, entry._replace(is_answer=is_answer), at)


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


def without_calls(thread: Thread, call_ids: Container[str]) -> Thread:
    """For calls with no result. A message that held nothing else goes too."""
    if not call_ids:
        return thread
    items: list[Item] = []
    for item in thread.timeline.forward():
        if isinstance(item, Entry) and any(call.id in call_ids for call in item.calls):
            item = item._replace(calls=tuple(c for c in item.calls if c.id not in call_ids))
            if not item.calls and not (item.text and item.text.size):
                continue
        items.append(item)
    return rebuild(thread, items)


def without_results(thread: Thread, call_ids: Collection[str]) -> Thread:
    """Makes these calls wait again."""
    if not call_ids:
        return thread
    for call in filter(None, map(thread.call, call_ids)):
        status: Status = "unknown" if call.status == "unknown" else "waiting"
        thread = thread.put_call(call._replace(status=status, result=None, error="", ended=0))
    later = thread.timeline.forward(thread.turn) if thread.turn else thread.timeline.forward()
    gone = {i.key for i in later if isinstance(i, Entry) and i.fields.get("toolCallId") in call_ids}
    return rebuild(thread, [item for item in thread.timeline.forward() if item.key not in gone])


def merge(
    thread: Thread, messages: Iterable[Message], keep: Container[str] | None = None
) -> Thread:
    """Listed messages replace held ones where they stand. A new one goes before the first held
    one that follows it in the list, or else at the end.

    Of the held ones that are not listed, those stay whose key is in `keep`; all, if it is None.
    """
    items: dict[str, Item] = {item.key: item for item in thread.timeline.forward()}
    order = list(items)
    listed: dict[str, None] = {}
    for given in messages:
        message = _still_closing(thread, given)
        key = key_of(items, message)
        held = items.get(key)
        if not isinstance(held, Entry):
            items[key] = _with_known_calls(thread, to_entry(key, message), ())
        elif to_message(held) != message:
            fresh = _with_known_calls(thread, to_entry(key, message), held.calls)
            items[key] = fresh._replace(streaming=held.streaming, is_answer=held.is_answer)
        listed[key] = None
    dropped = {
        key
        for key in order
        if keep is not None and key not in listed and key not in keep
        if isinstance(items[key], Entry)
    }
    if thread.format_1:
        return rebuild(thread, [item for key, item in items.items() if key not in dropped])
    keys, renamed = _placed(order, listed, dropped, items)
    thread = thread._replace(
        forks=_rekeyed(thread.forks, renamed), states=_rekeyed(thread.states, renamed)
    )
    return rebuild(thread, [items[key] for key in keys])


def _still_closing(thread: Thread, message: Message) -> Message:
    """Servers echo the message that closed a call without its `error`, as if it were a result."""
    if message["role"] != "tool" or thread.format_1:
        return message
    call = thread.call(message["toolCallId"])
    is_echo = call and call.error == CANCELLED and call.result == message["content"]
    return {**message, "error": CANCELLED} if is_echo else message


def _placed(
    order: list[str], listed: Collection[str], dropped: set[str], items: Mapping[str, Item]
) -> tuple[list[str], dict[str, str]]:
    """The merged order, and the new key of each message that was only given another id. Such a
    message takes its old place, so that steps and endings stay in their turn.
    """
    held = set(order)
    before: dict[str, deque[str]] = {}
    new: deque[str] = deque()
    for key in listed:
        if key not in held:
            new.append(key)
        elif new:
            before[key], new = new, deque()
    waiting: dict[str, deque[str]] = {}  # for each held item, the new ones that may stand there
    following = new
    for key in reversed(order):
        if key not in dropped and key in listed:
            following = before.get(key) or deque()
        waiting[key] = following
    keys: list[str] = []
    renamed: dict[str, str] = {}
    for key in order:
        if key not in dropped:
            keys += [*before.get(key, ()), key]
        elif waiting[key] and _gist(items[waiting[key][0]]) == _gist(items[key]):
            renamed[key] = waiting[key].popleft()
            keys.append(renamed[key])
    return [*keys, *new], renamed


def _gist(item: Item) -> tuple[str, str] | None:
    return (item.role, str(item.text or "")) if isinstance(item, Entry) else None


def _rekeyed[T](by_key: HashTrieMap[str, T], renamed: Mapping[str, str]) -> HashTrieMap[str, T]:
    for old, new in renamed.items():
        if old in by_key:
            by_key = by_key.insert(new, by_key[old]).remove(old)
    return by_key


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
