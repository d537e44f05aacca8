"""The other tabs of the same agent: news from them, and who may write a thread."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import js
from pyodide.ffi import JsException

from booth.browser.bridge import Js, listen, spawn
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import JsonObject

ROLL_CALL = 0.3  # seconds to wait for a tab to say that it holds a thread


class Tabs:
    def __init__(self, agent: str) -> None:
        self.on_news: dict[str, Callable[[JsonObject], object]] = {
            "who": self._answer_roll_call,
            "me": lambda news: self._claimed.add(news["id"]),
        }
        self._agent = agent
        self._held: set[str] = set()
        self._claimed: set[str] = set()
        self._channel = js.BroadcastChannel.new(f"booth {agent}")
        listen(self._channel, "message", self._on_message)

    def tell(self, kind: str, thread_id: str, **details: object) -> None:
        self._channel.postMessage(dump_json({"kind": kind, "id": thread_id, **details}))

    def _on_message(self, event: Js) -> None:
        news = json.loads(event.data)
        if handler := self.on_news.get(news["kind"]):
            handler(news)

    @asynccontextmanager
    async def holding(self, thread_id: str) -> AsyncIterator[None]:
        """Waits until no other tab holds the thread. A tab that closes lets go by itself."""
        released = asyncio.Event()
        try:
            if not await self._lock(thread_id, released):
                await self._until_unclaimed(thread_id)
            self._held.add(thread_id)
            yield
        finally:
            self._held.discard(thread_id)
            released.set()

    async def _lock(self, thread_id: str, released: asyncio.Event) -> bool:
        """False where there are no Web Locks: on plain HTTP, or with storage blocked."""
        answered, granted = asyncio.Event(), []

        async def hold(_: Js) -> None:
            granted.append(True)
            answered.set()
            await released.wait()

        async def request() -> None:
            with suppress(JsException, AttributeError):
                await js.navigator.locks.request(f"booth {self._agent} {thread_id}", hold)
            answered.set()

        spawn(request())
        await answered.wait()
        return bool(granted)

    async def _until_unclaimed(self, thread_id: str) -> None:
        self._claimed.add(thread_id)
        while thread_id in self._claimed:
            self._claimed.discard(thread_id)
            self.tell("who", thread_id)
            await asyncio.sleep(ROLL_CALL)

    def _answer_roll_call(self, news: JsonObject) -> None:
        if news["id"] in self._held:
            self.tell("me", news["id"])
