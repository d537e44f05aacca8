"""`update(thread, action)`: the one place where a thread changes."""

from collections.abc import Callable
from typing import Any

from rpds import HashTrieSet

from booth.chat import actions, answers, branches, history, problems, sessions
from booth.chat.actions import Action
from booth.chat.backends.registry import UNIDENTIFIED, backend_of
from booth.chat.effects import Connect, Disconnect, Effect, Launch, RunTool, Update, Warn
from booth.chat.events.fold import fold, reject
from booth.chat.events.on_run import conclude, fail
from booth.chat.items import Ending
from booth.chat.thread import Run, Thread
from booth.wire.errors import read_error_body

MAX_ROUNDS = 25  # runs in a row that only return the page's own tool results


def update(thread: Thread, action: Action) -> Update:
    run_id = getattr(action, "run_id", None)
    stale = run_id is not None and not (thread.run and thread.run.id == run_id)
    if stale and not isinstance(action, actions.Launched):
        return Update(thread)
    return HANDLERS[type(action)](thread, action)


def _release_run(thread: Thread) -> Update:
    """Lets go of a run that has ended or was lost, before the thread moves on."""
    if not (run := thread.run):
        return Update(thread)
    if run.state.is_open:
        thread = conclude(thread, "truncated", problems.CUT_SHORT["dropped"])
    return Update(thread._replace(run=None), (Disconnect(run.id, run.needs_cancelling),))


def on_sent(thread: Thread, sent: actions.Sent) -> Update:
    thread, effects = Update(thread) if thread.busy else _release_run(thread)
    thread = thread._replace(queued=(*thread.queued, sent.message))
    if _is_asking(thread):
        thread, more = answers.decline_all(thread, sent.at)
        return Update(thread, (*effects, *more))
    return Update(thread, () if thread.busy else (*effects, Launch()))


def _is_asking(thread: Thread) -> bool:
    return any(not question.decision for question in thread.questions)


def on_withdrawn(thread: Thread, withdrawn: actions.Withdrawn) -> Update:
    queued = tuple(each for each in thread.queued if each["id"] != withdrawn.message_id)
    return Update(thread._replace(queued=queued))


def on_launched(thread: Thread, launched: actions.Launched) -> Update:
    if thread.busy or _is_asking(thread) or not (thread.due or thread.questions or thread.queued):
        return Update(thread)
    thread, effects = _release_run(thread)
    thread = _with_agent(thread, launched.offer.get("agent", thread.agent))
    moved_on = not thread.due and not thread.questions
    if moved_on:
        thread = answers.withdraw_unconfirmed(thread, launched.at)
    had_questions = bool(thread.questions)
    thread, answered = answers.deliver(thread, launched.at)
    if had_questions and not answered and not thread.queued:  # declined, with nothing to send
        return Update(thread, effects)
    # Servers ignore a new message that comes with an answer, so it waits its turn.
    message_may_go = not thread.due and all(map(answers.is_cancelled, answered))
    thread = thread._replace(due=False)
    if moved_on:  # once only: a server that has had the answer may refuse every repeat
        thread = thread._replace(unconfirmed=())
    if thread.queued and message_may_go:
        if not answered:
            thread = answers.cancel_open_calls(thread)._replace(undelivered={})
        thread = history.add_user_message(thread, thread.queued[0])
        thread = thread._replace(queued=thread.queued[1:])
    elif not answered and thread.rounds >= MAX_ROUNDS:
        problem = problems.TOO_MANY_ROUNDS._replace(said=str(MAX_ROUNDS))
        return Update(conclude(thread._replace(rounds=0), "error", problem), effects)
    elif not (thread.unconfirmed or thread.undelivered or thread.format_1):
        thread = answers.cancel_open_calls(thread)  # only the page's own results go back
    if not answered and (last := thread.timeline.last) and last.key == thread.turn:
        thread = branches.with_own_server_thread(thread, launched.run_id)
    resumable = launched.offer.get("gateway", False)
    run = Run(launched.run_id, launched.at, launched.at, launched.offer, resumable=resumable)
    run = run._replace(revived=HashTrieSet(question.call_id for question in answered))
    rounds = 0 if answered else thread.rounds + 1
    thread = thread._replace(run=run, ending=None, rounds=rounds, unheard=True)
    return Update(thread, (*effects, Connect(run.id)))


