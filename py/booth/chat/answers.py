"""Takes the person's answers and the page's tool results, and readies them for the next run."""

import re

from booth.chat import forms, history
from booth.chat.actions import Answered, AnswerFailed, ToolReturned
from booth.chat.effects import Effect, Launch, PostDecision, RunTool, Update
from booth.chat.items import ANSWER, Decision, Signal, Status
from booth.chat.thread import Question, Reply, Thread
from booth.wire.jsontext import dump_json
from booth.wire.messages import Resume
from booth.wire.tolerance import Json

_STATUSES: dict[str, Status] = {"denied": "denied", "expired": "denied", "dismissed": "cancelled"}
_YES = ("allowed", "answered")
_LANGGRAPH_ID = re.compile("[0-9a-f]{32}")


def on_answered(thread: Thread, answer: Answered) -> Update:
    open_ = (q for q in thread.questions if not q.decision)
    question = next((q for q in open_ if q.interrupt["id"] == answer.question_id), None)
    if question is None:  # a second click, or another tab was first
        return Update(thread)
    return _decide(thread, {id(question): (answer.decision, answer.payload)}, answer.at)


def _decide(thread: Thread, answers: dict[int, tuple[Decision, Json]], at: float) -> Update:
    """`answers` goes by the question's identity, since a server may give two the same id."""
    questions: list[Question] = []
    effects: list[Effect] = []
    for question in thread.questions:
        # Also one that was answered in time, and has expired while it waited for the others.
        unsent = question.channel != "held" or not question.decision
        if unsent and question.expires and at >= question.expires:
            question = question._replace(decision="expired", payload=None)
            thread = _noted(thread, question, at)
        elif answer := answers.get(id(question)):
            question = question._replace(decision=answer[0], payload=answer[1])
            thread = _noted(thread, question, at)
            if question.channel == "held":
                effects.append(PostDecision(question))
            elif question.channel == "page" and question.decision == "allowed":
                call_id = question.interrupt.get("toolCallId", "")
                thread = thread._replace(executing=(*thread.executing, call_id))
                effects.append(RunTool(call_id))
        questions.append(question)
    thread = thread._replace(questions=tuple(questions))
    return Update(thread, (*effects, *_launch_if_ready(thread)))


def _noted(thread: Thread, question: Question, at: float) -> Thread:
    """Shows the decision on the call that it is about."""
    call, payload = thread.call(question.interrupt.get("toolCallId", "")), question.payload
    if not call or call.result is not None:  # no answer changes what has happened
        return thread
    call = call._replace(
        decision=question.decision,
        status=_STATUSES.get(question.decision, "waiting"),
        edited=payload.get("editedArgs") if isinstance(payload, dict) else None,
    )
    if question.channel in ("held", "page") and question.decision == "allowed":
        call = call._replace(status="running", began=at)
    return thread.put_call(call)


def on_answer_failed(thread: Thread, failure: AnswerFailed) -> Update:
    held = (q for q in thread.questions if q.channel == "held")
    question = next((q for q in held if q.interrupt["id"] == failure.question_id), None)
    if question is None:  # its step has come, and says what happened
        return Update(thread)
    changed = question._replace(decision="expired" if failure.expired else "", payload=None)
    questions = tuple(changed if q is question else q for q in thread.questions)
    return Update(_noted(thread, changed, 0)._replace(questions=questions))


def on_tool_returned(thread: Thread, result: ToolReturned) -> Update:
    if result.call_id not in thread.executing:  # the person pressed Stop meanwhile
        return Update(thread)
    thread = _answer_call(thread, result.call_id, result.content, result.error, at=result.at)
    executing = tuple(call for call in thread.executing if call != result.call_id)
    thread = thread._replace(executing=executing, due=True)
    return Update(thread, _launch_if_ready(thread))


def decline_all(thread: Thread, at: float) -> Update:
    """The person wrote a message instead of answering."""
    return _decide(thread, {id(q): _declined(q) for q in thread.questions if not q.decision}, at)


def take_back(thread: Thread, at: float) -> Thread:
    """The person moved on from an answer that never got through: a yes must not ride along."""
    answers = {id(q): _declined(q) for q in thread.unconfirmed if q.decision in _YES}
    return _decide(thread._replace(questions=thread.unconfirmed), answers, at).thread


def _declined(question: Question) -> tuple[Decision, Json]:
    return (
        ("dismissed", None) if forms.takes_cancellation(question) else forms.refusal(question, {})
    )


def is_cancelled(question: Question) -> bool:
    return question.decision in ("dismissed", "expired") and forms.takes_cancellation(question)


def deliver(thread: Thread, at: float) -> Thread:
    """Turns decided questions into what the next request carries."""
    for question in thread.questions:
        call_id = question.interrupt.get("toolCallId", "")
        if question.decision in _YES and call_id in thread.unanswered:
            thread = thread.with_call(call_id, status="running", began=at)
        if not thread.call(call_id):
            thread = _with_record(thread, question)
        if question.channel == "tool":
            thread = _answer_call(thread, call_id, dump_json(_payload(question)), is_answer=True)
        elif question.channel == "page" and question.decision != "allowed":
            reason = question.payload.get("reason") if isinstance(question.payload, dict) else ""
            said = f"The user denied this call. {reason or ''}".strip()
            thread = _answer_call(thread, call_id, said, said)
    reply: Reply = {}
    if resumed := [q for q in thread.questions if q.channel == "resume"]:
        reply["resume"] = [*map(_resume, resumed)]
    if commanded := [q for q in thread.questions if q.channel == "command"]:
        reply["forwardedProps"] = {"command": {"resume": _command(commanded)}}
    if reply:
        thread = thread._replace(undelivered=reply, unconfirmed=(*resumed, *commanded))
    return thread._replace(questions=())


def _with_record(thread: Thread, question: Question) -> Thread:
    """With no call to show the decision on, the answer would leave no trace."""
    thread, key = thread.new_mark()
    record = {
        "asked": question.interrupt.get("message", ""),
        "schema": question.interrupt.get("responseSchema"),
        "decision": question.decision,
        "answer": question.payload,
    }
    return thread.put(Signal(key, "", ANSWER, record))


def _command(questions: list[Question]) -> Json:
    """LangGraph takes several answers only by its own ids. Any other object is one answer, and a
    truthy one, so without those ids a refusal speaks for all.
    """
    by_id = {question.interrupt["id"]: _payload(question) for question in questions}
    if len(by_id) == len(questions) > 1 and all(map(_LANGGRAPH_ID.fullmatch, by_id)):
        return by_id
    return _payload(next((q for q in questions if q.decision not in _YES), questions[0]))


def cancel_open_calls(thread: Thread) -> Thread:
    """Servers refuse a history in which a call has no result."""
    said = "The call was cancelled: the run ended before it had a result."
    for call in thread.unanswered_calls():
        thread = thread.with_call(call.id, decision=call.decision or "dismissed")
        thread = _answer_call(thread, call.id, said, history.CANCELLED)
    return thread


def _launch_if_ready(thread: Thread) -> tuple[Effect, ...]:
    at_work = thread.executing or (thread.run and thread.run.phase != "ended")
    return () if at_work or not all(q.decision for q in thread.questions) else (Launch(),)


def _payload(question: Question) -> Json:
    if question.decision not in ("dismissed", "expired"):
        return question.payload
    return forms.refusal(question, {})[1] or False


def _resume(question: Question) -> Resume:
    name = question.interrupt["id"]
    if is_cancelled(question):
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
