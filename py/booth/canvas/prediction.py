"""`PredictState` says which tool call's arguments are about to become which key of the state."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import from_json

from booth.canvas.document import Document, document_in, read, text_in
from booth.chat.items import UNDER_WAY, Call, Entry, Signal
from booth.chat.thread import Thread


class Rule(NamedTuple):
    key: str
    tool: str
    argument: str  # empty for all of the arguments


def rules_in(signals: Iterable[Signal]) -> list[Rule]:
    given = [each for signal in signals if isinstance(signal.value, list) for each in signal.value]
    fields = [
        (each.get("state_key"), each.get("tool"), each.get("tool_argument") or "")
        for each in given
        if isinstance(each, dict)
    ]
    valid = (Rule._make(each) for each in fields if all(isinstance(name, str) for name in each))
    return [*dict.fromkeys(valid)]


def predicted(thread: Thread, rules: Sequence[Rule]) -> dict[str, Document]:
    """What is being written, or waits for approval, by its key. It is never put into the state."""
    if not rules or not (thread.busy or thread.questions):
        return {}
    calls = _latest_calls(thread)
    return {
        key: document
        for key, tool, argument in rules
        if tool in calls and _is_pending(thread, calls[tool], key)
        if (document := _written(calls[tool], argument, document_in(thread.state, key)))
    }


def _latest_calls(thread: Thread) -> dict[str, Call]:
    calls: dict[str, Call] = {}
    for item in thread.timeline.backward():
        if item.key == thread.turn:
            break
        if isinstance(item, Entry):
            calls = {call.name: call for call in item.calls} | calls
    return calls


def _is_pending(thread: Thread, call: Call, key: str) -> bool:
    """Some servers send the state well after the result, and the old text must not flash."""
    if call.status == "done":
        return text_in(thread.state, key) == text_in(thread.states.get(thread.turn), key)
    return call.status in UNDER_WAY


def _written(call: Call, argument: str, held: Document | None) -> Document | None:
    try:
        arguments = from_json(str(call.arguments), allow_partial="trailing-strings")
    except ValueError:
        return None
    value = arguments.get(argument) if argument and isinstance(arguments, dict) else arguments
    return held._replace(text=value) if held and isinstance(value, str) else read(value)
