"""A plain function or generator as an agent. Booth adds the run's start, its end and the ids."""

import asyncio
import contextvars
import inspect
from annotationlib import Format
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from typing import Any, cast
from uuid import uuid4

from pydantic import BaseModel

from booth.server.agents import Agent, event_of, finalizing
from booth.server.errors import SetupError
from booth.wire.events import Event
from booth.wire.messages import RunInput

ENDINGS = ("RUN_FINISHED", "RUN_ERROR")
# The id that each family of events needs. The first prefix that fits counts.
ID_FIELDS = {
    "TEXT_MESSAGE_": "messageId",
    "REASONING_MESSAGE_": "messageId",
    "REASONING_START": "messageId",
    "REASONING_END": "messageId",
    "ACTIVITY_": "messageId",
    "TOOL_CALL_": "toolCallId",
}
DONE = object()


def function_agent(function: Callable[..., object]) -> Agent:
    arity = _arity(function)

    async def agent(run: RunInput, visitor: str) -> AsyncGenerator[Event]:
        writer = _EventWriter(run)
        async with aclosing(_outputs(function, (run, visitor)[:arity])) as outputs:
            async for output in outputs:
                for event in writer.write(output):
                    yield cast("Event", event)
        for event in writer.finish():
            yield cast("Event", event)

    return agent


def _arity(function: Callable[..., object]) -> int:
    """1 for a function of the request; 2 if it also takes the visitor's id."""
    # Its annotations may name what is imported only for type checking.
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    second = [*signature.parameters.values()][1:2]
    # `def answer(request, model="small")` must keep its default.
    is_other = any(each.default is not each.empty and "visitor" not in each.name for each in second)
    for arity in (1,) if is_other else (2, 1):
        try:
            signature.bind(*range(arity))
        except TypeError:
            continue
        return arity
    names = ", ".join(signature.parameters)
    raise SetupError(f"An agent function takes (request) or (request, visitor), not ({names}).")


async def _outputs(
    function: Callable[..., object], arguments: tuple[object, ...]
) -> AsyncGenerator[object]:
    """What the function yields or returns. Sync code runs in one thread, which is the run's own."""
    thread, context = ThreadPoolExecutor(1, "booth-agent"), contextvars.copy_context()

    def in_thread(work: Callable[..., object], *arguments: object) -> asyncio.Future[object]:
        return asyncio.wrap_future(thread.submit(context.run, work, *arguments))

    result: Any = None
    try:
        if inspect.isasyncgenfunction(function) or inspect.iscoroutinefunction(function):
            result = function(*arguments)
        else:
            result = await in_thread(function, *arguments)
        if inspect.isawaitable(result):
            result = await result
        if isinstance(result, AsyncIterable):
            async with finalizing(aiter(result)) as outputs:
                async for output in outputs:
                    yield output
        elif isinstance(result, Iterator):
            while (output := await in_thread(next, result, DONE)) is not DONE:
                yield output
        else:
            for output in result if isinstance(result, list | tuple) else [result]:
                yield output
    finally:
        if isinstance(result, Generator):
            # A thread cannot be interrupted, so after Stop this waits for the next `yield`.
            thread.submit(context.run, result.close)
        thread.shutdown(wait=False)


class _EventWriter:
    """Turns a function's outputs into the events of one run."""

    def __init__(self, run: RunInput) -> None:
        self._run_ids = {"threadId": run["threadId"], "runId": run["runId"]}
        self._has_started = False
        self._must_finish = False  # a function that starts the run itself also ends it
        self._text_id: str | None = None  # of the open message that holds yielded strings
        self._ids: dict[str, str] = {}  # the latest of each family of events

    def write(self, output: object) -> Iterator[dict[str, Any]]:
        if output is None or output == "":  # as the deltas of model clients often are
            return
        if isinstance(output, str):
            yield from self._start()
            if self._text_id is None:
                self._text_id = uuid4().hex
                yield {
                    "type": "TEXT_MESSAGE_START",
                    "messageId": self._text_id,
                    "role": "assistant",
                }
            yield {"type": "TEXT_MESSAGE_CONTENT", "messageId": self._text_id, "delta": output}
            return
        event = _as_event(output)
        kind = event["type"]
        self._has_started |= kind == "RUN_STARTED"
        yield from self._start()
        if self._text_id and not kind.startswith(("STATE_", "CUSTOM", "RAW")):
            yield {"type": "TEXT_MESSAGE_END", "messageId": self._text_id}
            self._text_id = None
        self._must_finish &= kind not in ENDINGS
        yield self._with_ids(event)

    def finish(self) -> Iterator[dict[str, Any]]:
        yield from self._start()
        if self._must_finish:
            yield from self.write({"type": "RUN_FINISHED"})

    def _start(self) -> Iterator[dict[str, Any]]:
        if not self._has_started:
            self._has_started = self._must_finish = True
            yield {"type": "RUN_STARTED", **self._run_ids}

    def _with_ids(self, event: dict[str, Any]) -> dict[str, Any]:
        kind = event["type"]
        if kind in ("RUN_STARTED", "RUN_FINISHED"):
            return event | {name: event.get(name, id) for name, id in self._run_ids.items()}
        if prefix := next((each for each in ID_FIELDS if kind.startswith(each)), None):
            name, family = ID_FIELDS[prefix], prefix.removesuffix("START").removesuffix("END")
            is_new = kind.endswith(("_START", "_SNAPSHOT")) or "toolCallName" in event
            known = None if is_new else self._ids.get(family)
            event[name] = self._ids[family] = event.get(name) or known or uuid4().hex
        if kind == "TOOL_CALL_RESULT":
            event.setdefault("messageId", uuid4().hex)
        return event


def _as_event(output: object) -> dict[str, Any]:
    event = event_of(output) if isinstance(output, BaseModel) else output
    if isinstance(event, Mapping) and isinstance(event.get("type"), str):
        return dict(event)
    raise TypeError(
        "An agent function must give text, dicts with a `type`, or ag_ui events;"
        f" this one gave {output!r:.200}"
    )
