"""The other tabs of the same agent: news from them, and who may write a thread."""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import js
from pyodide.ffi import JsException

from booth.browser.platform.bridge import Js, listen, new_id, now, spawn
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import JsonObject

# Seconds, where there are no Web Locks.
ROLL_CALL = 0.3  # for any tab to say that it holds a thread
HOLDER_SILENCE = 3  # for one that is known to have held it, and may only be busy


class Tabs:
    def __init__(self, agent: str) -> None:
        self.on_news: dict[str, Callable[[JsonObject], object]] = {
            "who": self._answer_roll_call,
            "me": self._hear,
            "free": self._hear,
        }
        self._agent = agent
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # in this tab
        self._ranks: dict[str, str] = {}  # of the threads wanted here: the lowest goes first
        self._answers: dict[str, asyncio.Queue[str]] = {}
        self._channel = js.BroadcastChannel.new(f"booth {agent}")
        listen(self._channel, "message", self._on_message)

    def tell(self, kind: str, thread_id: str, **details: object) -> None:
        self._channel.postMessage(dump_json({"kind": kind, "id": thread_id, **details}))

    def _on_message(self, event: Js) -> None:
        news = json.loads(event.data)
        if handler := self.on_news.get(news["kind"]):
            handler(news)

    @asynccontextmanager
    async def holding(self, thread_id: str, is_in_use: bool) -> AsyncIterator[None]:
        """Waits until no other tab holds the thread. A tab that closes lets go by itself."""
        released = asyncio.Event()
        async with self._turns[thread_id]:
            try:
                if not await self._lock(thread_id, released):
                    await self._until_unclaimed(thread_id, is_in_use)
                yield
            finally:
                released.set()
                if self._ranks.pop(thread_id, None) is not None:
                    self.tell("free", thread_id)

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

    async def _until_unclaimed(self, thread_id: str, is_in_use: bool) -> None:
        self._ranks[thread_id] = rank = f"{now():015.3f} {new_id()}"
        self._answers[thread_id] = answers = asyncio.Queue[str]()

        async def answer(seconds: float) -> str:
            with suppress(TimeoutError):
                return await asyncio.wait_for(answers.get(), seconds)
            return ""

        while True:
            self.tell("who", thread_id, rank=rank)
            if not (heard := await answer(HOLDER_SILENCE if is_in_use else ROLL_CALL)):
                break
            is_in_use = heard == "me" and await answer(ROLL_CALL) != "free"
        self._ranks[thread_id] = ""
        del self._answers[thread_id]

    def _answer_roll_call(self, news: JsonObject) -> None:
        rank = self._ranks.get(news["id"])
        if rank is not None and rank < news["rank"]:
            self.tell("me", news["id"])
        else:
            self._hear(news | {"kind": "me"})

    def _hear(self, news: JsonObject) -> None:
        if answers := self._answers.get(news["id"]):
            answers.put_nowait(news["kind"])
