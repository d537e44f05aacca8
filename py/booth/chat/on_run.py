"""Handlers for how a run starts and ends, and for the questions that it leaves open."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json
from rpds import HashTrieMap, HashTrieSet

from booth.chat import history, problems
from booth.chat.items import Ending, Entry, Outcome, Signal, Step, Subagent
from booth.chat.ordering import Violation, is_epoch_ms, owner_of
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
    session_id = event["threadId"] or thread.session_id
    return thread._replace(ending=None, questions=(), undelivered={}, session_id=session_id)


def on_finished(thread: Thread, event: events.RunFinished) -> Thread:
    run, outcome = thread.active, event.get("outcome")
    if run.open:
        kind, name = min(run.open)
        raise Violation(f"{kind} {name!r} is still open")
    if outcome and outcome["type"] == "cancelled":
        return conclude(thread, "cancelled", event=event)
    if outcome and outcome["type"] == "interrupt":
        questions = [_question(each, "resume") for each in outcome["interrupts"]]
    else:
        questions = [_question(each, "command") for each in run.pauses]
    ended: Outcome = "interrupt" if questions else "success"
    pending = outcome.get("pendingToolCallIds") if outcome and outcome["type"] == "success" else []
    offered = {tool["name"] for tool in run.offer.get("tools", [])}
    asked = {question.interrupt.get("toolCallId") for question in questions}
    executing = []
    for call in thread.unanswered_calls():
        ours = call.name in offered and call.turn == thread.turn and call.status != "cancelled"
        due = call.id in pending if pending else ours or call.run_id == run.id
        if not due or call.decision or call.id in asked or (ended == "interrupt" and not ours):
            continue
        if ours and call.name not in run.offer.get("confirm", []):
            executing.append(call.id)
        else:
            interrupt: events.Interrupt = {"id": call.id, "reason": "", "toolCallId": call.id}
            questions.append(Question(interrupt, "page" if ours else "tool"))
    thread = conclude(thread, ended, event=event)
    for call in thread.unanswered_calls():
        if call.id in executing:
            thread = thread.with_call(call.id, status="running", began=run.heard)
        elif questions and call.turn == thread.turn and not call.decision:
            thread = thread.with_call(call.id, status="waiting")
    return thread._replace(questions=tuple(questions), executing=tuple(executing))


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
    for call in thread.unanswered_calls():
        if call.status in ("arriving", "running", "waiting"):
            thread = thread.with_call(call.id, status="cancelled")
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


def _question(interrupt: events.Interrupt, channel: Channel) -> Question:
    try:
        deadline = datetime.fromisoformat(interrupt.get("expiresAt", ""))
        expires = deadline.replace(tzinfo=deadline.tzinfo or UTC).timestamp()
    except ValueError:
        expires = 0
    return Question(interrupt, channel, expires)
