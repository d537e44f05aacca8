"""The frame's end of the bridge to a page that shows it as a widget. embed.js is the other end."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

import js

from booth.browser.platform.bridge import Js, by_id, listen
from booth.wire.jsontext import dump_json


class HostPage:
    """Messages are JSON text, and pass only between this frame and its parent at `origin`."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self.commands: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        listen(js.window, "message", self._on_message)
        listen(js.window, "keydown", self._on_key, capture=True)
        by_id("header").style.paddingRight = "3.5rem"  # the host's close button lies there

    @staticmethod
    def is_allowed(origin: str, allowed: Sequence[str]) -> bool:
        return js.parent != js.window and origin in (js.location.origin, *allowed)

    def tell(self, kind: str, **detail: object) -> None:
        js.parent.postMessage(dump_json({"booth": kind, **detail}), self._origin)

    def _on_message(self, event: Js) -> None:
        is_host = event.origin == self._origin and event.source == js.parent
        # The host page's other scripts may post to every frame.
        if is_host and isinstance(event.data, str) and event.data.startswith('{"booth":'):
            self.commands.put_nowait(json.loads(event.data))

    def _on_key(self, event: Js) -> None:
        if getattr(event, "key", "") == "Escape" and not event.isComposing:
            is_taken = js.document.querySelector(".menu, .editor, .panel, .toggled, dialog[open]")
            if not is_taken:
                self.tell("close")


def open_at(fragment: str) -> None:
    js.history.replaceState(None, "", fragment or "#/")


def start_over() -> None:
    open_at("")
    js.location.reload()
