"""Handlers for how a run starts and ends, and for the questions that it leaves open."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import reduce
from typing import Any

from rpds import HashTrieMap, HashTrieSet

from booth.chat import history, problems
from booth.chat.backends import agno, crewai, langgraph
from booth.chat.backends.registry import asker_of, backend_of, identify_at_finish
from booth.chat.backends.standard import interrupt_from
from booth.chat.events.ordering import Violation, is_epoch_ms, owner_of
from booth.chat.items import UNDER_WAY, Call, Ending, Entry, Outcome, Signal, Status, Step, Subagent
from booth.chat.problems import Problem
from booth.chat.thread import Channel, Question, Thread
from booth.wire import events
from booth.wire.gateway import STOPPED_CODE
from booth.wire.simple import APPROVAL_SECONDS, HELD_APPROVAL


def on_started(thread: Thread, event: events.RunStarted) -> Thread:
    stamp: Any = event.get("timestamp")
    run, skew, least_skew = thread.active, 0, 0
    if is_epoch_ms(stamp):
        # The server started between our request and now; much earlier than now, if the gateway
        # replays the run. A stamp in that span is no sign that the clocks differ.
        skew, earliest = run.heard - stamp / 1000, run.began - stamp / 1000
        least_skew = 0 if earliest <= 0 <= skew else earliest
    thread = thread.with_run(phase="started", subagents=HashTrieSet(), replied=False)
    thread = thread.with_run(skew=skew, least_skew=skew if thread.format_1 else least_skew)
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
        interrupts = [_question(each, "resume", run.least_skew) for each in outcome["interrupts"]]
    else:
        interrupts = [_question(each, "command", run.least_skew) for each in run.pauses]
    thread = identify_at_finish(thread, interrupts)
    pause = backend_of(thread).read_pause(thread, interrupts)
    thread = history.without_calls(thread, pause.helper_calls)
    thread, interrupts = history.without_results(thread, pause.held_calls), pause.questions
    # An answer goes by id, so a yes to one such question could be taken for a yes to another.
    are_alike = len({question.interrupt["id"] for question in interrupts}) < len(interrupts)
    problem = pause.problem or (problems.QUESTIONS_ALIKE if are_alike else None)
    if problem and not thread.format_1:
        return conclude(_with_none_run(thread), "error", problem, event)
    thread = _with_surfaces_answered(thread, interrupts)
    listed = outcome.get("pendingToolCallIds") if outcome and outcome["type"] == "success" else []
    pending = set(listed or ())
    executing, confirmations = _calls_for_page(thread, interrupts, pending)
    questions = (*interrupts, *confirmations)
    asked = {question.call_id for question in questions}
    is_paused = any(question.channel != "page" or thread.format_1 for question in questions)
    going_on = []
    for call in thread.unanswered_calls():
        if call.id in executing:
            going_on.append(call._replace(status="running", began=run.heard))
        elif call.id in asked:
            going_on.append(call._replace(status="waiting", decision=""))
        elif is_paused and call.turn == thread.turn and call.status in UNDER_WAY:
            going_on.append(call._replace(status="waiting"))
        elif call.id in pending and call.status in UNDER_WAY:  # the server says it has not run
            going_on.append(call._replace(status="cancelled"))
    ended = conclude(thread, "interrupt" if interrupts else "success", event=event)
    ended = reduce(Thread.put_call, going_on, ended)
    return ended._replace(questions=questions, executing=tuple(executing), due=thread.due)


def _with_surfaces_answered(thread: Thread, interrupts: list[Question]) -> Thread:
    """A2UI's `render_a2ui` is drawn from its arguments, so there is nothing to run or to ask."""
    asked = {question.call_id for question in interrupts}
    for call in () if thread.format_1 else thread.open_calls():
        if call.name == "render_a2ui" and call.id not in asked:
            said = '{"status":"rendered"}'
            thread = history.answer_call(thread, call.id, said, at=thread.active.heard)
    return thread


def _calls_for_page(
    thread: Thread, interrupts: list[Question], pending: set[str]
) -> tuple[dict[str, None], list[Question]]:
    """Of the calls with no result: those that the page runs now, and those that it asks about."""
    run = thread.active
    executing: dict[str, None] = {}
    questions: list[Question] = []
    if any(isinstance(asker_of(question), langgraph.LangGraph) for question in interrupts):
        return executing, questions  # its pause need not name the call that it holds back
    offered = {tool["name"] for tool in run.offer.get("tools", [])}
    asked = {question.call_id for question in interrupts}
    backend = agno.Agno() if thread.format_1 else backend_of(thread)
    for call in thread.unanswered_calls():
        # A call that is no longer under way must not run again if a snapshot drops its result.
        if call.status not in UNDER_WAY or call.decision or call.id in asked:
            continue
        ours = call.name in offered and call.turn == thread.turn
        due = call.id in pending if pending else ours or call.run_id == run.id
        if due and ours and call.name not in run.offer.get("confirm", []):
            executing[call.id] = None
        elif due and ours:
            questions.append(Question({"id": call.id, "reason": "", "toolCallId": call.id}, "page"))
        elif due and not interrupts and (question := backend.question_about(call, thread)):
            questions.append(question)
    return executing, questions


