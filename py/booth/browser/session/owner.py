"""Reloads the page when another user signs in, so that it never shows the last one's data."""

import json
from contextlib import suppress

import js
from pyodide.ffi import JsException

from booth.browser.net.agents import option
from booth.browser.platform.bridge import Js, listen, spawn


def watch_owner(owner: str) -> None:
    """Asks the server when another tab starts as someone else, and when this tab is back."""
    if option("embed"):  # in the widget, the host page says who is signed in
        return

    def check(_: Js = None) -> None:
        if not js.document.hidden:
            spawn(_reload_unless(owner))

    channel = js.BroadcastChannel.new(f"booth owner {js.URL.new('.', js.location.href).href}")
    listen(channel, "message", lambda event: event.data == owner or spawn(_reload_unless(owner)))
    channel.postMessage(owner)
    if owner:
        listen(js.document, "visibilitychange", check)
        listen(js.window, "focus", check)


async def _reload_unless(owner: str) -> None:
    with suppress(JsException, ValueError):  # offline, so nobody else has signed in
        response = await js.fetch("settings.json", cache="no-store")
        is_other = response.ok and json.loads(await response.text()).get("owner", "") != owner
        if is_other or (owner and response.status in (401, 403)):
            js.location.reload()
