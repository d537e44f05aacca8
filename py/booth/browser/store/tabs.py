"""The other tabs that share a scope: news from them, and which of them may write a thread."""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import js
from pyodide.ffi import JsException, to_js

from booth.browser.platform.bridge import Js, listen, new_id, now, spawn
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import JsonObject

PING_EVERY = 1  # seconds
MISSED_PINGS = 5  # before the tab that holds a lock counts as suspended
# Seconds, where there are no Web Locks.
ROLL_CALL = 0.3  # for any tab to say that it holds a thread
HOLDER_SILENCE = 3  # for one that is known to have held it, and may only be busy


class Tabs:
    def __init__(self, scope: str, has_locks: bool = True) -> None:
        """Without locks, every tab may write, and the store decides which one was first."""
        self._has_locks = has_locks
        self.on_news: dict[str, Callable[[JsonObject], object]] = {
            "ping": self._on_ping,
            "pong": lambda news: self._missed.pop(news["id"], None),
            "who": self._answer_roll_call,
            "me": self._hear,
            "free": self._hear,
        }
        self._name = f"booth {scope}"
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # in this tab
        self._locked: set[str] = set()
        self._missed: dict[str, int] = {}  # pings in a row, by thread
        self._ranks: dict[str, str] = {}  # of the threads wanted here: the lowest goes first
        self._answers: dict[str, asyncio.Queue[str]] = {}
        self._channel = js.BroadcastChannel.new(self._name)
        listen(self._channel, "message", self._on_message)

    def tell(self, kind: str, thread_id: str, **details: object) -> None:
        self._channel.postMessage(dump_json({"kind": kind, "id": thread_id, **details}))

    def _on_message(self, event: Js) -> None:
        news = json.loads(event.data)
        if handler := self.on_news.get(news["kind"]):
            handler(news)

    @asynccontextmanager
    async def holding(
        self,
        thread_id: str,
        is_in_use: bool,
        is_needed: Callable[[], bool],
        on_lost: Callable[[], None],
    ) -> AsyncIterator[None]:
        """Waits until no other tab holds the thread. A tab that closes lets go by itself.

        While `is_needed`, the lock is taken from a tab that does not answer. If that tab wakes,
        its `on_lost` is called.
        """
        released = asyncio.Event()
        async with self._turns[thread_id]:
            try:
                if self._has_locks and await self._lock(thread_id, released, is_needed, on_lost):
                    self._locked.add(thread_id)
                elif self._has_locks:
                    await self._until_unclaimed(thread_id, is_in_use)
                yield
            finally:
                released.set()
                self._locked.discard(thread_id)
                if self._ranks.pop(thread_id, None) is not None:
                    self.tell("free", thread_id)

    async def _lock(
        self,
        thread_id: str,
        released: asyncio.Event,
        is_needed: Callable[[], bool],
        on_lost: Callable[[], None],
    ) -> bool:
        """False where there are no Web Locks: on plain HTTP, or with storage blocked."""
        outcome: asyncio.Future[bool] = asyncio.get_event_loop().create_future()

        async def request(steal: bool) -> None:
            is_granted = False

            async def hold(_: Js) -> None:
                nonlocal is_granted
                if is_granted := not outcome.done():  # else the other request was first
                    outcome.set_result(True)
                    await released.wait()

            name = f"{self._name} {thread_id}"
            try:
                await js.navigator.locks.request(name, to_js({"steal": steal}), hold)
            except JsException, AttributeError:
                if not outcome.done():
                    outcome.set_result(False)
                elif is_granted and not released.is_set():
                    self._locked.discard(thread_id)
                    on_lost()

        spawn(request(steal=False))
        self._missed.pop(thread_id, None)
        while not (await asyncio.wait([outcome], timeout=PING_EVERY))[0]:
            self._missed[thread_id] = self._missed.get(thread_id, 0) + 1 if is_needed() else 0
            if self._missed[thread_id] > MISSED_PINGS:
                spawn(request(steal=True))
                break
            if self._missed[thread_id]:
                self.tell("ping", thread_id)
        return await outcome

    def _on_ping(self, news: JsonObject) -> None:
        if news["id"] in self._locked:
            self.tell("pong", news["id"])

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
