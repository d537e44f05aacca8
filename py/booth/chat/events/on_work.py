"""Handlers for what the agent does: tool calls, steps and subagents."""

from collections.abc import Mapping
from typing import Any

from booth.chat import history
from booth.chat.events import ordering
from booth.chat.events.on_messages import tagged, with_metadata
from booth.chat.events.ordering import Skipped, Violation, moment, owner_of
from booth.chat.items import Call, Entry, Status, Step, Subagent
from booth.chat.text import Text
from booth.chat.thread import Home, Thread
from booth.wire import events


def on_call_start(thread: Thread, event: events.ToolCallStart) -> Thread:
    call_id, name, run = event["toolCallId"], event["toolCallName"], thread.active
    thread = ordering.begin(thread, "tool call", call_id, "", owner_of(event))
    held = thread.call(call_id)
    if held and _is_repeat(thread, held, event):
        fields = with_metadata(held.fields, event)
        again = held._replace(name=name, arguments=Text(), fields=fields, status="arriving")
        thread = thread.with_run(replied=True, revived=run.revived.insert(call_id))
        return thread.put_call(again._replace(run_id=run.id))
    if not run.replied:
        thread = thread.with_run(replied=True)
    call = Call(call_id, name, Text(), with_metadata({}, event), thread.turn, run_id=run.id)
    parent = _parent(thread, event, fresh=held is not None)
    return thread._replace(
        timeline=thread.timeline.put(parent._replace(calls=(*parent.calls, call))),
        homes=thread.homes.insert(call_id, Home(parent.key, len(parent.calls))),
        unanswered=thread.unanswered.insert(call_id, len(thread.homes)),
    )


def _is_repeat(thread: Thread, held: Call, event: events.ToolCallStart) -> bool:
    """After an approval, servers stream the same call again. Some models also number their calls
    anew in each response: that is another call, and must not overwrite the one that is done.
    """
    if held.id in thread.unanswered or held.turn != thread.turn:
        return held.id in thread.unanswered
    if held.result is None:  # Agno's tool message was only the person's answer
        return True
    if parent := event.get("parentMessageId"):
        home = history.key_for(thread.timeline.items, parent, "assistant")
        return home == thread.homes[held.id].key
    return held.name == event["toolCallName"] and held.run_id != thread.active.id


def _parent(thread: Thread, event: events.ToolCallStart, fresh: bool) -> Entry:
    timeline, name = thread.timeline, event.get("parentMessageId")
    held = timeline.entry(history.key_for(timeline.items, name, "assistant")) if name else None
    if held and held.role == "assistant":
        return held
    if not name or name in timeline.items:
        name = event["toolCallId"]
    key = history.key_for(timeline.items, name, "assistant")
    if held := timeline.entry(key):
        if held.role == "assistant" and not fresh:
            return held
        key = name = f"{name}-{len(timeline.items)}"
    owner = {"subagentRunId": event.get("subagentRunId")}
    return Entry(key, "assistant", tagged({"id": name, "role": "assistant"}, owner))


def on_call_args(thread: Thread, event: events.ToolCallArgs) -> Thread:
    call_id = event["toolCallId"]
    ordering.continued(thread, "tool call", call_id, event)
    if not (call := thread.call(call_id)):
        raise Skipped(f"a snapshot dropped tool call {call_id!r}")
    arguments = call.arguments.append(event["delta"])
    return thread.put_call(
        call._replace(arguments=arguments, fields=with_metadata(call.fields, event))
    )


def on_call_end(thread: Thread, event: events.ToolCallEnd) -> Thread:
    call_id = event["toolCallId"]
    call = thread.call(call_id)
    if not call or ("tool call", call_id) in thread.active.open:
        thread = ordering.end(thread, "tool call", call_id, event)[0]
    if not call:
        return thread
    call = call._replace(fields=with_metadata(call.fields, event))
    if call.status == "arriving":
        refused = call.decision in ("denied", "expired")
        status: Status = "denied" if refused else "running" if call.result is None else "done"
        call = call._replace(status=status, began=call.began or moment(thread, event))
    return thread.put_call(call)


def on_call_result(thread: Thread, event: events.ToolCallResult) -> Thread:
    call_id, name = event["toolCallId"], event["messageId"]
    message = {"id": name, "role": "tool", "toolCallId": call_id, "content": event["content"]}
    key = history.key_of(thread.timeline.items, message)
    earlier = thread.timeline.entry(key)
    if earlier and call_id in thread.unanswered:  # both ids again, for a later turn's call
        key = message["id"] = f"{name}-{len(thread.timeline.items)}"
    result = history.to_entry(key, tagged(message, event))
    if thread.questions:
        thread = _settle_held(thread, call_id, bool((event.get("metadata") or {}).get("denied")))
    return history.add_result(thread, result, moment(thread, event))


def _settle_held(thread: Thread, call_id: str, denied: bool) -> Thread:
    """A held approval ends with its step, which alone says whether the tool ran."""
    over = [q for q in thread.questions if q.interrupt.get("toolCallId") == call_id]
    if over and denied and over[0].decision != "denied":
        thread = thread.with_call(call_id, decision="expired")
    elif over and not denied and over[0].decision == "expired":
        thread = thread.with_call(call_id, decision="")  # the 404 meant "already decided"
    return thread._replace(questions=tuple(q for q in thread.questions if q not in over))


def _step_name(event: events.StepEvent) -> str:
    return f"{owner}: {event['stepName']}" if (owner := owner_of(event)) else event["stepName"]


def on_step_started(thread: Thread, event: events.StepEvent) -> Thread:
    thread, key = thread.new_mark()
    thread = ordering.begin(thread, "step", _step_name(event), key, owner_of(event))
    return thread.put(Step(key, owner_of(event), event["stepName"]))


def on_step_finished(thread: Thread, event: events.StepEvent) -> Thread:
    thread, opened = ordering.end(thread, "step", _step_name(event), event)
    return thread.put(Step(opened.key, opened.owner, event["stepName"], "done"))


def on_subagent_started(thread: Thread, event: events.SubagentStarted) -> Thread:
    name, parent = event["subagentRunId"], event.get("parentSubagentRunId") or ""
    if name in thread.active.subagents:
        raise Violation(f"subagent {name!r} was already started in this run")
    key = f"\0subagent {thread.turn} {name}"  # a suspended one returns to its place
    thread = ordering.begin(thread, "subagent", name, key, parent)
    thread = thread.with_run(subagents=thread.active.subagents.insert(name))
    about, call_id = event.get("description") or "", event.get("parentToolCallId") or ""
    return thread.put(Subagent(key, parent, name, event["name"], about, call_id))


def on_subagent_finished(thread: Thread, event: events.SubagentFinished) -> Thread:
    suspended = (outcome := event.get("outcome")) and outcome["type"] == "suspended"
    status = "waiting" if suspended else "done"
    return _end_subagent(thread, event, status=status, result=event.get("result"))


def on_subagent_error(thread: Thread, event: events.SubagentError) -> Thread:
    return _end_subagent(thread, event, status="failed", error=event["message"])


def _end_subagent(thread: Thread, event: Mapping[str, Any], **changes: Any) -> Thread:
    thread, opened = ordering.end(thread, "subagent", event["subagentRunId"], event)
    return thread.put(thread.timeline.items[opened.key]._replace(**changes))
