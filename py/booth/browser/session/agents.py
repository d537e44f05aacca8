"""The agents that share one list of conversations, and the scopes that their data is kept in."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

import js

from booth.browser.net.agents import Endpoint
from booth.browser.net.requests import Client
from booth.chat import actions
from booth.storage.store import Summary


class RemoteSessions(Protocol):
    """Conversations that the agent's own server holds. Each method raises RequestFailed."""

    async def listed(self, client: Client) -> list[Summary]: ...

    async def load(self, client: Client, name: str) -> actions.SessionLoaded: ...

    async def delete(self, client: Client, name: str) -> None: ...


class Agents:
    """The site's own agents share a list. One that only a link names has a list to itself."""

    def __init__(
        self,
        chosen: Endpoint,
        site: Sequence[Endpoint],
        headers: Callable[[], Awaitable[dict[str, str]]],
        sessions: RemoteSessions | None,
    ) -> None:
        self._headers, self._sessions = headers, sessions
        self.new_client: Callable[[Endpoint, Callable[[], Awaitable[dict[str, str]]]], Client] = (
            Client
        )
        self.all = tuple(site) if chosen in site else (chosen,)
        if chosen in site:
            shared = f"site {js.URL.new('.', js.location.href).href}"
        else:
            shared = f"{chosen.home} {chosen.id}".strip()
        ownerless = [shared, *(agent.home for agent in self.all)]  # format 1 used agents' URLs
        self.scopes = [f"owner {chosen.owner} {shared}"] if chosen.owner else ownerless
        self.unowned_scopes = ownerless if chosen.owner else []

    def find(self, url: str, agent_id: str) -> Endpoint | None:
        """With no id, as in format 1, it is whichever agent has the URL now."""
        here = (each for each in self.all if each.home == url and agent_id in ("", each.id))
        # A gateway gives an agent another URL when the order of its agents changes.
        moved = (each for each in self.all if each.is_gateway and agent_id and each.id == agent_id)
        return next(here, None) or next(moved, None)

    def of(self, summary: Summary) -> Endpoint | None:
        return self.find(summary.agent, summary.agent_id)

    def client(self, line: str, agent: Endpoint) -> Client:
        return self.new_client(agent.on_line(line), self._headers)

    def client_for(self, line: str, url: str, agent_id: str) -> Client | None:
        agent = self.find(url, agent_id)
        return self.client(line, agent) if agent else None

    def desk(self, client: Client) -> RemoteSessions | None:
        return self._sessions if client.endpoint.desk else None


def with_agent(summary: Summary, agent: Endpoint) -> Summary:
    return summary._replace(agent=agent.home, agent_id=agent.id)
