"""A run that belongs to no conversation, and is never repeated or joined again."""

from collections.abc import AsyncGenerator

import js
from pyodide.ffi import JsException

from booth.browser.net.requests import TIMEOUT, Client, RequestFailed, accepted
from booth.chat import problems
from booth.wire.events import Event
from booth.wire.jsontext import dump_json
from booth.wire.messages import RunInput
from booth.wire.stream import EventReader


async def events_of(client: Client, run: RunInput) -> AsyncGenerator[Event]:
    """Raises RequestFailed. To close this is to close the connection."""
    controller, reader = js.AbortController.new(), EventReader()
    signal = js.AbortSignal.any(
        js.Array.of(controller.signal, js.AbortSignal.timeout(TIMEOUT * 1000))
    )
    headers = await client.headers()
    headers |= {"Accept": "text/event-stream", "Content-Type": "application/json"}
    try:
        response = await client.fetch(
            client.endpoint.url, headers, method="POST", body=dump_json(run), signal=signal
        )
        if not response.ok or not response.body:
            accepted(response.status, await response.text())
            return
        pieces = response.body.pipeThrough(js.TextDecoderStream.new()).getReader()
        while not (piece := await pieces.read()).done:
            for event in reader.feed(piece.value).events:
                yield event
        for event in reader.close().events:
            yield event
    except JsException:
        cause, detail = client.why_unreachable()
        raise RequestFailed(problems.FAILED[cause]._replace(said=detail)) from None
    finally:
        controller.abort()
