"""A compiled LangGraph graph, through ag-ui-langgraph."""

from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any, cast

from ag_ui.core import RunAgentInput
from ag_ui_langgraph import LangGraphAgent  # type: ignore[import-untyped]
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph

from booth.server.agents import Agent, finalizing, with_defaults, with_errors_hidden
from booth.wire.events import Event
from booth.wire.messages import RunInput

current_request: ContextVar[RunInput | None] = ContextVar("booth.request", default=None)


def adapt(graph: CompiledStateGraph[Any] | LangGraphAgent) -> Agent:
    if isinstance(graph, LangGraphAgent):
        adapter = graph
    else:
        if not graph.checkpointer:  # the adapter needs one, and so does `interrupt()`
            graph = graph.copy({"checkpointer": InMemorySaver()})
        adapter = LangGraphAgent(name=graph.name, graph=graph)

    async def agent(run: RunInput, visitor: str) -> AsyncIterator[Event]:
        current_request.set(run)
        # An adapter holds the state of one run.
        stream = adapter.clone().run(RunAgentInput.model_validate(with_defaults(run)))
        async with finalizing(with_errors_hidden(stream)) as events:
            async for event in events:
                yield _without_internals(event)

    return agent


def _without_internals(event: Event) -> Event:
    """LangChain's own events hold the prompts, and an error's holds the provider's API key."""
    fields = cast("dict[str, Any]", event)
    if fields["type"] == "RAW":
        fields["event"] = {key: fields["event"].get(key) for key in ("event", "name")}
    if fields.get("name") != "on_interrupt":  # its id is only there
        fields.pop("rawEvent", None)
    return event
