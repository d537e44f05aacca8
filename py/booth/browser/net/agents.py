"""Which agent the page talks to, and whether a link may choose it."""

import json
from dataclasses import dataclass, replace

import js
from pyodide.ffi import JsException

from booth.browser.platform.bridge import Js, new_id, recall, remember
from booth.settings import Agent, Dialect, Settings
from booth.wire.gateway import VISITOR_HEADER

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Endpoint:
    url: str
    dialect: Dialect
    is_gateway: bool
    is_scripted: bool
    desk: str  # the URL of the folder of the desk's endpoints, if there may be one
    is_vouched_for: bool  # by the site's owner, not only by a link
    home: str  # the chat line's URL: threads and credentials belong to it
    line: str = "chat"

    @property
    def is_foreign(self) -> bool:
        return bool(js.URL.new(self.url).origin != js.location.origin)

    def on_line(self, line: str) -> Endpoint:
        if line == "chat":
            return replace(self, url=self.home, line=line)
        last = "stream" if self.dialect == "simple" else "agent"
        return replace(self, url=f"{self.desk}{line}/{last}", line=line)


def parse_url(text: str) -> Js:
    """By the browser's own rules, which are the ones that a request will follow."""
    try:
        url = js.URL.new(text, js.location.href)
    except JsException:
        return None
    url.hash = ""
    return url if url.protocol in ("http:", "https:") else None


def option(name: str) -> str:
    return js.URLSearchParams.new(js.location.search).get(name) or ""


def link_with(**options: str) -> str:
    """This page's address with some options changed; an empty one is taken out."""
    url = js.URL.new(js.location.href)
    for name, value in options.items():
        if value:
            url.searchParams.set(name, value)
        else:
            url.searchParams.delete(name)
    if "agent" in options:
        url.hash = ""
    return str(url.href)


def chosen_endpoint(settings: Settings) -> Endpoint | None:
    known = {url.href: a for a in settings.get("agents", []) if (url := parse_url(a["url"]))}
    asked = option("agent")
    if not (url := parse_url(asked) if asked else next(map(parse_url, known), None)):
        return None
    agent: Agent = known.get(url.href, {"url": url.href})
    dialect: Dialect = agent.get("dialect", "agui")
    desk = (
        js.URL.new(agent["desk"].rstrip("/") + "/", js.location.href).href
        if "desk" in agent
        else ""
    )
    address, wanted = url.href, option("dialect")
    if wanted == "simple" and dialect == "agui" and desk:
        address = f"{desk}chat/stream"
    if wanted in ("simple", "agui"):
        dialect = "simple" if wanted == "simple" else "agui"
    if dialect == "simple":
        desk = desk or js.URL.new("../", address).href
    origins = {js.location.origin, *(js.URL.new(each).origin for each in known)}
    origins |= {o.origin for each in settings.get("trustedOrigins", []) if (o := parse_url(each))}
    on_loopback = url.hostname in _LOOPBACK and js.location.hostname in _LOOPBACK
    return Endpoint(
        address,
        dialect,
        is_gateway=dialect == "agui" and agent.get("gateway", False),
        is_scripted=agent.get("scripted", False),
        desk=desk,
        is_vouched_for=url.origin in origins or on_loopback,
        home=address,
    )


def is_trusted(endpoint: Endpoint) -> bool:
    return endpoint.is_vouched_for or bool(recall(f"trusts {endpoint.home}"))


def trust(url: str) -> None:
    remember(f"trusts {url}", "yes")


def saved_headers(url: str) -> dict[str, str]:
    headers: dict[str, str] = json.loads(recall(f"headers {url}", "sessionStorage") or "{}")
    return headers


def save_headers(url: str, headers: dict[str, str]) -> None:
    remember(f"headers {url}", json.dumps(saved_headers(url) | headers), "sessionStorage")


def visitor_header() -> dict[str, str]:
    """A gateway on another origin gets no cookie, and tells visitors apart by this."""
    if not recall("visitor"):
        remember("visitor", new_id())
    return {VISITOR_HEADER: recall("visitor") or new_id()}
