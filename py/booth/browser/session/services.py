"""What every conversation of a page shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from booth.browser.net.network import Network
from booth.browser.session.stops import Stops
from booth.browser.store.database import Database, StorageFailed
from booth.browser.store.tabs import Tabs
from booth.browser.store.thread_index import ThreadIndex
from booth.chat.items import Call
from booth.chat.problems import Problem
from booth.chat.thread import Offer, Thread

if TYPE_CHECKING:
    from booth.browser.session.conversation import Conversation


class PageTools(Protocol):
    """What the page's own Python brings to a run."""

    def offer(self, thread: Thread) -> Offer: ...

    async def headers(self) -> dict[str, str]: ...

    async def run_tool(self, call: Call, thread_id: str) -> tuple[str, str]:
        """Its result, and its error if it failed."""


@dataclass
class Services:
    database: Database
    index: ThreadIndex
    tabs: Tabs
    network: Network
    stops: Stops
    tools: PageTools
    on_change: Callable[[Conversation], None]
    on_conflict: Callable[[Conversation], None]
    on_storage: Callable[[StorageFailed | None], None]  # after each save
    complain: Callable[[Problem], None]
    warn: Callable[[str], None]
