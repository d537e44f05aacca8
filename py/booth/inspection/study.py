"""One run under inspection, and where in it the person is looking."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from booth.inspection.masking import masked
from booth.inspection.search import Search
from booth.inspection.tapes import Request, Tape
from booth.inspection.trace import Trace

PAGE_SIZES = {"events": 50, "timeline": 50, "state": 10}


class Study:
    def __init__(self, tape: Tape) -> None:
        self.tape, self.trace = tape, Trace(tape)
        self.search = Search(self.trace.rows)
        self.selected = 0  # an event's number
        self.pages = dict.fromkeys(PAGE_SIZES, 0)

    @property
    def has_more(self) -> bool:
        return self.search.has_more or self.trace.has_more

    @cached_property
    def request(self) -> Request | None:
        return self.tape.request and masked(self.tape.request)

    def step(self) -> None:
        """A little of the work that is left."""
        (self.search if self.search.has_more else self.trace).step()
        if self.trace.violation and not self.selected and not self.search.has_more:
            self.select(self.trace.violation)

    def filter(self, kind: str, query: str) -> None:
        self.search, self.pages["events"] = Search(self.trace.rows, kind, query), 0

    def select(self, number: int) -> None:
        """Turns to the page that holds the event, or would if the filter let it through."""
        self.selected = number
        self.pages["events"] = bisect_left(self.search.numbers, number) // PAGE_SIZES["events"]

    def reveal(self, number: int) -> None:
        if self.search.kind or self.search.query:
            self.filter("", "")
        self.selected, self.pages["events"] = number, (number - 1) // PAGE_SIZES["events"]

    def neighbour(self, step: int) -> int:
        """Of the selected event, among those that the filter lets through."""
        numbers = self.search.numbers
        at = bisect_left(numbers, self.selected + (step > 0)) - (step < 0)
        return numbers[max(0, min(at, len(numbers) - 1))]

    def page_of[T](self, name: str, items: Sequence[T]) -> tuple[int, Sequence[T]]:
        """Its number, and what is on it. A page past the end is the last, however that moves."""
        size = PAGE_SIZES[name]
        page = min(self.pages[name], max(len(items) - 1, 0) // size)
        return page, items[page * size : (page + 1) * size]
