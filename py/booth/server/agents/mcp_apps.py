"""Answers the requests of MCP Apps from Pydantic AI's toolsets, with no model.

Any visitor can write such a request. So it reaches only a server that has an app, only that
server's `ui://` resources, and no tool that the developer has kept from the model.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mcp.types import Tool
from pydantic_ai.mcp import MCPError, MCPToolset
from pydantic_ai.toolsets import (
    AbstractToolset,
    ApprovalRequiredToolset,
    CombinedToolset,
    PrefixedToolset,
    RenamedToolset,
    WrapperToolset,
)

from booth.mcp_apps.proxy import AppError, Reply
from booth.server.agents.models import redact
from booth.wire.tolerance import JsonObject

logger = logging.getLogger("booth")

# These hide no tool, and change no argument.
PLAIN_WRAPPERS = (ApprovalRequiredToolset, PrefixedToolset, RenamedToolset)


class AppServer(NamedTuple):
    toolset: MCPToolset[Any]
    offers: Callable[[Tool], bool] = lambda _: True
    needs_approval: Callable[[str], bool] = lambda _: True


def servers_in(
    toolsets: Iterable[AbstractToolset[Any]], is_restricted: bool = False
) -> Iterator[AppServer]:
    """An agent's filters and hooks cannot run outside a run, so only tools made for apps pass."""
    for each in toolsets:
        if isinstance(each, MCPToolset):
            is_guarded = is_restricted or each.process_tool_call
            yield AppServer(each, _is_for_apps_only if is_guarded else lambda tool: bool(_ui(tool)))
        elif isinstance(each, CombinedToolset):
            yield from servers_in(each.toolsets, is_restricted)
        elif isinstance(each, WrapperToolset):
            yield from servers_in([each.wrapped], is_restricted or type(each) not in PLAIN_WRAPPERS)


async def answer(request: JsonObject, servers: Sequence[AppServer]) -> Reply:
    try:
        for server in servers:
            if request.get("serverId") in (None, server.toolset.id):
                async with server.toolset:
                    tools = await server.toolset.list_tools()
                    pages = [*filter(None, (_ui(tool).get("resourceUri") for tool in tools))]
                    if request.get("resourceUri") in pages:
                        return await _forward(request, server, [*filter(server.offers, tools)])
        raise AppError("The agent has no MCP server with this app.")
    except (AppError, MCPError) as error:
        return Reply({"error": redact(str(error))})
    except Exception as error:  # its text may hold the server's URL, and so a key
        logger.warning("An app's request to an MCP server failed: %s", type(error).__name__)
        return Reply({"error": "The app's MCP server does not answer."})


async def _forward(request: JsonObject, server: AppServer, tools: Sequence[Tool]) -> Reply:
    names = [tool.name for tool in tools]
    match request:
        case {"method": "resources/read", "params": {"uri": str(uri)}} if uri.startswith("ui://"):
            free = tuple(name for name in names if not server.needs_approval(name))
            return Reply(await server.toolset.read_resource_for_app(uri), free)
        case {"method": "tools/call", "params": {"name": str(name), **params}}:
            if name not in names:
                raise AppError(f"Tool {name!r} is not available to apps")
            if server.needs_approval(name) and request.get("approved") is not True:
                raise AppError(f"Tool {name!r} needs the person's approval")
            arguments: Any = params.get("arguments")
            return Reply(await server.toolset.call_tool_for_app(name, arguments))
    raise AppError("An app may only call tools, and read ui:// resources.")


def _ui(tool: Tool) -> JsonObject:
    meta = tool.meta or {}
    older = {"resourceUri": meta["ui/resourceUri"]} if "ui/resourceUri" in meta else {}
    return older | meta["ui"] if isinstance(meta.get("ui"), dict) else older


def _is_for_apps_only(tool: Tool) -> bool:
    return bool(_ui(tool).get("visibility") == ["app"])
