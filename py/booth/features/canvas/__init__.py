"""A panel for a document or code in the shared state. See docs/canvas.md."""

from booth.browser.shell.first_use import FirstUse
from booth.browser.shell.page import FEATURES, Page
from booth.chat.items import Signal
from booth.chat.turns import turn_around

EVENT = "PredictState"
_REST = FirstUse(__name__, "canvas.css")


class _Watch:
    """Loads the canvas once a thread has something for it."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.ran: set[str] = set()  # the threads that have run since the page opened
        self._moment: object = None
        self._signals: list[Signal] = []

    def before_paint(self) -> None:
        page, thread = self._page, self._page.thread
        if (moment := (thread.id, thread.marks, thread.forks)) != self._moment:
            # With no state, no earlier turn can have left a document.
            timeline = thread.timeline
            items = timeline.forward() if thread.state else turn_around(timeline, thread.turn)
            self._signals = [i for i in items if isinstance(i, Signal) and i.name == EVENT]
            self._moment = moment
        has_document = isinstance(thread.state, dict) and "document" in thread.state
        if (has_document or self._signals or _REST.is_loaded) and _REST.is_ready(page):
            from booth.features.canvas.controller import Canvas

            page.part(Canvas).follow(self._signals, thread.id in self.ran)


FEATURES.signals.append(EVENT)
FEATURES.before_paint.append(lambda page: page.part(_Watch).before_paint())
FEATURES.before_run.append(lambda page, thread: page.part(_Watch).ran.add(thread.id))
