"""A frame with an opaque origin, for HTML that is not ours. See site/static/sandbox.html."""

from collections.abc import Callable

import js
from pyodide.ffi import create_proxy

from booth.browser.platform.bridge import Js
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import JsonObject

# Never allow-same-origin: the file is the site's own, so the app could then read the conversations.
FLAGS = "allow-scripts allow-forms"


class Sandbox:
    def __init__(
        self, holder: Js, title: str, html: str, policy: str, on_message: Callable[[str], object]
    ) -> None:
        self._document = {"html": html, "policy": policy, "title": title}
        self._on_message = on_message
        self._listener = create_proxy(self._on_event)
        js.addEventListener("message", self._listener)
        self.frame = frame = js.document.createElement("iframe")
        frame.setAttribute("sandbox", FLAGS)
        frame.title, frame.src = title, js.booth.urlOf("sandbox.html")
        holder.replaceChildren(frame)

    @property
    def has_focus(self) -> bool:
        return bool(js.document.activeElement == self.frame)

    def post(self, message: JsonObject) -> None:
        if self.frame.isConnected:
            self.frame.contentWindow.postMessage(dump_json(message), "*")  # its origin has no name

    def remove(self) -> None:
        js.removeEventListener("message", self._listener)
        self._listener.destroy()
        self.frame.remove()

    def _on_event(self, event: Js) -> None:
        if not self.frame.isConnected or not js.Object.is_(event.source, self.frame.contentWindow):
            return
        if event.data == "ready":  # again whenever the browser reloads the frame
            self.post(self._document)
        else:
            self._on_message(event.data[1:-1])  # less the brackets that the frame adds


def dark_scheme() -> Js:
    return js.matchMedia("(prefers-color-scheme: dark)")


def appearance() -> JsonObject:
    """What an app should take from the page, by the names that MCP Apps use."""
    return {
        "theme": "dark" if dark_scheme().matches else "light",
        "locale": js.document.documentElement.lang,
        "timeZone": js.Intl.DateTimeFormat().resolvedOptions().timeZone,
    }


def open_link(url: str) -> None:
    """For a frame, which may not open one itself. Browsers allow it only during a press."""
    js.open(url, "_blank", "noopener,noreferrer")
