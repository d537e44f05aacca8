"""Which agent the page talks to, and whether a link may choose it."""

import json
from dataclasses import dataclass, replace

import js
from pyodide.ffi import JsException

from booth.browser.platform.bridge import Js, new_id, recall, remember
from booth.settings import Agent, Settings
from booth.view.words import Words
from booth.wire import dialects
from booth.wire.dialects import Dialect
from booth.wire.gateway import VISITOR_HEADER

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Endpoint:
    url: str
    home: str  # the chat line's URL: threads and credentials belong to it
    id: str  # tells apart the agents, or the models, that one URL has served
    owner: str  # the signed-in user, if there is one: threads and credentials are theirs alone
    name: str  # in the page's language
    dialect: Dialect
    model: str
    switchable: bool  # a conversation may move between the agents that say so
    is_gateway: bool
    is_scripted: bool
    is_vouched_for: bool  # by the site's owner, not only by a link
    desk: str  # the URL of the folder of the desk's endpoints, if there may be one
    line: str = "chat"

    @property
    def is_foreign(self) -> bool:
        return bool(js.URL.new(self.url).origin != js.location.origin)

    @property
    def link(self) -> str:
        """The page's address for one of the site's agents."""
        return link_with(agent=self.home, dialect="", model=self.model)

    def on_line(self, line: str) -> Endpoint:
        url = self.home if line == "chat" else f"{self.desk}{line}/{self.dialect.desk_path}"
        return replace(self, url=url, line=line)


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


def site_endpoints(settings: Settings) -> list[Endpoint]:
    """The agents that the settings list, in their order."""
    return [_endpoint(agent, settings) for agent in _site_agents(settings)]


def chosen_endpoint(settings: Settings) -> Endpoint | None:
    """The agent that the page's address names, or else the site's first.

    Raises UnknownDialect, so call it after the `--app` file has registered its own.
    """
    agents = _site_agents(settings)
    if asked := option("agent"):
        if not (url := parse_url(asked)):
            return None
        agents = [each for each in agents if each["url"] == url.href] or [{"url": url.href}]
    if not agents:
        return None
    model = option("model")
    agent = next((each for each in agents if each.get("model") == model), agents[0]).copy()
    usual = _dialect_of(agent)
    dialect = dialects.named(option("dialect") or usual.name)
    agent["dialect"] = dialect.name
    if dialect is not usual and dialect.desk_path and "desk" in agent:
        agent["url"] = f"{agent['desk']}chat/{dialect.desk_path}"
    if dialect.takes_model and model and model != agent.get("model"):
        agent["model"] = agent["name"] = model
    return _endpoint(agent, settings)


def _site_agents(settings: Settings) -> list[Agent]:
    """With absolute URLs."""
    agents: list[Agent] = []
    for agent in settings.get("agents", []):
        if url := parse_url(agent["url"]):
            agents.append(agent | {"url": url.href})
            if "desk" in agent:
                folder = agent["desk"].rstrip("/") + "/"
                agents[-1]["desk"] = js.URL.new(folder, js.location.href).href
    return agents


def _endpoint(agent: Agent, settings: Settings) -> Endpoint:
    url, model, dialect = agent["url"], agent.get("model", ""), _dialect_of(agent)
    desk = js.URL.new(dialect.path_to_desk, url).href if dialect.path_to_desk else ""
    return Endpoint(
        url=url,
        home=url,
        id=agent.get("id", model),
        owner=settings.get("owner", ""),
        name=page_words().choose(agent.get("name", model or url)),
        dialect=dialect,
        model=model,
        switchable=agent.get("switchable", False),
        is_gateway=dialect.can_resume and agent.get("gateway", False),
        is_scripted=agent.get("scripted", False),
        is_vouched_for=_is_vouched_for(js.URL.new(url), settings),
        desk=agent.get("desk", desk),
    )


def _dialect_of(agent: Agent) -> Dialect:
    return dialects.named(agent.get("dialect", dialects.DEFAULT.name))


def page_words() -> Words:
    return Words(js.document.documentElement.lang)


def _is_vouched_for(url: Js, settings: Settings) -> bool:
    listed = [agent["url"] for agent in settings.get("agents", [])]
    trusted = map(parse_url, [js.location.href, *listed, *settings.get("trustedOrigins", [])])
    on_loopback = url.hostname in _LOOPBACK and js.location.hostname in _LOOPBACK
    return on_loopback or any(each and each.origin == url.origin for each in trusted)


def is_trusted(endpoint: Endpoint) -> bool:
    return endpoint.is_vouched_for or bool(recall(_key("trusts", endpoint.home, endpoint.owner)))


def trust(url: str, owner: str) -> None:
    remember(_key("trusts", url, owner), "yes")


def saved_headers(url: str, owner: str) -> dict[str, str]:
    saved = recall(_key("headers", url, owner), "sessionStorage")
    headers: dict[str, str] = json.loads(saved or "{}")
    return headers


def save_headers(url: str, headers: dict[str, str], owner: str) -> None:
    """They stay in this tab, and go only to that agent, for that user."""
    # `fetch` throws on other values, and the server would never get to ask again.
    sendable = {name: it for name, it in headers.items() if it.isascii() and it.isprintable()}
    merged = saved_headers(url, owner) | sendable
    remember(_key("headers", url, owner), json.dumps(merged), "sessionStorage")


def visitor_header(owner: str) -> dict[str, str]:
    """A gateway on another origin gets no cookie, and tells visitors apart by this."""
    key = _key("visitor", owner)
    if not recall(key):
        remember(key, new_id())
    return {VISITOR_HEADER: recall(key) or new_id()}


def _key(*parts: str) -> str:
    return " ".join(filter(None, parts))
