"""The user's own Python, from `--app`, as the rest of the page sees it."""

from typing import TYPE_CHECKING

from booth.chat.items import Call, Entry, Signal
from booth.chat.thread import Offer, Thread
from booth.markup import Markup

if TYPE_CHECKING:
    from booth.browser.conversation import Conversation
    from booth.browser.page import Page


class Extension:
    def __init__(self, page: "Page") -> None:
        self._page = page

    async def load(self) -> None:
        """Runs the user's file, if the settings name one."""

    def offer(self, thread: Thread) -> Offer:
        return {}

    async def headers(self) -> dict[str, str]:
        return {}

    async def run_tool(self, call: Call, conversation: "Conversation") -> tuple[str, str]:
        """Its result, and its error if it failed."""
        return "", "no such tool"

    def knows(self, subject: Call | Entry | Signal) -> bool:
        return False

    def draw(self, subject: Call | Entry | Signal) -> Markup:
        return Markup("<div></div>")
