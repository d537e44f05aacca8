"""The rows that a filter lets through, found a step at a time."""

import json

from booth.inspection.rows import Row

STEP = 200  # rows
MARKED = "!marked"  # in place of a type: all that is unknown, skipped or wrong


class Search:
    def __init__(self, rows: list[Row], kind: str = "", query: str = "") -> None:
        self.kind, self.query = kind, query
        self.numbers: list[int] = []
        self._rows, self._done = rows, 0
        # As typed, and as JSON may spell it: many servers send 订单 as \u8ba2\u5355.
        spellings = (json.dumps(query, ensure_ascii=each)[1:-1] for each in (True, False))
        self._needles = {each.lower() for each in (query, *spellings)}

    @property
    def has_more(self) -> bool:
        return self._done < len(self._rows)

    def step(self) -> None:
        rows = self._rows[self._done : self._done + STEP]
        self.numbers += [n for n, row in enumerate(rows, self._done + 1) if self._matches(row)]
        self._done += len(rows)

    def _matches(self, row: Row) -> bool:
        if self.kind and not (row.mark if self.kind == MARKED else row.kind == self.kind):
            return False
        return not self.query or any(map(row.frame.data.lower().__contains__, self._needles))
