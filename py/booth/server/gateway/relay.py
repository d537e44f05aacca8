"""The source of frames for an agent behind a URL."""

import codecs
import io
import logging
from contextlib import aclosing
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from booth.server.config import Config
from booth.server.errors import Refusal, SetupError, refusal
from booth.server.gateway.frames import OVERSIZED, event_type
from booth.server.gateway.internals import without_internals
from booth.server.gateway.sources import Call, Frames
from booth.server.proxies import is_loopback
from booth.wire.gateway import VISITOR_HEADER
from booth.wire.sse import FrameTooLarge, SseParser

logger = logging.getLogger("booth")

TIMEOUT = aiohttp.ClientTimeout(total=None, connect=10)
HEADER_BYTES = 64 * 1024  # of one header from the agent


class Relay:
    def __init__(self, url: str, config: Config) -> None:
        self._url = _agent_url(url)
        self._proxy = _proxy_for(self._url)
        self._token = config.token
        self._limits = config.limits
        self._credentials = config.agent_headers
        self._forwarded = set(config.forward_headers) - {"cookie"}
        if "@" in self._url.raw_authority:
            if "authorization" in self._credentials:
                raise SetupError(
                    "The agent's address holds a password, and BOOTH_AGENT_TOKEN or"
                    " BOOTH_AGENT_HEADERS gives an Authorization header. Keep one of them."
                )
            self._forwarded.discard("authorization")

    async def __call__(self, call: Call) -> Frames:
        async with aclosing(self._frames(call)) as source:
            async for frames in source:
                yield [*map(without_internals, frames)]

    async def _frames(self, call: Call) -> Frames:
        # A session for each run: no cookie jar is shared between visitors, and none needs closing.
        async with (
            aiohttp.ClientSession(timeout=TIMEOUT, max_field_size=HEADER_BYTES) as session,
            await self._open(session, call) as response,
        ):
            yield []
            parser, content = SseParser(), response.content
            decode = codecs.getincrementaldecoder("utf-8")("replace").decode
            try:
                try:
                    while piece := await content.readany():
                        yield parser.feed(decode(piece))
                except aiohttp.ClientError as error:
                    logger.warning("The agent's stream broke: %s", _cause(error))
                    yield parser.feed(decode(_unread(content)))
            except FrameTooLarge as error:
                yield [*error.frames, OVERSIZED]
                return
            # Closing half a frame would make a cut stream look like a malformed one.
            if (last := parser.close()) and event_type(last):
                yield [last]

    async def _open(self, session: aiohttp.ClientSession, call: Call) -> aiohttp.ClientResponse:
        try:
            response = await session.post(
                self._url,
                data=io.BytesIO(call.body),
                headers=self._headers(call),
                proxy=self._proxy,
                allow_redirects=False,
            )
            if response.status == 200 and response.content_type == "text/event-stream":
                return response
            async with response:
                raise await self._refusal(response)
        except aiohttp.ClientError as error:
            logger.warning("The agent did not answer: %s", _cause(error))
            hint = "Check that the agent is running, at the address that this server was given."
            message = f"The server could not reach its agent ({type(error).__name__})."
            raise refusal(502, message, hint, code="booth.unreachable") from None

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

    async def _refusal(self, response: aiohttp.ClientResponse) -> Refusal:
        body = bytearray()
        while piece := await response.content.read(self._limits.refusal_bytes - len(body)):
            body += piece
        headers = {
            name.decode().lower(): value.decode("latin-1")
            for name, value in response.raw_headers
            if name.lower() in (b"content-type", b"retry-after")
        }
        return Refusal(response.status, headers, bytes(body))


def _unread(content: aiohttp.StreamReader) -> bytes:
    """What arrived just before a break, which aiohttp holds back for as long as it has an error."""
    content.set_exception(None)  # type: ignore[arg-type]
    return content.read_nowait()


def _cause(error: aiohttp.ClientError) -> str:
    """Only a connector's errors are sure not to quote the URL, which may hold a key."""
    name = type(error).__name__
    return f"{name}: {error}" if isinstance(error, aiohttp.ClientConnectorError) else name


def _agent_url(text: str) -> URL:
    problem = SetupError("The agent's address must be a URL like http://127.0.0.1:8000/agent")
    try:
        url = URL(text)
    except ValueError:
        raise problem from None
    if url.scheme not in ("http", "https") or not url.host:
        raise problem
    return url


def _proxy_for(url: URL) -> str | None:
    """Found once. aiohttp's `trust_env` would look for each run, and send ~/.netrc's passwords."""
    host = url.host or ""
    proxy = None if is_loopback(host) or proxy_bypass(host) else getproxies().get(url.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
