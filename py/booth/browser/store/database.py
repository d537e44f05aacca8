"""IndexedDB, as stores of text. Each key begins with a scope, which says whose the row is."""

import asyncio
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple, Protocol

import js
from pyodide.ffi import JsException, create_proxy, to_js

from booth.browser.platform.bridge import Js, spawn
from booth.storage.store import StorageFailed

NAME = "booth"
VERSION = 1
STORES = ("threads", "records", "words", "drafts", "stops")
OPEN_TIMEOUT = 10  # seconds

type Key = tuple[str | int, ...]


class Span(NamedTuple):
    """The keys under a prefix whose next part is above `after` and below `before`."""

    prefix: Key = ()
    after: int = -1
    before: int | None = None


class Change(NamedTuple):
    """`add` refuses to overwrite, and `clear` deletes all under a prefix or in a Span."""

    verb: Literal["put", "add", "delete", "clear"]
    store: str
    key: Key | Span
    text: str = ""


class StandIn(Protocol):
    """Holds the rows where the browser denies IndexedDB."""

    def rows(self, scope: str, store: str, span: Span) -> dict[Key, str]: ...

    def write(self, scope: str, changes: Sequence[Change]) -> None: ...


async def _finished(target: Js, success: str, failure: str) -> None:
    ended: asyncio.Future[str] = asyncio.get_event_loop().create_future()
    listener = create_proxy(lambda event: None if ended.done() else ended.set_result(event.type))
    for kind in (success, failure):
        target.addEventListener(kind, listener)
    try:
        if await ended == failure:
            raise StorageFailed(target.error.name if target.error else "AbortError")
    finally:
        for kind in (success, failure):
            target.removeEventListener(kind, listener)
        listener.destroy()


class _Connection:
    """Opens again when the browser has closed it, as Safari does in a background tab."""

    def __init__(self) -> None:
        self.is_read_only = False  # after signing out, when a late save would undo the erasing
        self.stand_in: StandIn | None = None
        self._database: Js = None
        self._failure = ""
        self._opening = spawn(self._open())

    async def _open(self) -> None:
        self._failure = "TimeoutError"
        try:
            request = js.indexedDB.open(NAME, VERSION)
            request.onupgradeneeded = lambda _: [*map(request.result.createObjectStore, STORES)]
            await _finished(request, "success", "error")
        except (StorageFailed, JsException, AttributeError) as error:
            self._failure = getattr(error, "reason", "SecurityError")
            return
        self._database = database = request.result
        database.onversionchange = lambda _: database.close()  # an upgrade or a deletion waits

    async def transaction(self, stores: Sequence[str], mode: str) -> Js:
        """Does not wait if the connection is open."""
        for _ in range(2):
            if not self._database:
                if self._opening.done():
                    self._opening = spawn(self._open())
                await asyncio.wait([self._opening], timeout=OPEN_TIMEOUT)
            if not self._database:
                break
            try:
                return self._database.transaction(to_js(stores), mode)
            except JsException as error:
                self._database.close()
                self._database, self._failure = None, error.name
        raise StorageFailed(self._failure)


_connection = cache(_Connection)


def use_stand_in(stand_in: StandIn) -> None:
    _connection().stand_in = stand_in


class Database:
    def __init__(self, scope: str) -> None:
        self.scope, self._connection = scope, _connection()

    async def read(self, store: str, prefix: Key = (), after: int = -1) -> list[str]:
        """The texts under a prefix, in key order."""
        if stand_in := self._connection.stand_in:
            return [*stand_in.rows(self.scope, store, Span(prefix, after)).values()]
        [texts] = await self._read(store, self._range(Span(prefix, after)), "getAll")
        return [each for each in texts.to_py(depth=1) if isinstance(each, str)]

    async def rows(self, store: str, prefix: Key = ()) -> dict[Key, str]:
        if stand_in := self._connection.stand_in:
            return stand_in.rows(self.scope, store, Span(prefix))
        within = self._range(Span(prefix))
        keys, texts = await self._read(store, within, "getAllKeys", "getAll")
        pairs = zip(keys.to_py(), texts.to_py(depth=1), strict=True)
        return {tuple(key[1:]): text for key, text in pairs if isinstance(text, str)}

    async def _read(self, store: str, within: Js, *methods: str) -> list[Js]:
        transaction = await self._connection.transaction([store], "readonly")
        requests = [getattr(transaction.objectStore(store), each)(within) for each in methods]
        await _finished(requests[-1], "success", "error")
        return [request.result for request in requests]

    def write(self, changes: Sequence[Change], look: Span | None = None) -> asyncio.Task[list[Key]]:
        """All or nothing. It begins before this returns, so it also works as the page closes.

        Gives the keys that the first change's store held in `look`, just before.
        """
        return asyncio.get_event_loop().create_task(self._write(changes, look), eager_start=True)

    def write_quietly(self, changes: Sequence[Change]) -> None:
        """For what is kept beside a thread: a failure is told when the thread cannot be saved."""
        self.write(changes).add_done_callback(lambda writing: writing.exception())

    async def _write(self, changes: Sequence[Change], look: Span | None) -> list[Key]:
        if self._connection.is_read_only:
            raise StorageFailed("ReadOnlyError")
        if stand_in := self._connection.stand_in:
            held = [*stand_in.rows(self.scope, changes[0].store, look)] if look else []
            stand_in.write(self.scope, changes)
            return held
        stores = [*{change.store for change in changes}]
        transaction = await self._connection.transaction(stores, "readwrite")
        try:
            seen = look and transaction.objectStore(changes[0].store).getAllKeys(self._range(look))
            for verb, name, key, text in changes:
                store = transaction.objectStore(name)
                if isinstance(key, Span) or verb == "clear":
                    store.delete(self._range(key if isinstance(key, Span) else Span(key)))
                elif verb == "delete":
                    store.delete(to_js([self.scope, *key]))
                else:
                    getattr(store, verb)(text, to_js([self.scope, *key]))
            transaction.commit()
        except JsException as error:
            transaction.abort()
            raise StorageFailed(error.name) from None
        await _finished(transaction, "complete", "abort")
        return [tuple(key[1:]) for key in seen.result.to_py()] if seen else []

    def _range(self, span: Span) -> Js:
        prefix, is_open = [self.scope, *span.prefix], span.after >= 0
        low = [*prefix, span.after] if is_open else prefix
        # An array sorts after any string or number.
        high: list[object] = [*prefix, [] if span.before is None else span.before]
        return js.IDBKeyRange.bound(to_js(low), to_js(high), is_open, True)


async def has_records(prefix: str) -> bool:
    """Whether any scope that begins with `prefix` holds a conversation."""
    transaction = await _connection().transaction(["records"], "readonly")
    request = transaction.objectStore("records").count(_scopes_from(prefix))
    await _finished(request, "success", "error")
    return bool(request.result)


async def erase_scopes(prefix: str) -> None:
    """Empties every scope that begins with `prefix`. This tab writes nothing afterwards."""
    _connection().is_read_only = True
    transaction = await _connection().transaction(STORES, "readwrite")
    for name in STORES:
        transaction.objectStore(name).delete(_scopes_from(prefix))
    await _finished(transaction, "complete", "abort")


def _scopes_from(prefix: str) -> Js:
    return js.IDBKeyRange.bound(to_js([prefix]), to_js([prefix + "\uffff"]))
