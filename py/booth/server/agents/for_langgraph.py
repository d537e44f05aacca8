"""A compiled LangGraph graph, through ag-ui-langgraph."""

import logging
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

logger = logging.getLogger("booth")

LOST_QUESTION = "The agent no longer has this question, perhaps because it was restarted."
current_request: ContextVar[RunInput | None] = ContextVar("booth.request", default=None)


def adapt(graph: CompiledStateGraph[Any] | LangGraphAgent) -> Agent:
    if isinstance(graph, LangGraphAgent):
        adapter = graph
    else:
        if not graph.checkpointer:  # the adapter needs one, and so does `interrupt()`
            graph = graph.copy({"checkpointer": InMemorySaver()})
        adapter = LangGraphAgent(name=graph.name, graph=graph)
    must_warn = not _reads_page(adapter.graph)

    async def agent(run: RunInput, visitor: str) -> AsyncIterator[Event]:
        nonlocal must_warn
        if must_warn and (run.get("tools") or run.get("context")):
            must_warn = False
            logger.warning(
                "This graph does not read the page's tools and context. With create_agent, add"
                " middleware=[PageMiddleware()], from booth.server.agents.for_langchain."
            )
        if await _answers_lost_question(run, adapter.graph):
            yield {"type": "RUN_STARTED", "threadId": run["threadId"], "runId": run["runId"]}
            yield {"type": "RUN_ERROR", "message": LOST_QUESTION, "code": "INTERRUPT_EXPIRED"}
            return
        current_request.set(run)
        # An adapter holds the state of one run.
        stream = adapter.clone().run(RunAgentInput.model_validate(with_defaults(run)))
        async with finalizing(with_errors_hidden(stream)) as events:
            async for event in events:
                yield _without_internals(event)

    return agent


async def _answers_lost_question(run: RunInput, graph: CompiledStateGraph[Any]) -> bool:
    """Resumed with no checkpoint, a graph starts from the top and shows its model no messages."""
    props = run.get("forwardedProps")
    command = props.get("command") if isinstance(props, dict) else None
    if not (run.get("resume") or (isinstance(command, dict) and "resume" in command)):
        return False
    state = await graph.aget_state({"configurable": {"thread_id": run["threadId"]}})
    return state.created_at is None


def _reads_page(graph: CompiledStateGraph[Any]) -> bool:
    has_middleware = any(name.startswith("PageMiddleware.") for name in graph.nodes)
    return has_middleware or not graph.channels.keys().isdisjoint({"tools", "ag-ui", "copilotkit"})


def _without_internals(event: Event) -> Event:
    """LangChain's own events hold the prompts, and an error's holds the provider's API key."""
    fields = cast("dict[str, Any]", event)
    if fields["type"] == "RAW":
        fields["event"] = {key: fields["event"].get(key) for key in ("event", "name")}
    if fields.get("name") != "on_interrupt":  # its id is only there
        fields.pop("rawEvent", None)
    return event
