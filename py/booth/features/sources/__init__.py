"""An answer's sources and follow-up prompts, which come as custom events. See docs/answers.md."""

from dataclasses import replace
from functools import partial

from booth.browser.shell.first_use import FirstUse
from booth.browser.shell.page import FEATURES, Page
from booth.chat.items import Entry, Signal
from booth.chat.turns import turn_around
from booth.markup import Content, Markup

EVENTS = ["sources", "followUps"]
_REST = FirstUse(__name__, "sources.css")


class _Turns:
    """Finds the turns that have such events, and has their answers drawn again when one comes."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._moment: object = None
        self._latest: list[Signal] = []
        self._signals: dict[str, list[Signal]] = {}  # by message

    def before_paint(self) -> None:
        thread = self._page.thread
        if (moment := (thread.id, thread.turn, thread.marks, thread.forks)) != self._moment:
            self._moment, self._signals = moment, {}
            if (latest := self.signals(thread.turn)) != self._latest:
                self._latest = latest
                self._page.scene.revision += 1

    def signals(self, key: str) -> list[Signal]:
        if key not in self._signals:
            turn = turn_around(self._page.thread.timeline, key)
            found = [item for item in turn if isinstance(item, Signal) and item.name in EVENTS]
            self._signals |= dict.fromkeys([key, *(item.key for item in turn)], found)
        return self._signals[key]


def _citation(page: Page, key: str, number: int) -> Markup | None:
    if (signals := page.part(_Turns).signals(key)) and _REST.is_ready(page):
        from booth.features.sources.view import citation

        return citation(signals, number, page.t)
    return None


def _under_answer(page: Page, entry: Entry) -> Content:
    signals = page.part(_Turns).signals(entry.key) if entry.role == "assistant" else None
    if signals and _REST.is_ready(page):
        from booth.features.sources.view import under_answer

        return under_answer(signals, entry, page)
    return None


def _claim_citations(page: Page) -> None:
    page.scene.markdown = replace(page.scene.markdown, citation_in=partial(_citation, page))


FEATURES.signals += EVENTS
FEATURES.on_start.append(_claim_citations)
FEATURES.before_paint.append(lambda page: page.part(_Turns).before_paint())
FEATURES.message_actions.append(_under_answer)
