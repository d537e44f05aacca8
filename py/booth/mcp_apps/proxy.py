"""How an app's request reaches its MCP server: as a run, in the form of AG-UI's middleware."""

from typing import Any, NamedTuple

from booth.wire.events import Event
from booth.wire.messages import RunInput
from booth.wire.tolerance import JsonObject

PROXIED = "__proxiedMCPRequest"
# In the metadata of RUN_FINISHED. It is not in the result, which the MCP server writes.
AUTO_APPROVE = "autoApprove"


class AppError(Exception):
    """In words that are fit for the person and for the app."""


class Reply(NamedTuple):
    result: JsonObject
    auto_approved: tuple[str, ...] = ()  # the tools that may be called without asking


def request_of(run: RunInput) -> JsonObject | None:
    props: Any = run.get("forwardedProps")
    request = props.get(PROXIED) if isinstance(props, dict) else None
    return request if isinstance(request, dict) else None


def run_for(activity: JsonObject, request: JsonObject, run_id: str) -> RunInput:
    """In a thread of its own, so that it need not wait for the conversation's run."""
    names = ("serverHash", "serverId", "resourceUri")
    server = {name: activity[name] for name in names if name in activity}
    return {
        "threadId": run_id,
        "runId": run_id,
        "messages": [],
        "state": {},
        "tools": [],
        "context": [],
        "forwardedProps": {PROXIED: server | request},
    }


def events_for(run: RunInput, reply: Reply) -> list[Event]:
    thread_id, run_id = run["threadId"], run["runId"]
    return [
        {"type": "RUN_STARTED", "threadId": thread_id, "runId": run_id},
        {
            "type": "RUN_FINISHED",
            "threadId": thread_id,
            "runId": run_id,
            "result": reply.result,
            "metadata": {AUTO_APPROVE: [*reply.auto_approved]},
        },
    ]


def reply_in(event: Event) -> Reply | None:
    """None if it is yet to come. Raises AppError."""
    match event:
        case {"type": "RUN_STARTED"}:
            return None
        case {"type": "RUN_FINISHED", "result": {"error": said}} | {
            "type": "RUN_ERROR",
            "message": said,
        }:
            raise AppError(str(said))
        case {"type": "RUN_FINISHED", "result": dict(result)}:
            metadata: Any = event.get("metadata") or {}
            names = metadata.get(AUTO_APPROVE)
            return Reply(result, tuple(names) if isinstance(names, list) else ())
    raise AppError("The agent does not pass an app's requests on to its MCP server.")
