"""Where a run's frames come from, and whose thread the agent is asked for."""

import asyncio
import hashlib
import json
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import NamedTuple
from uuid import UUID

from booth.server.agents import Agent, finalizing
from booth.server.errors import refusal
from booth.server.gateway.frames import frame_of
from booth.server.visitors import set_current_user
from booth.wire.messages import parse_run_input
from booth.wire.sse import Frame

EVENTS_PER_TURN = 256


class Call(NamedTuple):
    body: bytes
    visitor: str
    headers: Mapping[str, str]


type Frames = AsyncGenerator[list[Frame]]
# Raises Refusal, or yields once to say that a stream has begun and then as frames arrive.
type Source = Callable[[Call], Frames]


def in_process(agent: Agent, is_multiuser: bool) -> Source:
    async def source(call: Call) -> Frames:
        try:
            run_input = parse_run_input(call.body)
        except ValueError as error:
            raise refusal(422, f"This is not an AG-UI request: {error}") from None
        yield []
        if is_multiuser:
            set_current_user(call.visitor)  # each run has a task, and so a context, of its own
        count = 0
        async with finalizing(agent(run_input, call.visitor)) as events:
            async for event in events:
                yield [frame_of(event)]
                count += 1
                if count % EVENTS_PER_TURN == 0:
                    await asyncio.sleep(0)  # an agent that never waits must not starve the others

    return source


def with_private_threads(source: Source) -> Source:
    """Gives each visitor's threads ids of their own, for an agent that stores threads by id."""

    def private(call: Call) -> Frames:
        fields = json.loads(call.body)
        for name, thread in fields.items():
            # Servers also take `thread_id` or `ThreadID`. An empty id names no thread.
            if name.replace("_", "").casefold() == "threadid" and thread not in (None, ""):
                fields[name] = _private_id(call.visitor, thread)
        body = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
        return source(call._replace(body=body.encode(errors="backslashreplace")))

    return private


def _private_id(visitor: str, thread: object) -> str:
    """A UUID, as LangGraph's server demands. To change this is to lose every stored thread."""
    digest = hashlib.sha256(json.dumps([visitor, thread]).encode()).digest()
    return str(UUID(bytes=digest[:16], version=4))
