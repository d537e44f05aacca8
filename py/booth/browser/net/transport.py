"""One run over the network: the request, its stream, and joining it again after a drop."""

import asyncio
import traceback
from time import monotonic
from typing import Literal, Protocol

import js
from pyodide.ffi import JsException

from booth.browser.net import failures
from booth.browser.net.network import Network
from booth.browser.net.reading import TextBody
from booth.browser.net.requests import Client
from booth.browser.platform.bridge import Js, now
from booth.chat.actions import Action, Closed, Connected, LinkChanged, Received, Refused
from booth.chat.problems import refusal
from booth.chat.request import run_input
from booth.chat.thread import Link, Run, Thread
from booth.wire.decode import Decoded
from booth.wire.dialects import RunContext
from booth.wire.events import Event
from booth.wire.gateway import CURSOR_HEADER, GATEWAY_HEADER, TOKEN_CODE
from booth.wire.jsontext import dump_json
from booth.wire.messages import RunInput
from booth.wire.stream import EventReader, condense

LOST_AFTER = 5  # failures in a row, before the person is told and offered Retry
GATEWAY_SILENCE = 20  # seconds; it sends a heartbeat every 5
SLOWEST_UPLOAD = 2**14  # characters a second
# A request that was never answered is repeated to a gateway only while that surely still knows
# its run id. Later it might start the agent a second time, so the page only asks to join.
REPEAT_SECONDS = 120
TIME_SLICE = 1.5  # seconds that a gateway's run keeps its stream while another run waits for one
DIRECT_SILENCE = 30 * 60
LINGER = 10  # seconds that a stream may stay open after its run has ended
MAX_REFUSAL = 2**20  # characters of an error body that are read

# The action that ends the run; or join it again, after a pause ("dropped") or at once ("again").
type Outcome = Action | Literal["dropped", "again"]


class Driver(Protocol):
    thread: Thread

    def dispatch(self, action: Action) -> None: ...


