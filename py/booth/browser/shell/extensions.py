"""The registered cards and tools, as the single objects that the view and a run expect."""

from typing import Any

from booth.chat.items import Call
from booth.chat.thread import Offer, Thread
from booth.markup import Markup, Node
from booth.shell.registry import Registry, Subject


class Extensions[P]:
    def __init__(self, registry: Registry[P], page: P) -> None:
        self._registry, self._page = registry, page

    def knows(self, subject: Subject) -> bool:
        return bool(self._registry.card_for(subject))

    def draw(self, subject: Subject) -> Node:
        card = self._registry.card_for(subject)
        return card.draw(self._page, subject) if card else Markup()

    def bubble(self, text: str) -> Markup | None:
        return next(filter(None, (draw(self._page, text) for draw in self._registry.bubbles)), None)

    def offer(self, thread: Thread) -> Offer:
        for hook in self._registry.before_run:
            hook(self._page, thread)
        merged: Any = {"signals": [*self._registry.signals]}
        for tools in self._registry.tools:
            offered: Any = tools.offer(thread)
            for name, entries in offered.items():
                if isinstance(entries, dict):
                    merged[name] = merged.get(name, {}) | entries
                else:
                    merged[name] = [*merged.get(name, ()), *entries]
        offer: Offer = merged
        return offer

    async def headers(self) -> dict[str, str]:
        sources = [await source() for source in self._registry.headers]
        return {name: value for headers in sources for name, value in headers.items()}

    async def run_tool(self, call: Call, thread_id: str) -> tuple[str, str]:
        for tools in self._registry.tools:
            if tools.run and tools.has(call.name):
                return await tools.run(call, thread_id)
        gone = f"The page no longer has the tool {call.name}."  # since it was offered
        return gone, gone
