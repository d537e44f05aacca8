"""Handlers for how a run starts and ends, and for the questions that it leaves open."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import reduce
from typing import Any

from pydantic_core import from_json
from rpds import HashTrieMap, HashTrieSet

from booth.chat import history, problems
from booth.chat.events.ordering import Violation, is_epoch_ms, owner_of
from booth.chat.items import UNDER_WAY, Ending, Entry, Outcome, Signal, Step, Subagent
from booth.chat.problems import Problem
from booth.chat.thread import Channel, Question, Thread
from booth.wire import events
from booth.wire.gateway import STOPPED_CODE
from booth.wire.jsontext import dump_json
from booth.wire.simple import APPROVAL_SECONDS
from booth.wire.translate import HELD_APPROVAL

LANGGRAPH_REASON = "langgraph:interrupt"
_OLD_INTERRUPT_ID = re.compile(r"id='(\w+)'\)$")


def on_started(thread: Thread, event: events.RunStarted) -> Thread:
    stamp: Any = event.get("timestamp")
    skew = thread.active.heard - stamp / 1000 if is_epoch_ms(stamp) else 0
    thread = thread.with_run(phase="started", subagents=HashTrieSet(), replied=False, skew=skew)
    if echoed := event.get("input"):
        held = thread.timeline.items
        if unseen := [m for m in echoed["messages"] if history.key_of(held, m) not in held]:
            thread = history.merge(thread, unseen)
    thread = thread._replace(undelivered={}, unconfirmed=(), unheard=False)
    session_id = event["threadId"] or thread.session_id
    return thread._replace(ending=None, questions=(), session_id=session_id)


def on_finished(thread: Thread, event: events.RunFinished) -> Thread:
    run, outcome = thread.active, event.get("outcome")
    if run.open:
        kind, name = min(run.open)
        raise Violation(f"{kind} {name!r} is still open")
    if outcome and outcome["type"] == "cancelled":
        return conclude(thread, "cancelled", event=event)
    if outcome and outcome["type"] == "interrupt":
        interrupts = [_question(each, "resume", run.skew) for each in outcome["interrupts"]]
    else:
        interrupts = [_question(each, "command", run.skew) for each in _pauses(thread)]
    pending = outcome.get("pendingToolCallIds") if outcome and outcome["type"] == "success" else []
    executing, confirmations = _left_to_us(thread, interrupts, set(pending or ()))
    questions = (*interrupts, *confirmations)
    asked = {question.interrupt.get("toolCallId") for question in questions}
    going_on = []
    for call in thread.unanswered_calls():
        if call.id in executing:
            going_on.append(call._replace(status="running", began=run.heard))
        elif call.id in asked:
            going_on.append(call._replace(status="waiting", decision=""))
        elif questions and call.turn == thread.turn and call.status in UNDER_WAY:
            going_on.append(call._replace(status="waiting"))
    ended = conclude(thread, "interrupt" if interrupts else "success", event=event)
    ended = reduce(Thread.put_call, going_on, ended)
    return ended._replace(questions=questions, executing=tuple(executing), due=thread.due)


def _pauses(thread: Thread) -> tuple[events.Interrupt, ...]:
    """LangGraph's pause inside a tool names no call. With one of each, it is about that one."""
    pauses = thread.active.pauses
    if len(pauses) != 1 or "toolCallId" in pauses[0]:
        return pauses
    calls = [
        c for c in thread.unanswered_calls() if c.turn == thread.turn and c.status in UNDER_WAY
    ]
    offered = {tool["name"] for tool in thread.active.offer.get("tools", [])}
    if len(calls) != 1 or calls[0].name in offered:  # a graph cannot pause inside the page's tool
        return pauses
    return ({**pauses[0], "toolCallId": calls[0].id},)


def _left_to_us(
    thread: Thread, interrupts: list[Question], pending: set[str]
) -> tuple[dict[str, None], list[Question]]:
    """Of the calls with no result: those that the page runs now, and those that it asks about."""
    run = thread.active
    executing: dict[str, None] = {}
    questions: list[Question] = []
    if any(is_langgraph(question.interrupt) for question in interrupts):
        return executing, questions  # its pause need not name the call that it holds back
    offered = {tool["name"] for tool in run.offer.get("tools", [])}
    asked = {question.interrupt.get("toolCallId") for question in interrupts}
    for call in thread.unanswered_calls():
        # A call that is no longer under way must not run again if a snapshot drops its result.
        if call.status not in UNDER_WAY or call.decision or call.id in asked:
            continue
        ours = call.name in offered and call.turn == thread.turn
        due = call.id in pending if pending else ours or call.run_id == run.id
        if due and ours and call.name not in run.offer.get("confirm", []):
            executing[call.id] = None
        elif due and (ours or not interrupts):
            interrupt: events.Interrupt = {"id": call.id, "reason": "", "toolCallId": call.id}
            questions.append(Question(interrupt, "page" if ours else "tool"))
    return executing, questions


