"""Takes the person's answers and the page's tool results, and readies them for the next run."""

from booth.chat import forms, history, problems
from booth.chat.actions import Answered, AnswerFailed, ToolReturned
from booth.chat.backends.registry import asker_of, backend_of
from booth.chat.backends.standard import Answers, NoWayToRefuse
from booth.chat.effects import Effect, Launch, PostDecision, RunTool, Update
from booth.chat.items import ANSWER, Call, Decision, Entry, Signal, Status
from booth.chat.thread import Question, Thread
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import Json

_STATUSES: dict[str, Status] = {"denied": "denied", "expired": "denied", "dismissed": "cancelled"}
_IN_A_REQUEST = ("resume", "command", "tool")  # the channels whose answers wait for the next run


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
        if _is_unsent(question) and question.expires and at >= question.expires:
            question = question._replace(decision="expired", payload=None)
            thread = _with_decision(thread, question, at)
        elif answer := answers.get(id(question)):
            question = question._replace(decision=answer[0], payload=answer[1])
            thread = _with_decision(thread, question, at)
            if question.channel == "held":
                effects.append(PostDecision(question))
            elif question.channel == "page" and question.decision == "allowed":
                thread = thread._replace(executing=(*thread.executing, question.call_id))
                effects.append(RunTool(question.call_id))
        questions.append(question)
    thread = thread._replace(questions=tuple(questions))
    return Update(thread, (*effects, *_launch_if_ready(thread)))


def _is_unsent(question: Question) -> bool:
    return question.channel in _IN_A_REQUEST or not question.decision


