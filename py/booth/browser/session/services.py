"""What every conversation of a page shares."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from booth.browser.net.agents import Endpoint
from booth.browser.net.network import Network
from booth.browser.net.requests import Client
from booth.browser.session.stops import Stops
from booth.browser.store.tabs import Tabs
from booth.chat.items import Call
from booth.chat.problems import Problem
from booth.chat.thread import Offer, Thread
from booth.storage.index import ThreadIndex
from booth.storage.store import StorageFailed, Summary, ThreadStore


class PageTools(Protocol):
    """What the page's own Python brings to a run."""

    def offer(self, thread: Thread) -> Offer: ...

    async def headers(self) -> dict[str, str]: ...

    async def run_tool(self, call: Call, thread_id: str) -> tuple[str, str]:
        """Its result, and its error if it failed."""


class ServerStore(ThreadStore, Protocol):
    def client(self, agent: Endpoint, headers: Callable[[], Awaitable[dict[str, str]]]) -> Client:
        """One that leaves out of a request the attachments that the server has."""


@dataclass
class Services:
    store: ThreadStore
    index: ThreadIndex
    tabs: Tabs
    network: Network
    stops: Stops
    tools: PageTools
    on_change: Callable[[str], None]  # given a thread's id
    on_conflict: Callable[[str], None]
    on_storage: Callable[[StorageFailed | None], None]  # after each save
    complain: Callable[[Problem], None]
    warn: Callable[[str], None]
    is_shared: bool  # the store is a server's: no lock reaches all who write to it

    async def put_summary(self, summary: Summary) -> None:
        """Shows it, stores it, and tells the other tabs."""
        self.index.note(summary)
        try:
            await self.store.put_summary(summary)
        except StorageFailed as error:
            self.on_storage(error)
        else:
            self.tabs.tell("saved", summary.id, summary=summary, tickets=[])
