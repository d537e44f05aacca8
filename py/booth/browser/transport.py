"""One run over the network: the request, its stream, and joining it again after a drop."""

import asyncio
import traceback
from contextlib import suppress
from time import monotonic
from typing import Protocol

import js
from pyodide.ffi import JsException

from booth.browser.bridge import Js, now
from booth.browser.reading import TextBody
from booth.browser.requests import Client, RequestFailed
from booth.chat.actions import Action, Closed, Connected, LinkChanged, Received, Refused
from booth.chat.exports import words_of
from booth.chat.reducer import REPEAT_SECONDS
from booth.chat.request import run_input
from booth.chat.thread import Link, Run, Thread
from booth.wire.decode import AG_UI, Decoded
from booth.wire.events import Event
from booth.wire.gateway import CURSOR_HEADER, GATEWAY_HEADER, STOP_PATH
from booth.wire.jsontext import dump_json
from booth.wire.stream import EventReader, condense
from booth.wire.translate import Translator

MAX_STREAMS = 4  # HTTP/1.1 gives a page six connections, and Stop must always get one
BACKOFF = (0.1, 0.3, 0.6, 1, 2, 2, 4, 8)  # seconds; the last repeats
LOST_AFTER = 5  # failures in a row, before the person is told and offered Retry
GATEWAY_SILENCE = 35  # seconds; it sends a heartbeat every 10
DIRECT_SILENCE = 30 * 60
LINGER = 10  # seconds that a stream may stay open after its run has ended
MAX_REFUSAL = 2**20  # characters of an error body that are read


class Driver(Protocol):
    thread: Thread

    def dispatch(self, action: Action) -> None: ...


class Tap(Protocol):
    """Watches the wire: the console in debug mode, and the inspector."""

    def requested(self, thread: Thread, url: str, headers: dict[str, str], body: str) -> None: ...

    def chunk(self, run_id: str, text: str) -> None:
        """One read from the network. `read` follows, for several at once or for part of one."""

    def read(self, run_id: str, text: str, decoded: Decoded[Event]) -> None:
        """`decoded` is changed after this call: keep the text, not the events."""


class Network:
    """What all of a page's runs share."""

    def __init__(self) -> None:
        self.streams = asyncio.Semaphore(MAX_STREAMS)
        self.taps: list[Tap] = []
        self._may_be_back = asyncio.Event()

    def nudge(self, _: Js = None) -> None:
        """The network, or the person, is back: try now."""
        self._may_be_back.set()
        self._may_be_back = asyncio.Event()

    async def pause(self, failures: int) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(BACKOFF[min(failures, len(BACKOFF) - 1)]):
                await self._may_be_back.wait()