class Connection:
    def __init__(self, run_id: str, driver: Driver, client: Client, network: Network) -> None:
        self._run_id, self._driver = run_id, driver
        self._client, self._network = client, network
        self._dialect = client.endpoint.dialect
        self._last_event = 0.0  # when one came, or else when the request was sent
        self._failures = 0
        self._fault: Closed | None = None  # what is wrong with the stream, which is then given up
        self._first_sent = self._run.began if self._run.link == "reconnecting" else 0.0
        self._cursor = ""  # of the last request, if that only asked to join

    @property
    def _is_current(self) -> bool:
        return bool((run := self._driver.thread.run) and run.id == self._run_id)

    @property
    def _run(self) -> Run:
        if not self._is_current:
            raise asyncio.CancelledError
        return self._driver.thread.active

    async def drive(self) -> None:
        try:
            while isinstance(outcome := await self._attempt(), str):
                if outcome == "dropped":
                    await self._wait_to_rejoin()
        except Exception as error:
            outcome = self._report_bug(error)
        self._driver.dispatch(outcome)

    def _report_bug(self, error: Exception) -> Closed:
        """Ends the run, so that the page does not show it as running for ever."""
        js.console.error(traceback.format_exc())
        return Closed(self._run_id, "bug", repr(error))

    async def _wait_to_rejoin(self) -> None:
        online = js.navigator.onLine
        link: Link = "lost" if online and self._failures >= LOST_AFTER else "reconnecting"
        if self._run.link not in (link, "lost"):
            self._driver.dispatch(LinkChanged(self._run_id, link))
        self._failures = await self._network.pause(self._failures)

    async def _attempt(self) -> Outcome:
        controller = js.AbortController.new()
        try:
            async with self._network.stream():
                run, context = self._run, self._next_context()
                try:
                    response = await self._request(context, controller.signal)
                except JsException:
                    return "dropped" if run.resumable else self._unreachable()
                except TimeoutError:
                    if not run.resumable:
                        return self._silent()
                    # A gateway sends nothing until its agent has answered, so the link may be fine.
                    return "dropped" if run.cursor else "again"
                return await self._take(response, context)
        finally:
            controller.abort()

    def _next_context(self) -> RunContext:
        thread, run, endpoint = self._driver.thread, self._run, self._client.endpoint
        self._first_sent, self._last_event = self._first_sent or now(), now()
        self._cursor = run.cursor or ("0" if now() - self._first_sent > REPEAT_SECONDS else "")
        joining: RunInput = {"threadId": thread.id, "runId": run.id, "messages": []}
        asked = joining if self._cursor else run_input(thread)
        return RunContext(asked, thread.session_id, endpoint.url, endpoint.model)

    async def _request(self, context: RunContext, signal: Js) -> Js:
        thread, headers = self._driver.thread, {"Accept": "text/event-stream"}
        if self._cursor:  # this only joins, and can never start the agent again
            headers[CURSOR_HEADER] = self._cursor
            url, body = context.url, dump_json({"threadId": thread.id, "runId": self._run_id})
        else:
            url, body = self._dialect.request(context)
        sending = {"method": "POST", "body": body} if body else {}
        if body:
            headers["Content-Type"] = "application/json"
        headers = await self._client.headers() | headers
        for tap in self._network.taps:
            tap.requested(thread, url, headers, body, self._dialect)
        async with asyncio.timeout(self._max_silence + len(body) / SLOWEST_UPLOAD):
            return await self._client.fetch(url, headers, signal=signal, **sending)

    @property
    def _max_silence(self) -> float:
        if self._run.resumable:
            return GATEWAY_SILENCE
        return self._dialect.max_silent_minutes * 60 or DIRECT_SILENCE

    def _unreachable(self) -> Closed:
        cause, origin = self._client.why_unreachable()
        if cause == "cors" and self._dialect.cors_hint:
            return self._fail(failures.cors(self._dialect, origin))
        return Closed(self._run_id, cause, origin)

    def _silent(self) -> Closed:
        if self._dialect.max_silent_minutes:
            return self._fail(failures.stalled(self._dialect))
        return Closed(self._run_id, "silent")

    def _fail(self, error: Event) -> Closed:
        self._driver.dispatch(Received(self._run_id, now(), [error]))
        return Closed(self._run_id, "ended")

    async def _take(self, response: Js, context: RunContext) -> Outcome:
        run, status = self._run, response.status
        says_gateway = response.headers.has(GATEWAY_HEADER)
        is_gateway = run.resumable or (says_gateway and self._dialect.can_resume)
        if run.resumable and not says_gateway and status in (502, 503, 504):
            return "dropped"  # a proxy's error: the run may be going on behind it
        if self._cursor and not says_gateway and (status == 403 or response.redirected):
            return "dropped"  # a proxy wants a new sign-in, and the run goes on behind it
        if is_gateway and self._cursor and status == 410 and not run.cursor:
            return Closed(run.id, "unreachable")  # the request never got there
        if is_gateway and self._cursor and status in (204, 410):
            return Closed(run.id, "ended" if status == 204 else "gone")
        if self._cursor and run.phase != "ended" and (status in (401, 408, 429) or status >= 500):
            if refusal(status, await _read_start(response)).code == TOKEN_CODE:
                self._network.ask_for_token()
            return "dropped"  # the run goes on, and these errors are temporary
        kind = (response.headers.get("Content-Type") or "").partition(";")[0].strip().lower()
        # Over plain HTTP, a browser takes headers that were cut short for a whole response.
        is_not_stream = status <= 200 and kind != "text/event-stream"
        if run.resumable and is_not_stream and not response.headers.has("Content-Length"):
            if not await _read_start(response):
                return "dropped"
            return Closed(run.id, "page" if kind == "text/html" else "content-type", kind)
        if not response.ok:
            retry_after = response.headers.get("Retry-After") or ""
            said = failures.refusal_body(self._dialect, status, await _read_start(response))
            return Refused(run.id, status, said, retry_after)
        if kind == "text/html":
            return Closed(run.id, "page")
        if not response.body:
            return Closed(run.id, "ended")
        if kind not in ("text/event-stream", "text/plain", ""):
            return Closed(run.id, "content-type", kind)
        self._driver.dispatch(Connected(run.id, is_gateway))
        reader = self._dialect.reader(context, run.cursor)
        body = TextBody(response.body, self._on_chunk)

        def fold_small_text() -> None:
            self._fold(body.take_if_small(), reader)
            if self._fault:
                body.wake()

        self._network.before_frame.append(fold_small_text)
        try:
            return await self._read(body, reader)
        finally:
            self._network.before_frame.remove(fold_small_text)
            self._network.is_flooded = False
            body.close()

    async def _read(self, body: TextBody, reader: EventReader) -> Outcome:
        run, began = self._run, monotonic()
        while not body.is_spent:
            text = await body.next()
            self._network.is_flooded = body.has_backlog
            self._fold(text, reader)
            if self._fault:
                return self._fault
            if not text and self._run.phase == "ended" and now() - self._run.heard > LINGER:
                return Closed(run.id, "ended")
            if not text and monotonic() - body.last_read > self._max_silence:
                return "dropped" if run.resumable else self._silent()
            # By events, not bytes: a server may send keep-alive comments while its model is stuck.
            if 0 < self._dialect.max_silent_minutes * 60 < now() - self._last_event:
                return self._silent()
            # Not in the middle of a first frame: a large one would never arrive.
            can_pause = reader.cursor != run.cursor or monotonic() - body.last_read > TIME_SLICE
            should_yield = self._network.has_waiting_streams and monotonic() - began > TIME_SLICE
            if should_yield and can_pause and run.resumable and self._run.phase != "ended":
                return "again"
        if run.resumable:  # a gateway sends a half frame again, and says so when the log is over
            return Closed(run.id, "ended") if self._run.phase == "ended" else "dropped"
        self._deliver("", reader.close(), "")
        return self._fault or Closed(run.id, "dropped" if body.was_cut else "ended")

    def _on_chunk(self, text: str) -> None:
        for tap in self._network.taps:
            tap.chunk(self._run_id, text)
        self._network.ask_for_frame()

    def _fold(self, text: str, reader: EventReader) -> None:
        """It never raises, since the painter calls it too."""
        if text and not self._fault and self._is_current:
            self._failures = 0
            try:
                self._deliver(text, reader.feed(text), reader.cursor)
            except Exception as error:
                self._fault = self._report_bug(error)

    def _deliver(self, text: str, decoded: Decoded[Event], cursor: str) -> None:
        run = self._run
        for tap in self._network.taps:
            tap.read(run.id, text, decoded)
        if decoded.events or decoded.warnings:
            self._last_event = now()
            cursor = cursor if run.resumable else ""
            self._driver.dispatch(Received(run.id, now(), condense(decoded.events), cursor))
        if decoded.fault:
            self._fault = Closed(run.id, "malformed", decoded.fault)


async def _read_start(response: Js) -> str:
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
