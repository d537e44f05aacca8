"""Takes the person's answers and the page's tool results, and readies them for the next run."""

from booth.chat import forms, history
from booth.chat.actions import Answered, AnswerFailed, ToolReturned
from booth.chat.effects import Effect, Launch, PostDecision, RunTool, Update
from booth.chat.items import Status
from booth.chat.thread import Question, Reply, Thread
from booth.wire.jsontext import dump_json
from booth.wire.messages import Resume
from booth.wire.tolerance import Json

_STATUSES: dict[str, Status] = {"denied": "denied", "expired": "denied", "dismissed": "cancelled"}


def on_answered(thread: Thread, answer: Answered) -> Update:
    open_ = (q for q in thread.questions if not q.decision)
    question = next((q for q in open_ if q.interrupt["id"] == answer.question_id), None)
    if question is None:  # a second click, or another tab was first
        return Update(thread)
    decided = question._replace(decision=answer.decision, payload=answer.payload)
    if question.expires and answer.at >= question.expires:
        decided = question._replace(decision="expired")
    thread = _with_question(thread, question, decided)
    call_id, payload = question.interrupt.get("toolCallId", ""), decided.payload
    thread = thread.with_call(
        call_id,
        decision=decided.decision,
        status=_STATUSES.get(decided.decision, "waiting"),
        edited=payload.get("editedArgs") if isinstance(payload, dict) else None,
    )
    effects: tuple[Effect, ...] = ()
    if question.channel in ("held", "page") and decided.decision == "allowed":
        thread = thread.with_call(call_id, status="running", began=answer.at)
    if question.channel == "held":
        return Update(thread, () if decided.decision == "expired" else (PostDecision(decided),))
    if question.channel == "page" and decided.decision == "allowed":
        thread, effects = (
            thread._replace(executing=(*thread.executing, call_id)),
            (RunTool(call_id),),
        )
    return Update(thread, effects or _launch_if_ready(thread))


def on_answer_failed(thread: Thread, failure: AnswerFailed) -> Update:
    question = next((q for q in thread.questions if q.interrupt["id"] == failure.question_id), None)
    if failure.expired:
        thread = thread.with_call(failure.call_id, decision="expired", status="denied")
    elif question:
        thread = thread.with_call(failure.call_id, decision="", status="waiting")
    if question:
        changed = question._replace(decision="expired" if failure.expired else "", payload=None)
        thread = _with_question(thread, question, changed)
    return Update(thread)


def on_tool_returned(thread: Thread, result: ToolReturned) -> Update:
    if result.call_id not in thread.executing:  # the person pressed Stop meanwhile
        return Update(thread)
    thread = _answer_call(thread, result.call_id, result.content, result.error, at=result.at)
    executing = tuple(call for call in thread.executing if call != result.call_id)
    thread = thread._replace(executing=executing, due=True)
    return Update(thread, _launch_if_ready(thread))


def decline_all(thread: Thread, at: float) -> Update:
    """The person wrote a message instead of answering."""
    effects: list[Effect] = []
    for question in thread.questions:
        decision, payload = forms.refusal(question, {})
        if forms.takes_cancellation(question):
            decision, payload = "dismissed", None
        thread, more = on_answered(
            thread, Answered(question.interrupt["id"], decision, payload, at)
        )
        effects += more
    return Update(thread, tuple(effects))


def deliver(thread: Thread, at: float) -> Thread:
    """Turns decided questions into what the next request carries."""
    reply: Reply = {}
    commands = {}
    for question in thread.questions:
        name, call_id = question.interrupt["id"], question.interrupt.get("toolCallId", "")
        if question.decision in ("allowed", "answered") and call_id in thread.unanswered:
            thread = thread.with_call(call_id, status="running", began=at)
        if question.channel == "resume":
            reply.setdefault("resume", []).append(_resume(question))
        elif question.channel == "command":
            commands[name] = _payload(question)
        elif question.channel == "tool":
            thread = _answer_call(thread, call_id, dump_json(_payload(question)), is_answer=True)
        elif question.channel == "page" and question.decision != "allowed":
            reason = (question.payload or {}).get("reason", "")
            said = f"The user denied this call. {reason}".strip()
            thread = _answer_call(thread, call_id, said, said)
    if commands:
        # LangGraph takes one answer as it is, and several by interrupt id.
        resume = commands if len(commands) > 1 else next(iter(commands.values()))
        reply["forwardedProps"] = {"command": {"resume": resume}}
    return thread._replace(questions=(), undelivered=reply or thread.undelivered)


def cancel_open_calls(thread: Thread) -> Thread:
    """Servers refuse a history in which a call has no result."""
    said = "The call was cancelled: the run ended before it had a result."
    for call in thread.unanswered_calls():
        thread = thread.with_call(call.id, decision=call.decision or "dismissed")
        thread = _answer_call(thread, call.id, said, "cancelled")
        if call.decision == "allowed":
            thread = thread.with_call(call.id, status="cancelled")
    return thread


def _launch_if_ready(thread: Thread) -> tuple[Effect, ...]:
    ready = not thread.executing and all(question.decision for question in thread.questions)
    return (Launch(),) if ready else ()


def _with_question(thread: Thread, old: Question, new: Question) -> Thread:
    return thread._replace(questions=tuple(new if q is old else q for q in thread.questions))


def _payload(question: Question) -> Json:
    if question.decision not in ("dismissed", "expired"):
        return question.payload
    return forms.refusal(question, {})[1] or False


def _resume(question: Question) -> Resume:
    name = question.interrupt["id"]
    cancelled = question.decision in ("dismissed", "expired")
    if cancelled and forms.takes_cancellation(question):
        return {"interruptId": name, "status": "cancelled"}
    return {"interruptId": name, "status": "resolved", "payload": _payload(question)}


def _answer_call(
    thread: Thread,
    call_id: str,
    content: str,
    error: str = "",
    at: float = 0,
    is_answer: bool = False,
) -> Thread:
    name = f"{call_id}-answer-{len(thread.timeline.items)}"
    message = {"id": name, "role": "tool", "toolCallId": call_id, "content": content}
    if error:
        message["error"] = error
    entry = history.to_entry(history.key_of(thread.timeline.items, message), message)
    return history.add_result(thread, entry._replace(is_answer=is_answer), at)
