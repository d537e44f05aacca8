"""Middleware that gives the model of LangChain's `create_agent` the page's tools and context."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
    hook_config,
)
from langchain_core.messages import AIMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime
from langgraph.types import Command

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

    async def awrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], Awaitable[ToolMessage | Command[Any]]],
    ) -> ToolMessage | Command[Any]:
        """A call to one of the page's tools is left with no result."""
        if request.tool is None and _is_for_page(request.tool_call):
            return Command(update={"messages": []})
        return await handler(request)

    @hook_config(can_jump_to=["end"])
    async def abefore_model(
        self, state: AgentState[Any], runtime: Runtime
    ) -> dict[str, Any] | None:
        """The page runs its own tools, and sends their results with the next run."""
        answered = set()
        for last in reversed(state["messages"]):
            if not isinstance(last, ToolMessage):
                calls = last.tool_calls if isinstance(last, AIMessage) else []
                waits = any(_is_for_page(each) and each["id"] not in answered for each in calls)
                return {"jump_to": "end"} if waits else None
            answered.add(last.tool_call_id)
        return None


def _is_for_page(call: ToolCall) -> bool:
    return any(each["name"] == call["name"] for each in _page_tools())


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
