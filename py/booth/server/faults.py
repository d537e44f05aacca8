"""`INJECT=KIND`: breaks a stream on purpose, to show what the page does about it."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial

from booth.server.errors import SetupError, refusal
from booth.server.gateway.endpoint import Writes, writes
from booth.server.gateway.frames import event_type, frame_of
from booth.server.gateway.sources import Call, Frames, Source

KINDS = ("error", "unknown", "malformed", "truncate", "stall", "http500", "split")
DELTAS_BEFORE_FAULT = 8
HINT = "This fault was asked for with INJECT. Start the server without it."
EVENTS: dict[str, dict[str, object]] = {
    "error": {
        "type": "RUN_ERROR",
        "message": "The agent failed.",
        "code": "injected",
        "hint": HINT,
    },
    "unknown": {"type": "INVENTED_EVENT", "note": "No version of AG-UI has this."},
    "malformed": {"type": "TEXT_MESSAGE_CONTENT", "messageId": "injected", "delta": 42},
}
# Inside a field's name, inside a character, and between the line ends that close a frame.
CUTS = re.compile(rb"(?<=\nda)|(?<=[\xc0-\xff])|(?<=\n)(?=\n)")


class Fault:
    def __init__(self, kind: str) -> None:
        if kind and kind not in KINDS:
            raise SetupError(f"INJECT must be one of {', '.join(KINDS)}; not {kind!r}.")
        self._kind = kind
        self.writes: Writes = _split_writes if kind == "split" else writes

    def source(self, sound: Source) -> Source:
        return sound if self._kind in ("", "split") else partial(_broken, self._kind, sound)


async def _broken(kind: str, source: Source, call: Call) -> Frames:
    if kind == "http500":
        raise refusal(500, "The agent's server failed.", HINT)
    deltas, is_due = 0, True
    async with aclosing(source(call)) as frames:
        yield await anext(frames)
        async for arrived in frames:
            for frame in arrived:
                name = event_type(frame)
                if is_due and (deltas == DELTAS_BEFORE_FAULT or name == "RUN_FINISHED"):
                    is_due = False
                    if kind in EVENTS:
                        yield [frame_of(EVENTS[kind])]
                    if kind == "stall":
                        await asyncio.Event().wait()
                    if kind != "unknown":
                        return
                deltas += name == "TEXT_MESSAGE_CONTENT"
                yield [frame]


async def _split_writes(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    async for piece in writes(pieces):
        for part in CUTS.split(piece):
            yield part
            await asyncio.sleep(0.005)  # or the network joins the parts again