def _with_agent(thread: Thread, agent: str) -> Thread:
    """What was learnt about one agent's server does not hold for another's."""
    if thread.agent and agent != thread.agent:
        thread = thread._replace(backend="", diverged=True, omitted=())
    return thread._replace(agent=agent)


def on_retried(thread: Thread, retried: actions.Retried) -> Update:
    key = retried.key or thread.turn
    if thread.busy or not (entry := thread.timeline.entry(key)) or entry.role != "user":
        return Update(thread)
    thread, effects = _release_run(branches.with_edit_before_turn(thread))
    if not retried.key and thread.unheard and thread.ending:
        # The agent was not heard to begin, so the same request goes again.
        ending, thread = thread.ending, answers.ask_again(thread)
        thread = thread._replace(
            timeline=thread.timeline.without(ending.key), ending=None, rounds=0
        )
        if _is_asking(thread):
            return Update(thread, effects)
    elif thread.format_1 or branches.can_restart(thread, key):
        thread = branches.restart(thread, key, history.to_message(entry))
    else:  # the server has one history for all versions, so the message goes again as a new turn
        again: Any = history.to_message(entry) | {"id": f"{entry.fields['id']}-{thread.marks}"}
        thread, more = on_sent(thread, actions.Sent(again, 0))
        return Update(thread._replace(queued=(again, *thread.queued[:-1])), (*effects, *more))
    return Update(thread._replace(due=True), (*effects, Launch()))


def on_edited(thread: Thread, edited: actions.Edited) -> Update:
    """An edit that is saved during a run stops that run, as it replaces what the run answers."""
    entry = thread.timeline.entry(edited.key)
    if not entry or entry.role != "user" or (thread.busy and thread.format_1):
        return on_sent(thread, actions.Sent(edited.message, 0))
    thread, effects = on_stopped(thread, actions.Stopped())
    thread = branches.restart(thread, edited.key, edited.message)
    return Update(thread._replace(due=True), (*effects, Launch()))


def on_branch_chosen(thread: Thread, chosen: actions.BranchChosen) -> Update:
    if thread.busy:
        return Update(thread)
    thread, effects = _release_run(thread)
    return Update(branches.choose(thread, chosen.key, chosen.step), effects)


def on_connected(thread: Thread, connected: actions.Connected) -> Update:
    cursor = thread.active.cursor or ("0" if connected.resumable else "")
    return Update(thread.with_run(link="open", resumable=connected.resumable, cursor=cursor))


def on_link_changed(thread: Thread, changed: actions.LinkChanged) -> Update:
    return Update(thread.with_run(link=changed.link))


def on_received(thread: Thread, received: actions.Received) -> Update:
    before, run = thread, thread.active
    warnings: list[str] = []
    thread = thread.with_run(heard=received.at, cursor=received.cursor or run.cursor)
    thread = fold(thread, received.events, warnings)
    effects: list[Effect] = [*map(Warn, warnings)]
    if thread.run is None:
        effects.append(Disconnect(run.id, cancel=run.resumable))
    running = set(before.executing)
    effects += [RunTool(call) for call in thread.executing if call not in running]
    just_ended = thread.ending and thread.ending is not before.ending
    if just_ended and thread.ending and _met_unseen_question(thread, run):
        timeline = thread.timeline.without(thread.ending.key)
        thread = thread._replace(timeline=timeline, ending=None, due=True)
        effects.append(Launch())
    elif just_ended and _may_go_on(thread):
        effects.append(Launch())
    return Update(thread, tuple(effects))


def _met_unseen_question(thread: Thread, run: Run) -> bool:
    """The server refused a message, as it waits for an answer to a question that the page never
    saw, such as one asked after Stop. The message then goes once more, to a new server thread.
    """
    code, ending = backend_of(thread).waiting_code, thread.ending
    if not (code and ending and ending.problem and ending.problem.code == code):
        return False
    is_message = thread.timeline.preceding[ending.key] == thread.turn
    return is_message and thread.server_thread != run.id and not thread.format_1


