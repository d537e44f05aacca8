"""Storage for a frame that the browser denies any. The host page keeps it, for one tab."""

import json
from collections.abc import Callable, Sequence

from booth.browser.store.database import Change, Key, Span
from booth.storage.store import StorageFailed
from booth.wire.jsontext import dump_json

FORMAT = 1
MAX_SIZE = 2**20  # characters; the host page's own scripts need their sessionStorage too

type Rows = dict[tuple[str, str, Key], str]  # by scope, store and key


class KeptByHost:
    def __init__(self, kept: str, keep: Callable[[str], None]) -> None:
        self._keep = keep
        version, notes, rows = json.loads(kept) if kept else (FORMAT, {}, [])
        if version != FORMAT:
            notes, rows = {}, []
        self._notes: dict[str, str] = notes
        self._rows: Rows = {(scope, store, tuple(key)): text for (scope, store, key), text in rows}

    def recall(self, name: str) -> str:
        return self._notes.get(name, "")

    def remember(self, name: str, value: str) -> None:
        self._notes[name] = value
        self._keep(self._written(self._rows))

    def erase(self) -> None:
        """Nothing is kept afterwards."""
        self._keep("")
        self._keep = lambda _: None

    def rows(self, scope: str, store: str, span: Span) -> dict[Key, str]:
        keys = (at[2] for at in self._rows if at[:2] == (scope, store) and _is_within(at[2], span))
        return {key: self._rows[scope, store, key] for key in sorted(keys, key=_order)}

    def write(self, scope: str, changes: Sequence[Change]) -> None:
        rows = self._rows.copy()
        for verb, store, key, text in changes:
            if isinstance(key, Span) or verb == "clear":
                span = key if isinstance(key, Span) else Span(key)
                for at in [at for at in rows if at[:2] == (scope, store)]:
                    if _is_within(at[2], span):
                        del rows[at]
            elif verb == "delete":
                rows.pop((scope, store, key), None)
            elif verb == "add" and (scope, store, key) in rows:
                raise StorageFailed("ConstraintError")
            else:
                rows[scope, store, key] = text
        if len(written := self._written(rows)) > MAX_SIZE:
            raise StorageFailed("QuotaExceededError")
        self._rows = rows
        self._keep(written)

    def _written(self, rows: Rows) -> str:
        return dump_json([FORMAT, self._notes, [*rows.items()]])


def _is_within(key: Key, span: Span) -> bool:
    if key[: len(span.prefix)] != span.prefix:
        return False
    if span.after < 0 and span.before is None:
        return True
    number = int(key[len(span.prefix)])
    return number > span.after and (span.before is None or number < span.before)


def _order(key: Key) -> list[tuple[bool, str | int]]:
    """As in IndexedDB, numbers come before strings."""
    return [(isinstance(part, str), part) for part in key]
