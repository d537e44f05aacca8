"""`booth chat`: a model, with no instructions or tools but those asked for."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack, aclosing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from pydantic_ai import Agent

from booth.mcp_apps import proxy
from booth.server.agents.for_pydantic_ai import run_agent
from booth.server.agents.models import open_model
from booth.server.targets import Target
from booth.wire.events import Event
from booth.wire.messages import RunInput

if TYPE_CHECKING:
    from booth.server.agents.mcp import McpServers


def chat_targets(models: Sequence[str], system: str | None, mcp: Path | None) -> list[Target]:
    servers = None
    if mcp:
        from booth.server.agents.mcp import McpServers  # slow to import

        servers = McpServers(mcp)
    targets: list[Target] = []
    for name in dict.fromkeys(models):
        agent = Agent(open_model(name), name="chat", instructions=system)
        owned = None if targets else servers  # the models share them, and the first starts them
        targets.append(
            Target(
                partial(_answer, agent, name, servers),
                name=name,
                id=f"model {name}",
                listing={"switchable": True},
                start=owned.start if owned else None,
                close=owned.close if owned else None,
            )
        )
    return targets


async def _answer(
    agent: Agent, model: str, servers: McpServers | None, request: RunInput
) -> AsyncGenerator[Event]:
    if servers and (asked := proxy.request_of(request)):
        for event in proxy.events_for(request, await servers.answer_app(asked)):
            yield event
        return
    async with AsyncExitStack() as stack:
        toolsets, missing = (
            await stack.enter_async_context(servers.connect()) if servers else ([], [])
        )
        if servers and _is_first_turn(request):
            missing += servers.failed
        events = await stack.enter_async_context(
            aclosing(run_agent(agent, request, toolsets=toolsets))
        )
        async for event in events:
            if event["type"] in ("RUN_FINISHED", "RUN_ERROR"):
                # A server may report no usage, or the path of its weights as the model's name.
                event["usage"] = [{**each, "model": model} for each in event.get("usage") or [{}]]
            yield event
            if event["type"] == "RUN_STARTED" and missing:
                yield {
                    "type": "ACTIVITY_SNAPSHOT",
                    "messageId": uuid4().hex,
                    "activityType": "MCP server unavailable",
                    "content": {"servers": ", ".join(missing)},
                }


def _is_first_turn(request: RunInput) -> bool:
    return all(each["role"] != "assistant" for each in request["messages"])
