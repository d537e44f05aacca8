"""The MCP servers of `booth chat --mcp FILE`, through Pydantic AI's client."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from fastmcp.client.transports import SSETransport, StdioTransport, StreamableHttpTransport
from mcp.client.extension import advertise
from pydantic import AliasChoices, BaseModel, Field, ValidationError
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.toolsets import AbstractToolset

from booth.mcp_apps.proxy import Reply
from booth.mcp_apps.resource import MIME_TYPE
from booth.server.agents.mcp_apps import AppServer, answer
from booth.server.errors import SetupError
from booth.wire.errors import describe
from booth.wire.tolerance import JsonObject

logger = logging.getLogger("booth")

START_SECONDS = 30  # `npx` and `uvx` may first have to download the server
VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class _Entry(BaseModel):
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str | None = None
    type: str | None = None
    headers: dict[str, str] = {}
    disabled: bool = False
    auto_approve: bool | list[str] = Field(
        False, validation_alias=AliasChoices("autoApprove", "alwaysAllow")
    )

    def needs_approval(self, tool: str) -> bool:
        approved = self.auto_approve
        return not approved if isinstance(approved, bool) else tool not in approved


class _Toolset(MCPToolset[Any]):
    def _client_extensions(self) -> list[Any]:
        """Some servers offer their apps only to a client that says it can show them."""
        apps = advertise("io.modelcontextprotocol/ui", {"mimeTypes": [MIME_TYPE]})
        return [*super()._client_extensions(), apps]


class _File(BaseModel):
    servers: dict[str, _Entry] = Field(alias="mcpServers")


class McpServers:
    def __init__(self, file: Path) -> None:
        try:
            servers = _File.model_validate_json(file.read_text("utf-8-sig")).servers
        except ValidationError as error:
            raise SetupError(f"{file}: {describe(error)}") from None
        except UnicodeDecodeError:
            raise SetupError(f"{file} is not UTF-8.") from None
        self._entries = {name: each for name, each in servers.items() if not each.disabled}
        for name, entry in self._entries.items():
            if not (entry.command or entry.url):
                raise SetupError(f"{file}: the server {name} needs a command or a url.")
        self._started: dict[str, MCPToolset[Any]] = {}

    @property
    def failed(self) -> list[str]:
        return [name for name in self._entries if name not in self._started]

    async def answer_app(self, request: JsonObject) -> Reply:
        servers = [
            AppServer(client, needs_approval=self._entries[name].needs_approval)
            for name, client in self._started.items()
        ]
        return await answer(request, servers)

    async def start(self) -> None:
        """A server that fails now is left out, so that no run has to wait for it."""
        await asyncio.gather(*map(self._start, self._entries))

    async def _start(self, name: str) -> None:
        client = None
        try:
            client = _client(name, self._entries[name])
            async with client:
                await client.list_tools()
        except Exception as error:
            _report(name, "did not start", error)
            await _close(client)
        else:
            self._started[name] = client

    async def close(self) -> None:
        await asyncio.gather(*map(_close, self._started.values()))

    @asynccontextmanager
    async def connect(self) -> AsyncGenerator[tuple[list[AbstractToolset[Any]], list[str]]]:
        """For one run: the toolsets of the started servers, and the names of any since lost."""
        toolsets, lost = [], []
        async with AsyncExitStack() as stack:
            for name, client in sorted(self._started.items()):
                try:
                    await stack.enter_async_context(client)  # starts a dead process again
                except Exception as error:
                    _report(name, "does not answer", error)
                    lost.append(name)
                else:
                    toolsets.append(_with_approval(client, name, self._entries[name]))
            yield toolsets, lost


def _client(name: str, entry: _Entry) -> MCPToolset[Any]:
    transport: StdioTransport | SSETransport | StreamableHttpTransport
    if entry.command:
        env = {key: _expand(value) for key, value in entry.env.items()}
        cwd = entry.cwd and _expand(entry.cwd)
        transport = StdioTransport(_expand(entry.command), [*map(_expand, entry.args)], env, cwd)
    else:
        url = _expand(entry.url or "")
        is_sse = entry.type == "sse" if entry.type else url.rstrip("/").endswith("/sse")
        headers = {key: _expand(value) for key, value in entry.headers.items()}
        transport = (SSETransport if is_sse else StreamableHttpTransport)(url, headers=headers)
    # "failed": the model is told of a tool's error, however many there are, and the run goes on.
    return _Toolset(transport, id=name, init_timeout=START_SECONDS, tool_error_behavior="failed")


def _with_approval(client: MCPToolset[Any], name: str, entry: _Entry) -> AbstractToolset[Any]:
    guarded = client.approval_required(lambda _, tool, __: entry.needs_approval(tool.name))
    return guarded.prefixed(re.sub(r"[^\w-]", "_", name, flags=re.ASCII))


def _expand(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        if (known := os.environ.get(found[1], found[2])) is None:
            raise SetupError(f"the environment has no {found[1]}")
        return known

    return VARIABLE.sub(value, text)


async def _close(client: MCPToolset[Any] | None) -> None:
    if client:
        with suppress(Exception):  # closing raises again whatever made the server fail
            await client.client.close()  # type: ignore[no-untyped-call]


def _report(name: str, problem: str, error: Exception) -> None:
    cause = re.sub(r"https?://[^\s'\"]+", "its URL", str(error))  # which may hold a key
    logger.warning("The MCP server %s %s: %s", name, problem, cause or type(error).__name__)
