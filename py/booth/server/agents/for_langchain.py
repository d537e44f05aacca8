"""Middleware that gives the model of LangChain's `create_agent` the page's tools and context."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    hook_config,
)
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime

from booth.server.agents import page_notes
from booth.server.agents.for_langgraph import current_request
from booth.wire.messages import Tool

NO_PARAMETERS = {"type": "object", "properties": {}}


class PageMiddleware(AgentMiddleware):
    """`create_agent(model, tools, middleware=[PageMiddleware()])`, when Booth serves it."""

    async def awrap_model_call(
        self,
        request: ModelRequest,
        handler: Callable[[ModelRequest], Awaitable[ModelResponse]],
    ) -> ModelResponse:
        run = current_request.get()
        if run and (notes := page_notes(run, with_state=False)):
            own = [request.system_message.text] if request.system_message else []
            request = request.override(system_message=SystemMessage("\n\n".join(own + notes)))
        taken = {each.name for each in request.tools if isinstance(each, BaseTool)}
        added = [_declaration(each) for each in _page_tools() if each["name"] not in taken]
        return await handler(request.override(tools=[*request.tools, *added]))

    @hook_config(can_jump_to=["end"])
    async def aafter_model(self, state: AgentState[Any], runtime: Runtime) -> dict[str, Any] | None:
        """The page runs its own tools, and sends their results with the next run."""
        last = state["messages"][-1]
        called = {each["name"] for each in last.tool_calls} if isinstance(last, AIMessage) else ()
        is_for_page = any(each["name"] in called for each in _page_tools())
        return {"jump_to": "end"} if is_for_page else None


def _page_tools() -> list[Tool]:
    run = current_request.get()
    return run.get("tools", []) if run else []


def _declaration(tool: Tool) -> dict[str, Any]:
    function = {
        "name": tool["name"],
        "description": tool["description"],
        "parameters": tool.get("parameters") or NO_PARAMETERS,
    }
    return {"type": "function", "function": function}
