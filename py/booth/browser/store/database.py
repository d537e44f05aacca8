"""IndexedDB, as stores of text under keys that begin with the agent's URL."""

import asyncio
from collections.abc import Sequence
from typing import Literal, NamedTuple

import js
from pyodide.ffi import JsException, create_proxy, to_js

from booth.browser.platform.bridge import Js, spawn

NAME = "booth"
VERSION = 1
STORES = ("threads", "records", "words", "drafts", "stops")
OPEN_PATIENCE = 10  # seconds

type Key = tuple[str | int, ...]


class StorageFailed(Exception):
    """`reason` is the browser's name for it, such as QuotaExceededError."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Change(NamedTuple):
    """`add` refuses to overwrite, `clear` takes a prefix, and `trim` all before a key there."""

    verb: Literal["put", "add", "clear", "trim"]
    store: str
    key: Key
    text: str = ""


def _outcome(target: Js, success: str, failure: str) -> asyncio.Future[None]:
    future: asyncio.Future[None] = asyncio.get_event_loop().create_future()

    def settle(event: Js) -> None:
        if future.done():
            return
        if event.type == success:
            future.set_result(None)
        else:
            future.set_exception(StorageFailed(target.error.name if target.error else "AbortError"))

    def release(_: object) -> None:
        for kind in (success, failure):
            target.removeEventListener(kind, listener)
        listener.destroy()

    listener = create_proxy(settle)
    for kind in (success, failure):
        target.addEventListener(kind, listener)
    future.add_done_callback(release)
    return future


class Database:
    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._connection: Js = None
        self._failure = "TimeoutError"
        self._opening = spawn(self._open())

    async def _open(self) -> None:
        try:
            request = js.indexedDB.open(NAME, VERSION)
            request.onupgradeneeded = lambda _: [
                request.result.createObjectStore(s) for s in STORES
            ]
            await _outcome(request, "success", "error")
        except (StorageFailed, JsException, AttributeError) as error:
            self._failure = getattr(error, "reason", "SecurityError")
            return
        self._connection = connection = request.result
        connection.onversionchange = lambda _: connection.close()  # a newer page is waiting

    async def _opened(self) -> None:
        if not self._opening.done():
            await asyncio.wait([self._opening], timeout=OPEN_PATIENCE)
        if not self._connection:
            raise StorageFailed(self._failure)

    def _under(self, prefix: Key, after: int = -1) -> Js:
        low = [self._agent, *prefix, *([after] if after >= 0 else [])]
        # An array sorts after any string or number.
        return js.IDBKeyRange.bound(to_js(low), to_js([self._agent, *prefix, []]), after >= 0)

    async def read(self, store: str, prefix: Key = (), after: int = -1) -> list[str]:
        """All under a prefix, in key order; with `after`, those whose next key part is larger."""
        return await self._all(store, self._under(prefix, after))

    async def get(self, store: str, key: Key) -> list[str]:
        """The one text under this very key, or none."""
        return await self._all(store, to_js([self._agent, *key]))

    async def _all(self, store: str, within: Js) -> list[str]:
        await self._opened()
        try:
            request = self._connection.transaction(store).objectStore(store).getAll(within)
        except JsException as error:
            raise StorageFailed(error.name) from None
        await _outcome(request, "success", "error")
        return [each for each in request.result.to_py(depth=1) if isinstance(each, str)]

    def write(self, changes: Sequence[Change]) -> asyncio.Future[None]:
        """All or nothing. It begins before this returns, so it also works as the page closes."""
        if not self._connection:
            return asyncio.ensure_future(self._write_when_open(changes))
        transaction = None
        try:
            transaction = self._connection.transaction(
                to_js([*{c.store for c in changes}]), "readwrite"
            )
            for verb, name, key, text in changes:
                store = transaction.objectStore(name)
                if verb == "clear":
                    store.delete(self._under(key))
                elif verb == "trim":
                    ends = to_js([self._agent, *key[:-1]]), to_js([self._agent, *key])
                    store.delete(js.IDBKeyRange.bound(*ends, False, True))
                else:
                    getattr(store, verb)(text, to_js([self._agent, *key]))
            transaction.commit()
        except JsException as error:
            if transaction:
                transaction.abort()
            failed: asyncio.Future[None] = asyncio.get_event_loop().create_future()
            failed.set_exception(StorageFailed(error.name))
            return failed
        return _outcome(transaction, "complete", "abort")

    async def _write_when_open(self, changes: Sequence[Change]) -> None:
        await self._opened()
        await self.write(changes)
