"""The agents that one server offers, and the ids that the page keeps their conversations by."""

import hashlib
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, cast

from starlette.routing import BaseRoute

from booth import settings as page
from booth.server.errors import SetupError

PASSWORD = re.compile(r"//[^/?#]*@")


@dataclass(frozen=True)
class Target:
    """An agent, with what the server and the page should know of it."""

    agent: object  # a URL, a function, or a framework's agent
    _: KW_ONLY
    name: page.Wording | None = None  # in the picker
    id: str | None = None  # conversations are kept by it; the page sees only a digest
    listing: Mapping[str, Any] = field(default_factory=dict)  # for its entry in `agents`
    settings: page.Settings = field(default_factory=page.Settings)  # defaults for the page
    endpoints: Mapping[str, object] = field(default_factory=dict)  # agents at api/KEY/agent
    routes: Sequence[BaseRoute] = ()  # under api/, behind the guard
    is_free: bool = False  # a run costs nothing, so it needs no token
    separates_visitors: bool = False  # it keys threads by visitor itself, so their ids are kept
    start: Callable[[], Awaitable[None]] | None = None
    close: Callable[[], Awaitable[None] | None] | None = None

    @property
    def public_id(self) -> str:
        identity = self.id or _identity(self.agent)
        return hashlib.sha256(f"agent {identity!a}".encode()).hexdigest()[:16]


def targets_of(agent: object) -> list[Target]:
    """From one agent, a list of them, or a dict of them by name."""
    if isinstance(agent, Mapping):
        named = [(name, _target(each)) for name, each in agent.items()]
        targets = [replace(each, name=name, id=each.id or name) for name, each in named]
    else:
        targets = [*map(_target, agent if isinstance(agent, list | tuple) else [agent])]
    if not targets:
        raise SetupError("There must be at least one agent.")
    if len({each.public_id for each in targets}) < len(targets):
        raise SetupError("Two of the agents cannot be told apart. Give each a name of its own.")
    if len(targets) > 1:
        return [replace(each, name=each.name or _name(each.agent)) for each in targets]
    return targets


def path_of(target: Target, targets: Sequence[Target]) -> str:
    """The agent's endpoint, under api/."""
    return "/agent" if target is targets[0] else f"/agents/{target.public_id}/agent"


def page_defaults(targets: Sequence[Target]) -> page.Settings:
    defaults: page.Settings = {}
    agents = []
    for target in targets:
        defaults = target.settings | defaults
        entry = {"url": "api" + path_of(target, targets), "id": target.public_id, "gateway": True}
        named = {"name": target.name} if target.name else {}
        agents.append(cast("page.Agent", {**entry, **named, **target.listing}))
    return defaults | {"agents": agents}


def _target(agent: object) -> Target:
    return agent if isinstance(agent, Target) else Target(agent)


def _identity(agent: object) -> str:
    if isinstance(agent, str):
        # Without the password: its digest could be guessed at, and a new one is no new agent.
        return PASSWORD.sub("//", agent, count=1)
    return f"{getattr(agent, '__module__', '')}:{_name(agent)}"


def _name(agent: object) -> str:
    if isinstance(agent, str):
        # Only the host: a path or a query may hold a key.
        return re.split("[/?#]", _identity(agent).partition("//")[2])[0]
    named = getattr(agent, "name", None) or getattr(agent, "__name__", None)
    return str(named or type(agent).__name__)