def _with_decision(thread: Thread, question: Question, at: float) -> Thread:
    """Shows the decision on the call that it is about."""
    call, payload = thread.call(question.call_id), question.payload
    if not call or call.result is not None:  # no answer changes what has happened
        return thread
    status = (
        call.status if call.status == "unknown" else _STATUSES.get(question.decision, "waiting")
    )
    call = call._replace(
        decision=question.decision,
        status=status,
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
    return Update(_with_decision(thread, changed, 0)._replace(questions=questions))


def on_tool_returned(thread: Thread, result: ToolReturned) -> Update:
    if result.call_id not in thread.executing:  # the person pressed Stop meanwhile
        return Update(thread)
    thread = history.answer_call(thread, result.call_id, result.content, result.error, at=result.at)
    executing = tuple(call for call in thread.executing if call != result.call_id)
    thread = thread._replace(executing=executing, due=True)
    return Update(thread, _launch_if_ready(thread))


def decline_all(thread: Thread, at: float) -> Update:
    """The person wrote a message instead of answering. That also withdraws any unsent yes."""
    declined = [
        q
        for q in thread.questions
        if not q.decision or (q.is_accepted and _is_unsent(q) and not thread.format_1)
    ]
    return _decide(thread, {id(q): _declined(q, thread) for q in declined}, at)


def withdraw_unconfirmed(thread: Thread, at: float) -> Thread:
    """Turns a yes that the server never confirmed into a no, or the next message would carry it."""
    backend = backend_of(thread)
    if thread.diverged and backend.keeps_threads and backend.reads_history and not thread.format_1:
        return thread._replace(unconfirmed=())  # the message goes to a new server thread
    questions = tuple(q for q in thread.unconfirmed if q.channel != "tool")
    answers = {id(q): _declined(q, thread) for q in questions if q.is_accepted}
    return _decide(thread._replace(questions=questions), answers, at).thread


def ask_again(thread: Thread) -> Thread:
    """For Retry, when the server never confirmed the last answers. If they may have reached it,
    a yes is not repeated unasked: the tool could run twice.
    """
    if thread.format_1 or not (questions := thread.unconfirmed):
        return thread
    problem = thread.ending.problem if thread.ending and thread.ending.outcome == "error" else None
    is_refused = problem and not problems.may_have_arrived(problem)
    if not is_refused or any(call.status == "unknown" for call in _calls_of_turn(thread)):
        reopened: Json = {"decision": "", "payload": None, "is_repeated": True}
        questions = tuple(q._replace(**reopened) if q.is_accepted else q for q in questions)
    thread = history.without_results(thread, [q.call_id for q in questions if q.channel == "tool"])
    for question in questions:
        thread = _with_decision(thread, question, 0)
    return thread._replace(questions=questions, undelivered={}, unconfirmed=())


def _calls_of_turn(thread: Thread) -> list[Call]:
    later = thread.timeline.forward(thread.turn) if thread.turn else ()
    return [call for item in later if isinstance(item, Entry) for call in item.calls]


def _declined(question: Question, thread: Thread) -> tuple[Decision, Json]:
    """With no schema, nobody knows what the agent takes for a no."""
    is_unknown = forms.form_of(question).free and not thread.format_1
    if is_cancellable(question) or (is_unknown and question.channel in _IN_A_REQUEST):
        return "dismissed", None
    return forms.refusal(question, {})


def is_cancellable(question: Question) -> bool:
    return question.channel == "resume" and asker_of(question).takes_cancellation


def is_cancelled(question: Question) -> bool:
    return question.is_unanswered and is_cancellable(question)


def deliver(thread: Thread, at: float) -> tuple[Thread, tuple[Question, ...]]:
    """Turns decided questions into what the next request carries. Gives those that it answers."""
    if not thread.format_1:
        thread = _decide(thread, {}, at).thread  # a Retry may come after the deadline
    questions, thread = thread.questions, thread._replace(questions=())
    try:
        answers = [(q, _encoded(q, thread)) for q in questions if q.channel in _IN_A_REQUEST]
    except NoWayToRefuse:
        return _abandon(thread, questions, at), ()
    for question in questions:
        thread = _with_record(thread, question)
        if question.channel == "page" and question.decision != "allowed":
            reason = question.payload.get("reason") if isinstance(question.payload, dict) else ""
            said = f"The user denied this call. {reason or ''}".strip()
            thread = history.answer_call(thread, question.call_id, said, said)
    return (_with_answers(thread, answers, at) if answers else thread), questions


def _encoded(question: Question, thread: Thread) -> Json:
    answer = question.payload
    if question.is_repeated and not question.is_accepted and asker_of(question).keeps_threads:
        raise NoWayToRefuse  # a server that had the yes would fail on a second answer
    if question.is_unanswered and not is_cancellable(question):
        if not forms.form_of(question).consent and not thread.format_1:
            raise NoWayToRefuse
        answer = forms.refusal(question, {})[1] or False
    return answer if thread.format_1 else asker_of(question).encode(question, answer)


def _with_answers(thread: Thread, answers: Answers, at: float) -> Thread:
    accepted = {question.call_id for question, _ in answers if question.is_accepted}
    for call in thread.unanswered_calls():
        # A question need not name the call that it holds back.
        is_held_back = accepted and call.status == "waiting" and not call.decision
        if call.id in accepted or (is_held_back and not thread.format_1):
            thread = thread.put_call(call._replace(status="running", began=at))
    for question, payload in answers:
        if question.channel == "tool":
            is_result = isinstance(payload, str)  # the person ran the tool
            content = payload if is_result else dump_json(payload)
            thread = history.answer_call(thread, question.call_id, content, is_answer=not is_result)
    if sent := [answer for answer in answers if answer[0].channel != "tool"]:
        thread = thread._replace(undelivered=asker_of(sent[0][0]).reply(sent))
    return thread._replace(unconfirmed=tuple(question for question, _ in answers))


def _abandon(thread: Thread, questions: tuple[Question, ...], at: float) -> Thread:
    """Never resumes the paused run, so nothing that it asked about happens, even if allowed."""
    for question in questions:
        if question.is_accepted and question.channel in _IN_A_REQUEST:
            question = question._replace(decision="dismissed", payload=None)
        thread = _with_record(_with_decision(thread, question, at), question)
    for call in thread.open_calls():
        thread = thread.put_call(call._replace(status="cancelled"))
    return thread._replace(diverged=True, due=False)


def _with_record(thread: Thread, question: Question) -> Thread:
    """With no call to show the decision on, the answer would leave no trace."""
    if thread.call(question.call_id):
        return thread
    thread, key = thread.new_mark()
    record = {
        "asked": question.interrupt.get("message", ""),
        "schema": forms.schema_of(question),
        "decision": question.decision,
        "answer": question.payload,
    }
    if (details := asker_of(question).details(question)) is not None and not thread.format_1:
        record["details"] = details
    return thread.put(Signal(key, "", ANSWER, record))


def cancel_open_calls(thread: Thread) -> Thread:
    """Servers refuse a history in which a call has no result."""
    for call in thread.unanswered_calls():
        said = "The call was cancelled: the run ended before it had a result."
        if call.status == "unknown":
            said = "The run ended before this call had a result. It may or may not have run."
        thread = thread.with_call(call.id, decision=call.decision or "dismissed")
        thread = history.answer_call(thread, call.id, said, history.CANCELLED)
    return thread


def _launch_if_ready(thread: Thread) -> tuple[Effect, ...]:
    at_work = thread.executing or (thread.run and thread.run.state.is_open)
    return () if at_work or not all(q.decision for q in thread.questions) else (Launch(),)