def is_langgraph(interrupt: events.Interrupt) -> bool:
    return interrupt["reason"] == LANGGRAPH_REASON or "langgraph" in interrupt.get("metadata", {})


def on_error(thread: Thread, event: events.RunError) -> Thread:
    if event.get("code") == STOPPED_CODE:
        return conclude(thread, "cancelled")
    problem = problems.reported(event["message"], event.get("code"), event.get("hint"))
    return conclude(thread, "error", problem, event)


def conclude(
    thread: Thread,
    outcome: Outcome,
    problem: Problem | None = None,
    event: Mapping[str, Any] | None = None,
) -> Thread:
    """Closes all that is open and records how the run ended, over an earlier word if it is late."""
    event, run, earlier = event or {}, thread.run, thread.ending
    for opened in run.open.values() if run else ():
        item = thread.timeline.items.get(opened.key)
        if isinstance(item, Entry):
            thread = thread.put(item._replace(streaming=False))
        elif isinstance(item, Step | Subagent):
            thread = thread.put(item._replace(status="cancelled"))
    for call in map(thread.call, [*thread.unanswered, *(run.revived if run else ())]):
        if call and call.status in UNDER_WAY:
            thread = thread.put_call(call._replace(status="cancelled"))
    thread, key = (thread, earlier.key) if earlier else thread.new_mark()
    usage = tuple(event.get("usage") or (earlier.usage if earlier else ()))
    replied = not run or run.replied
    ending = Ending(key, outcome, problem, usage, replied, event.get("result"))
    if run:
        thread = thread.with_run(phase="ended", open=HashTrieMap(), lanes=HashTrieMap(), pauses=())
    return thread.put(ending)._replace(ending=ending, questions=(), executing=(), due=False)


def on_custom(thread: Thread, event: events.Custom) -> Thread:
    name, value, run = event["name"], event["value"], thread.active
    if name == "on_interrupt":
        pause = _langgraph_interrupt(event, f"{run.id}-{len(run.pauses)}")
        return thread.with_run(pauses=(*run.pauses, pause))
    if name == HELD_APPROVAL and isinstance(value, dict) and isinstance(value.get("id"), str):
        held = _interrupt_from(value["id"], value)
        held["metadata"] = {"sessionId": str(value.get("sessionId") or thread.session_id)}
        question = Question(held, "held", run.heard + APPROVAL_SECONDS)
        thread = thread.with_call(held.get("toolCallId", ""), status="waiting")
        return thread._replace(questions=(*thread.questions, question))
    if name in run.offer.get("signals", ()):
        thread, key = thread.new_mark()
        return thread.put(Signal(key, owner_of(event), name, value)).with_run(replied=True)
    return thread


def _langgraph_interrupt(event: events.Custom, fallback_id: str) -> events.Interrupt:
    value, raw = event["value"], event.get("rawEvent")
    if isinstance(value, str):
        with suppress(ValueError):
            value = from_json(value)
    found = _OLD_INTERRUPT_ID.search(raw[-100:]) if isinstance(raw, str) else None
    name = raw.get("id") if isinstance(raw, dict) else found and found[1]
    interrupt = _interrupt_from(name if isinstance(name, str) else fallback_id, value)
    interrupt["reason"] = LANGGRAPH_REASON
    interrupt["metadata"] = {"langgraph": {"raw": value}}
    return interrupt


def _interrupt_from(name: str, value: Any) -> events.Interrupt:
    """Takes from free JSON the fields that look like an interrupt's."""
    if not isinstance(value, dict):
        message = value if isinstance(value, str) else dump_json(value)
        return {"id": name, "reason": "", "message": message}
    kinds = {"message": str, "toolCallId": str, "responseSchema": dict, "expiresAt": str}
    interrupt: Any = {"id": name, "reason": ""}
    interrupt |= {key: value[key] for key in kinds if isinstance(value.get(key), kinds[key])}
    typed: events.Interrupt = interrupt
    return typed


def _question(interrupt: events.Interrupt, channel: Channel, skew: float) -> Question:
    """The deadline is by our clock: one that is minutes fast would expire every question."""
    try:
        deadline = datetime.fromisoformat(interrupt.get("expiresAt", ""))
        expires = deadline.replace(tzinfo=deadline.tzinfo or UTC).timestamp() + skew
    except ValueError:
        expires = 0
    return Question(interrupt, channel, expires)
