"""Drafts in IndexedDB.

Each save adds a row, and deletes only the rows that this tab has shown. So two tabs never
overwrite each other, and the next load joins what both wrote.
"""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from booth.browser.platform.bridge import new_id, now
from booth.browser.store.database import Change, Database, Key
from booth.storage.drafts import Draft, merged
from booth.storage.store import StorageFailed
from booth.wire.jsontext import dump_json

TEXT, FILES = 0, 1  # kept apart, so that typing does not write the files again


class Drafts:
    def __init__(self, databases: Sequence[Database]) -> None:
        self.databases = databases

    def open(self, name: str) -> DraftSlot:
        """`name` is a thread's id, or any other for a conversation that has not begun."""
        return DraftSlot(self.databases, name)


class DraftSlot:
    """One draft, as one tab sees it. No method raises."""

    def __init__(self, databases: Sequence[Database], name: str) -> None:
        self._databases, self._name = databases, name
        self._shown: set[tuple[Database, Key]] = set()
        self._draft = Draft()
        self._has_typed = False
        self._opened = now()  # orders the texts of several tabs

    async def load(self) -> Draft:
        draft, shown = Draft(), set()
        with suppress(StorageFailed, ValueError):
            # Not all that is under its name: features keep their own data there.
            for database, part in product(self._databases, (TEXT, FILES)):
                for key, text in (await database.rows("drafts", (self._name, part))).items():
                    row = Draft(text) if key[1] == TEXT else Draft("", tuple(json.loads(text)))
                    draft = merged(draft, row)
                    shown.add((database, key))
        self._shown |= shown
        self._draft = draft
        return draft

    def save(self, draft: Draft) -> None:
        self._has_typed |= draft.text != self._draft.text
        # Text typed here is written even if it is unchanged: another tab may have replaced it.
        parts = {TEXT: draft.text} if self._has_typed else {}
        if draft.files != self._draft.files:
            parts[FILES] = dump_json(draft.files) if draft.files else ""
        self._draft, own = draft, self._databases[0]
        version = f"{self._opened:015.3f} {new_id()}"
        rows = {(self._name, part, version): text for part, text in parts.items() if text}
        replaced = {(database, key) for database, key in self._shown if key[1] in parts}
        self._shown |= {(own, key) for key in rows}

        def on_written(writing: asyncio.Task[list[Key]]) -> None:
            if not writing.exception():  # else the next save deletes them
                self._shown -= replaced

        for database in self._databases:
            changes = [Change("delete", "drafts", key) for at, key in replaced if at is database]
            if database is own:
                changes += [Change("put", "drafts", *row) for row in rows.items()]
            if changes:
                database.write(changes).add_done_callback(on_written)
