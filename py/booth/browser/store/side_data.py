"""What a feature keeps beside a thread, in this browser alone. It is erased with the thread."""

from collections.abc import Sequence

from booth.browser.store.database import Change, Database

STORE = "drafts"  # which no export and no server gets


class SideData:
    """Texts by name. Each method raises StorageFailed."""

    def __init__(self, databases: Sequence[Database], thread_id: str, kind: str) -> None:
        self._databases, self._prefix = databases, (thread_id, kind)

    async def read(self, *name: str) -> list[str]:
        """All of them, or the one of this name."""
        key = (*self._prefix, *name)
        return [text for each in self._databases for text in await each.read(STORE, key)]

    async def put(self, name: str, text: str) -> None:
        await self._databases[0].write([Change("put", STORE, (*self._prefix, name), text)])

    async def delete(self, name: str) -> None:
        for each in self._databases:
            await each.write([Change("delete", STORE, (*self._prefix, name))])
