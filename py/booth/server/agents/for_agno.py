"""An Agno agent, through Agno's own AG-UI interface."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from typing import Any

from ag_ui.core import RunAgentInput
from agno.agent import Agent as AgnoAgent
from agno.db.in_memory import InMemoryDb
from agno.os.interfaces.agui.router import run_entity

from booth.server.agents import Agent, with_defaults, with_errors_hidden
from booth.server.visitors import current_user
from booth.wire.events import Event
from booth.wire.messages import Message, RunInput, text_of


def adapt(original: AgnoAgent) -> Agent:
    original.set_id()  # or each copy would make its own, and not find the others' runs
    database = original.db or InMemoryDb()  # type: ignore[no-untyped-call]
    follows_request = not original.add_history_to_context

    async def agent(run: RunInput, visitor: str) -> AsyncIterator[Event]:
        changes: dict[str, Any] = {"db": database}
        if follows_request:
            # Agno's interface reads only the last message, so the model would forget each turn.
            earlier = _earlier_turns(run["messages"])
            changes["additional_input"] = [*(original.additional_input or []), *earlier]
        run_input = RunAgentInput.model_validate(with_defaults(run))
        copy = original.deep_copy(update=changes)
        stream = with_errors_hidden(run_entity(copy, run_input, user_id=current_user()))
        async with aclosing(stream):
            async for event in stream:
                # The page knows Agno by its RAW events, and then withholds Edit and Regenerate.
                if not (follows_request and event["type"] == "RAW"):
                    yield event

    return agent


def _earlier_turns(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    """All before the last question, as Agno's messages."""
    last = max((at for at, each in enumerate(messages) if each["role"] == "user"), default=0)
    for message in messages[:last]:
        if message["role"] == "user":
            yield {"role": "user", "content": text_of(message["content"])}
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