def on_error(thread: Thread, event: events.RunError) -> Thread:
    code = event.get("code") or ""
    if code == STOPPED_CODE:
        return conclude(thread, "cancelled")
    if code in problems.ENDED_BY and not thread.format_1:
        problem = problems.ENDED_BY[code]._replace(code=code, said=event["message"])
        return conclude(thread, "error", problem, event)
    if code == problems.EXPIRED_CODE:
        for call in thread.open_calls():
            if call.id in thread.active.revived:
                thread = thread.put_call(call._replace(status="denied", decision="expired"))
    problem = problems.reported(event["message"], code, event.get("hint"))
    return fail(thread, problem, event)


def fail(thread: Thread, problem: Problem, event: Mapping[str, Any] | None = None) -> Thread:
    """An error in place of RUN_STARTED means that the agent did not take the request: no call that
    it allowed has run, and the server's thread is as it was.
    """
    if thread.active.phase != "sent" or problems.may_have_arrived(problem):
        return conclude(thread, "error", problem, event)
    return conclude(_with_none_run(thread), "error", problem, event)._replace(
        diverged=thread.diverged
    )


def _with_none_run(thread: Thread) -> Thread:
    cancelled = (call._replace(status="cancelled") for call in _pending_calls(thread))
    return reduce(Thread.put_call, cancelled, thread)


def _pending_calls(thread: Thread) -> list[Call]:
    call_ids = [*thread.unanswered, *(thread.run.revived if thread.run else ())]
    return [call for call in map(thread.call, call_ids) if call and call.status in UNDER_WAY]


def conclude(
    thread: Thread,
    outcome: Outcome,
    problem: Problem | None = None,
    event: Mapping[str, Any] | None = None,
) -> Thread:
    """Closes all that is open and records how the run ended. A late error replaces a success."""
    event, run, earlier = event or {}, thread.run, thread.ending
    for opened in run.open.values() if run else ():
        item = thread.timeline.items.get(opened.key)
        if isinstance(item, Entry):
            thread = thread.put(item._replace(streaming=False))
        elif isinstance(item, Step | Subagent):
            thread = thread.put(item._replace(status="cancelled"))
    for call in _pending_calls(thread):
        began = call.status == "running" or (call.status == "arriving" and call.began)
        status: Status = "unknown" if began and not thread.format_1 else "cancelled"
        thread = thread.put_call(call._replace(status=status))
    if outcome not in ("success", "interrupt"):  # the server may have got further than we saw
        thread = thread._replace(diverged=True)
    thread, key = (thread, earlier.key) if earlier else thread.new_mark()
    usage = tuple(event.get("usage") or (earlier.usage if earlier else ()))
    if run and (model := run.offer.get("model")):
        unknown: events.Usage = {}
        usage = tuple({**each, "model": model} for each in usage or [unknown])
    replied = not run or run.replied
    ending = Ending(key, outcome, problem, usage, replied, event.get("result"))
    if run:
        thread = thread.with_run(phase="ended", open=HashTrieMap(), lanes=HashTrieMap(), pauses=())
    return thread.put(ending)._replace(ending=ending, questions=(), executing=(), due=False)


def on_custom(thread: Thread, event: events.Custom) -> Thread:
    name, value, run = event["name"], event["value"], thread.active
    if name == "on_interrupt":
        fallback_id = f"{run.id}-{len(run.pauses)}"
        pause = None if thread.format_1 else crewai.read_custom(event)
        pause = pause or langgraph.read_custom(event, fallback_id)
        return thread.with_run(pauses=(*run.pauses, pause))
    if name == HELD_APPROVAL and isinstance(value, dict) and isinstance(value.get("id"), str):
        held = interrupt_from(value["id"], value)
        held["metadata"] = {"sessionId": str(value.get("sessionId") or thread.session_id)}
        question = Question(held, "held", run.heard + APPROVAL_SECONDS)
        thread = thread.with_call(held.get("toolCallId", ""), status="waiting")
        return thread._replace(questions=(*thread.questions, question))
    if name in run.offer.get("signals", ()):
        thread, key = thread.new_mark()
        return thread.put(Signal(key, owner_of(event), name, value)).with_run(replied=True)
    return thread


def _question(interrupt: events.Interrupt, channel: Channel, skew: float) -> Question:
    """The deadline is by our clock: one that is minutes fast would expire every question."""
    try:
        deadline = datetime.fromisoformat(interrupt.get("expiresAt", ""))
        expires = deadline.replace(tzinfo=deadline.tzinfo or UTC).timestamp() + skew
    except ValueError:
        expires = 0
    return Question(interrupt, channel, expires)
