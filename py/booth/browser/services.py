"""What every conversation of a page shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from booth.browser.database import Database, StorageFailed
from booth.browser.extension import Extension
from booth.browser.library import Library
from booth.browser.network import Network
from booth.browser.stops import Stops
from booth.browser.tabs import Tabs
from booth.chat.problems import Problem

if TYPE_CHECKING:
    from booth.browser.conversation import Conversation


@dataclass
class Services:
    database: Database
    library: Library
    tabs: Tabs
    network: Network
    stops: Stops
    extension: Extension
    on_change: Callable[[Conversation], None]
    on_conflict: Callable[[Conversation], None]
    on_storage: Callable[[StorageFailed | None], None]  # after each save
    complain: Callable[[Problem], None]
    warn: Callable[[str], None]
