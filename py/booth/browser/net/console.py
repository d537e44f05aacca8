"""In debug mode, lists each decoded event in the console, and each warning once."""

import js

from booth.chat.thread import Thread
from booth.wire.decode import Decoded
from booth.wire.dialects import Dialect
from booth.wire.events import Event
from booth.wire.jsontext import dump_json

ONE_BY_ONE = 100  # events; a larger batch is one entry, since each entry is slow to make
LONGEST = 2000  # characters of one event


class ConsoleTap:
    def __init__(self) -> None:
        self._warned: set[str] = set()

    def requested(
        self, thread: Thread, url: str, headers: dict[str, str], body: str, dialect: Dialect
    ) -> None:
        js.console.log(f"[booth] {'POST' if body else 'GET'} {url}")

    def chunk(self, run_id: str, text: str) -> None:
        """DevTools' Network tab shows these."""

    def read(self, run_id: str, text: str, decoded: Decoded[Event]) -> None:
        if len(decoded.events) > ONE_BY_ONE:
            listed = dump_json(decoded.events).replace('},{"type":', '},\n{"type":')
            js.console.log(f"[booth] {len(decoded.events)} events", listed)
        else:
            for event in decoded.events:
                js.console.log(f"[booth] {event['type']}", dump_json(event)[:LONGEST])
        for warning in decoded.warnings:
            self.warn(warning)

    def warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            js.console.warn("[booth]", warning)
