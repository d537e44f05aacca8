"""The gateway over HTTP: start or join a run, and stop it."""

import asyncio
import hashlib
import json
import re
from collections.abc import AsyncIterator, Callable
from typing import Protocol

from sse_starlette import EventSourceResponse
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from booth.server.errors import refusal
from booth.server.gateway.frames import BATCH_BYTES
from booth.server.gateway.runs import Runs
from booth.server.gateway.sources import Call, Source
from booth.server.gateway.store import Log, RunKey, Store
from booth.server.limits import MB, Limits
from booth.server.visitors import may_keep_history, visitor_of
from booth.wire.gateway import CURSOR_HEADER, STOP_PATH

HEARTBEAT = b": heartbeat\n\n"
CURSOR = re.compile(r"[0-9]{1,15}")

type Writes = Callable[[AsyncIterator[bytes]], AsyncIterator[bytes]]


async def writes(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    async for piece in pieces:
        yield piece or HEARTBEAT
        if len(piece) >= BATCH_BYTES:
            await asyncio.sleep(0)  # a reader who is catching up must not starve the others


class _Stream(Response):
    """sse-starlette notices a reader who leaves and a server that stops. The pieces go around it,
    since it would make a cancel scope for each."""

    def __init__(self, pieces: AsyncIterator[bytes]) -> None:
        self._pieces = pieces

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def body() -> AsyncIterator[bytes]:
            async for piece in self._pieces:
                await send({"type": "http.response.body", "body": piece, "more_body": True})
            yield b""

        await EventSourceResponse(
            body(),
            headers={"cache-control": "no-store, no-transform"},
            ping=0,  # the library's own could land between two writes of one frame
            shutdown_grace_period=0.5,  # for the frame that says why the run ends
        )(scope, receive, send)


class Recorder(Protocol):
    """Keeps runs in the history, if there is one."""

    def start(self) -> None: ...

    async def prepare(self, key: RunKey, run_id: str, body: bytes) -> bytes:
        """Before a run starts. Gives the request that the agent is to get."""

    async def close(self) -> None: ...


class Gateway:
    def __init__(self, store: Store, limits: Limits) -> None:
        self.store = store
        self.recorder: Recorder | None = None
        self._limits = limits
        self._runs = Runs(limits)

    def routes(self, path: str, source: Source, write: Writes = writes) -> list[Route]:
        async def run(request: Request) -> Response:
            body = await read_body(request, self._limits)
            run_id, cursor = _run_id(body), _cursor(request)
            key = _key(request, path, run_id)
            if cursor is None:
                if self.recorder and may_keep_history(request):
                    body = await self.recorder.prepare(key, run_id, body)
                frames = source(Call(body, key.visitor, request.headers))  # idle until started
                log, is_new = await self.store.claim(key)
                if is_new:
                    self._runs.start(log, frames)
            elif known := await self.store.find(key):
                log = known
            else:
                hint = "It has expired, or the server was restarted."
                raise refusal(410, "The server does not have this run.", hint, code="booth.gone")
            return await _follow(request, log, cursor, write)

        async def stop(request: Request) -> Response:
            run_id = _run_id(await read_body(request, self._limits))
            await self.store.stop(_key(request, path, run_id))
            return Response(status_code=204)

        return [Route(path, run, methods=["POST"]), Route(path + STOP_PATH, stop, methods=["POST"])]

    def start(self) -> None:
        if self.recorder:
            self.recorder.start()

    async def end_runs(self) -> None:
        await self._runs.close()

    async def close(self) -> None:
        await self.end_runs()
        if self.recorder:
            await self.recorder.close()
        await self.store.close()


async def read_body(request: Request, limits: Limits) -> bytes:
    limit = limits.body_bytes
    body = bytearray()
    declared = int(request.headers.get("content-length", 0))
    async for piece in request.stream():
        body += piece
        if max(declared, len(body)) > limit:
            hint = "Start a new conversation, or attach less."
            raise refusal(413, f"The request is larger than {limit / MB:.3g} MB.", hint)
    return bytes(body)


async def _follow(request: Request, log: Log, cursor: int | None, write: Writes) -> Response:
    while not (progress := await log.progress()).answered:
        if await request.is_disconnected():
            raise ClientDisconnect
    if progress.refusal:
        response = progress.refusal.response()
        # The agent's body may be HTML, which must never run as this origin.
        response.headers["content-security-policy"] = "sandbox"
        return response
    if cursor is not None and cursor >= progress.frames:
        if progress.sealed:
            return Response(status_code=204)
        if cursor > progress.frames:
            raise refusal(410, f"This run has no frame {cursor}.", code="booth.gone")
    return _Stream(write(log.read(cursor or 0)))


def _run_id(body: bytes) -> str:
    """The runId is all that the gateway reads of a request. The rest is for the agent to judge."""
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise refusal(400, f"The request is not valid JSON: {error}") from None
    run_id = fields.get("runId") if isinstance(fields, dict) else None
    if not run_id or not isinstance(run_id, str):
        raise refusal(400, "The request must be a JSON object with a runId, which is a string.")
    return run_id


def _key(request: Request, path: str, run_id: str) -> RunKey:
    return RunKey(visitor_of(request), hashlib.sha256(f"{path} {run_id!a}".encode()).hexdigest())


def _cursor(request: Request) -> int | None:
    cursor = request.headers.get(CURSOR_HEADER)
    if cursor is None:
        return None
    if not CURSOR.fullmatch(cursor):
        raise refusal(400, "Last-Event-ID must be the number of the last frame received, or 0.")
    return int(cursor)
