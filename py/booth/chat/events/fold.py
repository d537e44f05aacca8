"""Folds AG-UI events into a thread: one handler for each, in a table."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from booth.chat import problems, run_states
from booth.chat.backends.registry import TELLING_EVENTS, identify
from booth.chat.events import on_messages, on_run, on_work
from booth.chat.events.chunks import expand
from booth.chat.events.ordering import Skipped, Violation
from booth.chat.thread import Thread
from booth.wire.events import Event
from booth.wire.messages import PROTOCOL_VERSION

# `*_CHUNK` and `THINKING_*` events are spelled out into these; STATE_DELTA comes in batches.
HANDLERS: dict[str, Callable[[Thread, Any], Thread]] = {
    "RUN_STARTED": on_run.on_started,
    "RUN_FINISHED": on_run.on_finished,
    "RUN_ERROR": on_run.on_error,
    "CUSTOM": on_run.on_custom,
    "RAW": lambda thread, _: thread,
    "TEXT_MESSAGE_START": on_messages.on_start,
    "TEXT_MESSAGE_CONTENT": on_messages.on_content,
    "TEXT_MESSAGE_END": on_messages.on_end,
    "REASONING_START": on_messages.on_span_start,
    "REASONING_END": on_messages.on_span_end,
    "REASONING_MESSAGE_START": on_messages.on_start,
    "REASONING_MESSAGE_CONTENT": on_messages.on_content,
    "REASONING_MESSAGE_END": on_messages.on_end,
    "REASONING_ENCRYPTED_VALUE": on_messages.on_encrypted_value,
    "ACTIVITY_SNAPSHOT": on_messages.on_activity_snapshot,
    "ACTIVITY_DELTA": on_messages.on_activity_delta,
    "STATE_SNAPSHOT": on_messages.on_state_snapshot,
    "MESSAGES_SNAPSHOT": on_messages.on_messages_snapshot,
    "TOOL_CALL_START": on_work.on_call_start,
    "TOOL_CALL_ARGS": on_work.on_call_args,
    "TOOL_CALL_END": on_work.on_call_end,
    "TOOL_CALL_RESULT": on_work.on_call_result,
    "STEP_STARTED": on_work.on_step_started,
    "STEP_FINISHED": on_work.on_step_finished,
    "SUBAGENT_STARTED": on_work.on_subagent_started,
    "SUBAGENT_FINISHED": on_work.on_subagent_finished,
    "SUBAGENT_ERROR": on_work.on_subagent_error,
}


def fold(thread: Thread, events: Iterable[Event], warnings: list[str]) -> Thread:
    """A violation ends the run as rejected, and keeps all that came before it."""
    for kind, neighbours in groupby(events, key=lambda event: event["type"]):
        try:
            deltas: list[Any] = []
            for event in neighbours:
                _check_phase(thread, event, warnings)
                if kind in TELLING_EVENTS:
                    thread = identify(thread, event)
                thread, spelled = expand(thread, event)
                if kind == "STATE_DELTA":
                    deltas.append(spelled.pop())
                for each in spelled:
                    try:
                        thread = HANDLERS[each["type"]](thread, each)
                    except Skipped as reason:
                        warnings.append(f"{kind} skipped: {reason}")
            if deltas:
                thread = on_messages.on_state_deltas(thread, deltas, warnings)
        except Violation as error:
            return reject(error.kept or thread, f"{kind}: {error}")
    return thread


def reject(thread: Thread, detail: str) -> Thread:
    """What follows the agent's own error cannot hide it."""
    if not (thread.ending and thread.ending.outcome == "error"):
        thread = on_run.conclude(thread, "rejected", problems.violation(detail))
    return thread._replace(run=None)


def _check_phase(thread: Thread, event: Event, warnings: list[str]) -> None:
    kind = event["type"]
    if kind == "THINKING_START":
        warnings.append("THINKING_* events are from before AG-UI 1.0; read as REASONING_*")
    if isinstance(phase := run_states.after(thread.active.phase, kind), run_states.Illegal):
        raise Violation(phase.reason)
    if event["type"] == "RUN_STARTED":
        if (version := event.get("protocolVersion")) and not _is_familiar(version):
            warnings.append(f"the agent speaks AG-UI {version!r}, and Booth {PROTOCOL_VERSION}")
    elif kind == "RUN_ERROR" and thread.ending and thread.ending.outcome == "error":
        raise Violation("the run has already failed")


def _is_familiar(version: str) -> bool:
    numbers = version.split(".")[:2]
    if len(numbers) < 2 or not all(n.isdecimal() and len(n) < 9 for n in numbers):
        return False
    return [*map(int, numbers)] <= [*map(int, PROTOCOL_VERSION.split("."))]
