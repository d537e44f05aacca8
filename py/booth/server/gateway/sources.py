"""Where a run's frames come from: an agent in this process, or one behind a URL."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from typing import NamedTuple, TypeAlias

import httpx

from booth.server.agents import Agent, finalizing
from booth.server.errors import Refusal, SetupError, refusal
from booth.server.gateway.frames import OVERSIZED, event_type, frame_of
from booth.server.guard import Access, is_loopback, names_in
from booth.server.limits import Limits
from booth.wire.gateway import VISITOR_HEADER
from booth.wire.messages import parse_run_input
from booth.wire.sse import Frame, FrameTooLarge, SseParser

logger = logging.getLogger("booth")

EVENTS_PER_TURN = 256
HEADER_LINE = re.compile(r"([\w-]+):\s*([ -~]+)", re.ASCII)


class Call(NamedTuple):
    body: bytes
    visitor: str
    headers: Mapping[str, str]


Frames: TypeAlias = AsyncGenerator[list[Frame], None]
# Raises Refusal, or yields once to say that a stream has begun and then as frames arrive.
Source: TypeAlias = Callable[[Call], Frames]


def in_process(agent: Agent) -> Source:
    async def source(call: Call) -> Frames:
        try:
            run_input = parse_run_input(call.body)
        except ValueError as error:
            raise refusal(422, f"This is not an AG-UI request: {error}") from None
        yield []
        count = 0
        async with finalizing(agent(run_input, call.visitor)) as events:
            async for event in events:
                yield [frame_of(event)]
                count += 1
                if count % EVENTS_PER_TURN == 0:
                    await asyncio.sleep(0)  # an agent that never waits must not starve the others

    return source


class Relay:
    def __init__(self, url: str, access: Access, limits: Limits) -> None:
        self._url = _agent_url(url)
        self._token = access.token
        self._limits = limits
        self._credentials = _credentials_from_environment()
        self._forwarded = set(names_in("BOOTH_FORWARD_HEADERS")) - {"cookie"}
        self._tls = httpx.create_ssl_context()

    async def __call__(self, call: Call) -> Frames:
        # A client for each run: no cookie jar is shared between visitors, and none needs closing.
        client = httpx.AsyncClient(
            verify=self._tls,
            timeout=httpx.Timeout(None, connect=10),
            trust_env=not is_loopback(self._url.host),
        )
        async with client:
            request = client.build_request(
                "POST", self._url, content=call.body, headers=self._headers(call)
            )
            try:
                response = await client.send(request, stream=True)
                media_type = response.headers.get("content-type", "").lower()
                if response.status_code != 200 or not media_type.startswith("text/event-stream"):
                    raise await self._refusal(response)
            except httpx.RequestError as error:
                logger.warning("The agent did not answer: %s: %s", type(error).__name__, error)
                hint = "Check that the agent is running, at the address that this server was given."
                message = f"The server could not reach its agent ({type(error).__name__})."
                raise refusal(502, message, hint, code="booth.unreachable") from None
            yield []
            response.encoding = "utf-8"  # the only one that an event stream may have
            parser = SseParser()
            try:
                async with aclosing(response):
                    async for text in response.aiter_text():
                        yield parser.feed(text)
            except httpx.RequestError as error:
                logger.warning("The agent's stream broke: %s: %s", type(error).__name__, error)
            except FrameTooLarge as error:
                yield [*error.frames, OVERSIZED]
                return
            # Closing half a frame would make a cut stream look like a malformed one.
            if (last := parser.close()) and event_type(last):
                yield [last]

    def _headers(self, call: Call) -> dict[str, str]:
        forwarded = {
            name: value
            for name, value in call.headers.items()
            if name in self._forwarded
            and value.isascii()
            and not (self._token and self._token in value)
        }
        return {
            **forwarded,
            "accept": "text/event-stream",
            "accept-encoding": "identity",  # a compressor would hold events back
            "content-type": "application/json",
            VISITOR_HEADER.lower(): call.visitor,
            **self._credentials,
        }

    async def _refusal(self, response: httpx.Response) -> Refusal:
        body = bytearray()
        async for piece in response.aiter_bytes():
            body += piece
            if len(body) >= self._limits.refusal_bytes:
                break
        headers = {
            name.decode().lower(): value.decode("latin-1")
            for name, value in response.headers.raw
            if name.lower() in (b"content-type", b"retry-after")
        }
        return Refusal(response.status_code, headers, bytes(body[: self._limits.refusal_bytes]))


def _agent_url(text: str) -> httpx.URL:
    problem = SetupError("The agent's address must be a URL like http://127.0.0.1:8000/agent")
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        raise problem from None
    if url.scheme not in ("http", "https") or not url.host:
        raise problem
    return url


def _credentials_from_environment() -> dict[str, str]:
    lines = os.environ.get("BOOTH_AGENT_HEADERS", "").splitlines()
    if token := os.environ.get("BOOTH_AGENT_TOKEN"):
        lines.append(f"Authorization: Bearer {token}")
    headers = {}
    for line in filter(None, map(str.strip, lines)):
        if not (header := HEADER_LINE.fullmatch(line)):
            raise SetupError(
                "BOOTH_AGENT_HEADERS takes one `Name: value` a line, and BOOTH_AGENT_TOKEN one"
                " token, in printable ASCII."
            )
        headers[header[1].lower()] = header[2]
    return headers
