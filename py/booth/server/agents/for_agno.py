"""An Agno agent, through Agno's own AG-UI interface."""

import copy
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from contextvars import ContextVar
from itertools import groupby
from typing import Any

from ag_ui.core import RunAgentInput, UserMessage
from agno.agent import Agent as AgnoAgent
from agno.db.in_memory import InMemoryDb
from agno.os.interfaces.agui.input import extract_media
from agno.os.interfaces.agui.router import run_entity

from booth.server.agents import Agent, with_defaults, with_errors_hidden
from booth.server.visitors import current_user
from booth.wire.events import Event
from booth.wire.finish_reasons import CUT_SHORT_CODES, CUT_SHORT_MESSAGES
from booth.wire.gateway import AGNO_SOURCE
from booth.wire.messages import Message, RunInput, text_of

_finish_reasons: ContextVar[list[str]] = ContextVar("booth.finish_reasons")


def adapt(original: AgnoAgent) -> Agent:
    original.set_id()  # or each copy would make its own, and not find the others' runs
    changes: dict[str, Any] = {
        "db": original.db or InMemoryDb(),  # type: ignore[no-untyped-call]
        "model": original.model and _noting_finish_reasons(original.model),
        # Agno's own history cannot follow Edit or Regenerate, so the request's takes its place.
        "add_history_to_context": False,
    }

    async def agent(run: RunInput, visitor: str) -> AsyncIterator[Event]:
        earlier = _as_agno_messages(_earlier_turns(run["messages"], original))
        history = {"additional_input": [*(original.additional_input or []), *earlier]}
        served = original.deep_copy(update=changes | history)
        run_input = RunAgentInput.model_validate(with_defaults(run))
        _finish_reasons.set(reasons := [""])
        stream = with_errors_hidden(run_entity(served, run_input, user_id=current_user()))
        async with aclosing(stream):
            async for event in stream:
                if event["type"] == "RUN_FINISHED" and (code := CUT_SHORT_CODES.get(reasons[-1])):
                    yield {"type": "RUN_ERROR", "message": CUT_SHORT_MESSAGES[code], "code": code}
                elif event["type"] != "RAW":  # by those, the page would withhold Edit
                    yield event
                if event["type"] == "RUN_STARTED":
                    yield {"type": "RAW", "event": {}, "source": AGNO_SOURCE}

    return agent


def _noting_finish_reasons(model: Any) -> Any:
    """Agno drops a chat completion's finish reason, in a method that each of its models has."""
    noting, parse = copy.copy(model), model._parse_provider_response_delta

    def note_and_parse(chunk: Any, *arguments: Any, **options: Any) -> Any:
        for choice in getattr(chunk, "choices", None) or ():
            if reason := getattr(choice, "finish_reason", None):
                _finish_reasons.get([]).append(reason)
        return parse(chunk, *arguments, **options)

    noting._parse_provider_response_delta = note_and_parse
    return noting


def _earlier_turns(messages: Sequence[Message], agent: AgnoAgent) -> Sequence[Message]:
    """All before the last question, in whole turns, as far back as the agent's own history goes."""
    starts = [at for at, each in enumerate(messages) if each["role"] == "user"] or [0]
    if agent.add_history_to_context and (runs := agent.num_history_runs) is not None:
        starts = starts[-runs - 1 :]
    elif agent.add_history_to_context and (most := agent.num_history_messages) is not None:
        starts = [at for at in starts if starts[-1] - at <= most]
    return messages[starts[0] : starts[-1]]


def _as_agno_messages(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    for message in _with_one_result_a_call(messages):
        if message["role"] == "user":
            media = extract_media([UserMessage.model_validate(message)])
            named = zip(("images", "audio", "videos", "files"), media, strict=True)
            attached = {name: items for name, items in named if items}
            yield {"role": "user", "content": text_of(message["content"]), **attached}
        elif message["role"] == "tool":
            content = text_of(message["content"])
            yield {"role": "tool", "tool_call_id": message["toolCallId"], "content": content}
        elif message["role"] == "assistant":
            calls = [
                {"id": each["id"], "type": "function", "function": each["function"]}
                for each in message.get("toolCalls", [])
            ]
            yield {
                "role": "assistant",
                "content": message.get("content"),
                "tool_calls": calls or None,
            }


def _with_one_result_a_call(messages: Sequence[Message]) -> Iterator[Message]:
    """An allowed call has two tool messages, the yes and then the result. A provider takes one."""
    for _, group in groupby(messages, key=lambda each: each["role"] == "tool"):
        yield from {each.get("toolCallId", at): each for at, each in enumerate(group)}.values()
