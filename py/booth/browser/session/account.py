"""The signed-in user's session, and erasing what this browser holds of theirs."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import js
from pyodide.ffi import JsException, to_js

from booth.browser.platform.bridge import Js, listen, recall, remember
from booth.browser.store.database import erase_scopes, has_records
from booth.storage.store import StorageFailed

RETURN_TO = "return to"  # the server's redirect to a sign-in writes it too
TIMEOUT = 20_000  # ms


class NotSignedIn(Exception):
    """The server, or a proxy in front of it, wants a sign-in."""


async def fetch_settings(headers: dict[str, str]) -> str:
    """Raises NotSignedIn, or OSError if the server does not say."""
    return await _fetch("GET", "settings.json", headers)


async def end_session(url: str) -> str:
    """Gives the address to go to next. Raises NotSignedIn or OSError."""
    return str(json.loads(await _fetch("POST", url, {}))["url"])


async def _fetch(method: str, url: str, headers: dict[str, str]) -> str:
    options = {"cache": "no-store", "redirect": "manual", "signal": js.AbortSignal.timeout(TIMEOUT)}
    try:
        response = await js.fetch(url, method=method, headers=to_js([*headers.items()]), **options)
        text: str = await response.text()
    except JsException as error:
        raise OSError(error.name) from None
    if response.status in (401, 403) or response.type == "opaqueredirect":
        raise NotSignedIn(text)
    if not response.ok:
        raise OSError(f"HTTP {response.status}")
    return text


def leave_to_sign_in(url: str = "") -> None:
    """With no URL it reloads, and whoever refuses the page leads to the sign-in."""
    remember(RETURN_TO, js.location.hash, "sessionStorage")
    if url:
        # The server knows the page's path, but not its query, such as a shared link's.
        login = js.URL.new(url, js.location.href)
        login.searchParams.set("next", login.searchParams.get("next") + js.location.search)
        js.location.assign(login.href)
    else:
        js.location.reload()


def arrive(owner: str) -> bool:
    """Whether the tab is back from signing in. If so, the address is again what it was."""
    if fragment := recall(RETURN_TO, "sessionStorage"):
        remember(RETURN_TO, "", "sessionStorage")
        if not js.location.hash:
            js.history.replaceState(None, "", fragment)
    if recall("user", "sessionStorage") not in ("", owner):  # this tab missed their sign-out
        _forget("sessionStorage")
    remember("user", owner, "sessionStorage")
    return bool(fragment)


def on_return(check: Callable[[], object]) -> None:
    listen(js.window, "focus", lambda _: check())
    listen(js.document, "visibilitychange", lambda _: js.document.hidden or check())


def on_sign_out(owner: str, follow: Callable[[], object]) -> None:
    """For when the user signs out in another tab."""
    listen(_channel(owner), "message", lambda _: follow())
    # A page that the Back button restores has heard nothing meanwhile.
    listen(js.window, "pageshow", lambda event: event.persisted and js.location.reload())


def announce_sign_out(owner: str) -> None:
    _channel(owner).postMessage("")


@cache  # a channel does not hear itself
def _channel(owner: str) -> Js:
    return js.BroadcastChannel.new(f"booth sign-out {owner}")


async def has_conversations(owner: str) -> bool:
    with suppress(StorageFailed):
        return await has_records(f"owner {owner} ")
    return False


async def erase(owner: str) -> None:
    """This tab stores nothing afterwards, so it must leave. Raises StorageFailed."""
    _forget("sessionStorage")
    _forget("localStorage", owner)
    with suppress(JsException, AttributeError):  # plain HTTP has no caches
        await js.caches.delete(f"booth {js.URL.new('.', js.location.href).href}")
    try:
        await erase_scopes(f"owner {owner} ")
    except StorageFailed as error:
        if error.reason != "SecurityError":  # where storage is blocked, nothing was stored
            raise


def leave(url: str) -> None:
    js.document.body.hidden, js.document.title = True, ""
    js.location.replace(url)


def _forget(area: str, mark: str = "") -> None:
    with suppress(JsException):
        storage = getattr(js, area)
        for key in list(js.Object.keys(storage)):
            if key.startswith("booth ") and mark in key:
                storage.removeItem(key)