def _may_go_on(thread: Thread) -> bool:
    """After a failure or Stop, a queued message waits for the person: it may no longer fit."""
    succeeded = thread.ending is not None and thread.ending.outcome == "success"
    waiting = thread.due or bool(thread.queued)
    return succeeded and waiting and not thread.questions and not thread.executing


def on_refused(thread: Thread, refused: actions.Refused) -> Update:
    run = thread.active
    if not run.state.is_open:  # only an attempt to join it again was refused
        return Update(thread._replace(run=None))
    if refused.status == 422 and run.phase == "sent" and not run.simplified:
        said = read_error_body(refused.status, refused.body)["message"]
        signs = {"protocolVersion": "protocolVersion", "reasoning": "tag 'reasoning'"}
        if named := [n for n, sign in signs.items() if sign in said and n not in thread.omitted]:
            thread = thread._replace(omitted=(*thread.omitted, *named))
            thread = thread.with_run(id=f"{run.id}-2", simplified=True)
            return Update(thread, (Connect(thread.active.id),))
    problem = problems.refusal(refused.status, refused.body, refused.retry_after)
    if run.cursor:  # the run may be going on out of sight
        return Update(conclude(thread, "error", problem)._replace(run=None))
    return Update(fail(thread, problem)._replace(run=None))


def on_closed(thread: Thread, closed: actions.Closed) -> Update:
    run, cause = thread.active, closed.cause
    if cause == "malformed":
        return Update(reject(thread, closed.detail), (Disconnect(run.id, run.resumable),))
    if run.state.is_open and cause in problems.CUT_SHORT:
        thread = conclude(thread, "truncated", problems.CUT_SHORT[cause])
    elif run.state.is_open:
        problem = problems.FAILED[cause]._replace(said=closed.detail)
        thread = conclude(thread, "error", problem) if cause == "bug" else fail(thread, problem)
    left_going = cause == "bug" and run.needs_cancelling
    return Update(thread._replace(run=None), (Disconnect(run.id, True),) if left_going else ())


def on_stopped(thread: Thread, _: actions.Stopped) -> Update:
    if not thread.busy:
        return _release_run(thread)
    run = thread.run
    # The desk follows branches itself, and would list a new threadId as another conversation.
    if run and not thread.backend and run.offer.get("desk") is False:
        thread = thread._replace(backend=UNIDENTIFIED.name)
    effects = (Disconnect(run.id, run.needs_cancelling),) if run else ()
    return Update(conclude(thread, "cancelled")._replace(run=None), effects)


def on_state_edited(thread: Thread, edited: actions.StateEdited) -> Update:
    if thread.streaming:
        return Update(thread)
    last, states = thread.timeline.last, thread.states
    if isinstance(last, Ending) and last.key not in states and not thread.format_1:
        states = states.insert(last.key, thread.state)  # the agent's version, for the canvas
    return Update(thread._replace(state=edited.state, states=states))


def on_restored(thread: Thread, _: actions.Restored) -> Update:
    run = thread.run
    if thread.executing:
        thread = conclude(thread, "truncated", problems.TOOL_UNFINISHED)
        return Update(thread._replace(run=None))
    if not run:
        return Update(thread)
    if run.resumable and run.state.is_open:
        return Update(thread.with_run(link="reconnecting"), (Connect(run.id),))
    return on_closed(thread, actions.Closed(run.id, "reloaded"))


HANDLERS: dict[type, Callable[[Thread, Any], Update]] = {
    actions.Sent: on_sent,
    actions.Withdrawn: on_withdrawn,
    actions.Retried: on_retried,
    actions.Edited: on_edited,
    actions.BranchChosen: on_branch_chosen,
    actions.Launched: on_launched,
    actions.Connected: on_connected,
    actions.Received: on_received,
    actions.LinkChanged: on_link_changed,
    actions.Refused: on_refused,
    actions.Closed: on_closed,
    actions.Stopped: on_stopped,
    actions.Answered: answers.on_answered,
    actions.AnswerFailed: answers.on_answer_failed,
    actions.ToolReturned: answers.on_tool_returned,
    actions.StateEdited: on_state_edited,
    actions.SessionLoaded: sessions.on_session_loaded,
    actions.Restored: on_restored,
}
