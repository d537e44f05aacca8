"""Has the worker in static/pictures.js draw a picture, in the colours that the page has now."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

import js
from pyodide.ffi import create_proxy

from booth.browser.platform.bridge import listen
from booth.browser.platform.bundles import npm_url

SECONDS = 20  # for one picture, not counting the download of its library
SCRIPTS = {
    "mermaid": ["mermaid/dist/mermaid.min.js"],
    "vega-lite": [
        "vega/build/vega.min.js",
        "vega-lite/build/vega-lite.min.js",
        "vega-interpreter/build/vega-interpreter.js",
    ],
}
_COLOURS = "accent bubble edge line muted raised sunken text"
_TINT = "color-mix(in srgb, var(--accent) 12%, var(--raised))"


class Painter:
    def __init__(self, on_theme_change: Callable[[], None]) -> None:
        self._worker: Any = None
        self._dark = js.matchMedia("(prefers-color-scheme: dark)")
        listen(self._dark, "change", lambda _: on_theme_change())

    @property
    def is_dark(self) -> bool:
        return bool(self._dark.matches)

    async def draw(self, language: str, source: str, width: int) -> dict[str, Any]:
        """One at a time. Gives `svg`, `width`, `height` and `description`, or else `failure`."""
        scripts = [*map(npm_url, SCRIPTS[language])]
        job = {"language": language, "source": source, "scripts": scripts, "width": width}
        answer = await self._ask(json.dumps(job | {"theme": self._theme()}))
        if answer.get("failure") in ("download", "time"):  # a worker remembers a failed import
            self._worker.terminate()
            self._worker = None
        return answer

    async def _ask(self, job: str) -> dict[str, Any]:
        answers: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._worker = self._worker or js.Worker.new(js.booth.urlOf("pictures.js"), type="module")
        channel = js.MessageChannel.new()
        on_answer = create_proxy(lambda event: answers.put_nowait(json.loads(event.data)))
        on_error = create_proxy(lambda _: answers.put_nowait({"failure": "download"}))
        channel.port1.onmessage, self._worker.onerror = on_answer, on_error
        self._worker.postMessage(job, js.Array.of(channel.port2))
        try:
            answer = await answers.get()
            return await asyncio.wait_for(answers.get(), SECONDS) if "started" in answer else answer
        except TimeoutError:
            return {"failure": "time"}
        finally:
            channel.port1.onmessage = self._worker.onerror = None
            channel.port1.close()
            on_answer.destroy()
            on_error.destroy()

    def _theme(self) -> dict[str, object]:
        """Through a pixel, since the libraries read neither `light-dark()` nor `oklch()`."""
        probe = js.document.body.appendChild(js.document.createElement("canvas"))
        pixel = probe.getContext("2d", willReadFrequently=True)
        theme: dict[str, object] = {"isDark": self.is_dark}
        colours = {name: f"var(--{name})" for name in _COLOURS.split()} | {"tint": _TINT}
        for name, colour in colours.items():
            probe.style.color = colour
            pixel.fillStyle = js.getComputedStyle(probe).color
            pixel.fillRect(0, 0, 1, 1)
            theme[name] = "#" + pixel.getImageData(0, 0, 1, 1).data.to_bytes()[:3].hex()
        probe.remove()
        return theme