class Connection:
    def __init__(self, run_id: str, driver: Driver, client: Client, network: Network) -> None:
        self._run_id, self._driver = run_id, driver
        self._client, self._network = client, network
        self._failures = 0

    @property
    def _run(self) -> Run:
        run = self._driver.thread.run
        if not run or run.id != self._run_id:
            raise asyncio.CancelledError
        return run

    async def drive(self) -> None:
        try:
            while not (outcome := await self._attempt()):
                await self._wait_to_rejoin()
        except Exception as error:  # whatever it is, the page must not spin for ever
            js.console.error(traceback.format_exc())
            outcome = Closed(self._run_id, "bug", repr(error))
        self._driver.dispatch(outcome)

    async def _wait_to_rejoin(self) -> None:
        online = js.navigator.onLine
        link: Link = "lost" if online and self._failures >= LOST_AFTER else "reconnecting"
        if self._run.link not in (link, "lost"):
            self._driver.dispatch(LinkChanged(self._run_id, link))
        await self._network.pause(self._failures if online else len(BACKOFF) // 2)
        self._failures += online

    async def _attempt(self) -> Action | None:
        """How the run's stream ended, or None if it should be joined again."""
        controller = js.AbortController.new()
        try:
            async with self._network.streams:
                run = self._run
                if (
                    run.resumable
                    and not run.cursor
                    and now() - run.began > REPEAT_SECONDS
                    and self._failures
                ):
                    return Closed(run.id, *self._client.why_unreachable())
                try:
                    response = await self._request(controller.signal)
                except JsException:
                    return (
                        None if run.resumable else Closed(run.id, *self._client.why_unreachable())
                    )
                return await self._take(response)
        finally:
            controller.abort()

    async def _request(self, signal: Js) -> Js:
        thread, run, endpoint = self._driver.thread, self._run, self._client.endpoint
        url, headers, body = endpoint.url, {"Accept": "text/event-stream"}, ""
        if endpoint.dialect == "simple":
            address = js.URL.new(url)
            address.searchParams.set("message", words_of(thread.timeline.items[thread.turn]))
            if thread.session_id:
                address.searchParams.set("sessionId", thread.session_id)
            url = address.href
        elif run.resumable and run.cursor:  # this only joins, and can never start the agent again
            headers[CURSOR_HEADER] = run.cursor
            body = dump_json({"threadId": thread.id, "runId": run.id})
        else:
            body = dump_json(run_input(thread))
        sending = {"method": "POST", "body": body} if body else {}
        if body:
            headers["Content-Type"] = "application/json"
        headers = await self._client.headers() | headers
        for tap in self._network.taps:
            tap.requested(thread, url, headers, body)
        return await self._client.fetch(url, headers, signal=signal, **sending)

    async def _take(self, response: Js) -> Action | None:
        run, status = self._run, response.status
        is_gateway = (
            response.headers.has(GATEWAY_HEADER) and self._client.endpoint.dialect == "agui"
        )
        if run.resumable and not is_gateway and status in (502, 503, 504):
            return None  # a proxy says so, and the run may well be going on behind it
        if is_gateway and run.cursor and status in (204, 410):
            return Closed(run.id, "ended" if status == 204 else "gone")
        if not response.ok:
            retry_after = response.headers.get("Retry-After") or ""
            return Refused(run.id, status, await _beginning(response), retry_after)
        kind = (response.headers.get("Content-Type") or "").partition(";")[0].strip().lower()
        if kind == "text/html":
            return Closed(run.id, "page")
        if not response.body:
            return Closed(run.id, "ended")
        if kind not in ("text/event-stream", "text/plain", ""):
            return Closed(run.id, "content-type", kind)
        self._driver.dispatch(Connected(run.id, is_gateway))
        body = TextBody(response.body, self._on_chunk)
        try:
            return await self._read(body)
        finally:
            body.close()

    async def _read(self, body: TextBody) -> Action | None:
        run, thread = self._run, self._driver.thread
        is_simple = self._client.endpoint.dialect == "simple"
        decode = Translator(run.id, thread.session_id).decode if is_simple else AG_UI.decode
        reader = EventReader(decode, run.cursor)
        patience = GATEWAY_SILENCE if run.resumable else DIRECT_SILENCE
        while not body.is_spent:
            if text := await body.next():
                self._failures = 0
                if fault := self._deliver(text, reader.feed(text), reader.cursor):
                    return fault
            elif self._run.phase == "ended" and now() - self._run.heard > LINGER:
                return Closed(run.id, "ended")
            elif monotonic() - body.heard > patience:
                return None if run.resumable else Closed(run.id, "silent")
        if run.resumable:  # a gateway sends a half frame again, and says so when the log is over
            return Closed(run.id, "ended") if self._run.phase == "ended" else None
        fault = self._deliver("", reader.close(), "")
        return fault or Closed(run.id, "dropped" if body.broke else "ended")

    def _on_chunk(self, text: str) -> None:
        for tap in self._network.taps:
            tap.chunk(self._run_id, text)

    def _deliver(self, text: str, decoded: Decoded[Event], cursor: str) -> Closed | None:
        run = self._run
        for tap in self._network.taps:
            tap.read(run.id, text, decoded)
        if decoded.events or decoded.warnings:
            cursor = cursor if run.resumable else ""
            self._driver.dispatch(Received(run.id, now(), condense(decoded.events), cursor))
        return Closed(run.id, "malformed", decoded.fault) if decoded.fault else None


async def _beginning(response: Js) -> str:
    """An error body may be huge, or never end."""
    if not response.body:
        return ""
    body, text = TextBody(response.body), ""
    try:
        while len(text) < MAX_REFUSAL and (more := await body.next()):
            text += more
    finally:
        body.close()
    return text


async def cancel_run(run_id: str, client: Client, network: Network) -> bool:
    url = js.URL.new(client.endpoint.url)
    url.pathname = url.pathname.rstrip("/") + STOP_PATH
    for failures in range(len(BACKOFF)):
        with suppress(RequestFailed):
            await client.send("POST", url.href, {"runId": run_id})
            return True
        await network.pause(failures)
    return False
