"""Shows what the user's functions raise, by the lines of their own file."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from booth.app import ToolError
from booth.app.functions import Function
from booth.app.source import explain
from booth.browser.platform.bridge import log_error
from booth.browser.shell.page import Page
from booth.markup import Content, Markup, h
from booth.view.controls import dismiss_button, notice


class Mistakes:
    def __init__(self, page: Page, filename: str) -> None:
        self._page, self._filename = page, filename
        self._logged = ""

    @contextmanager
    def reported(self, function: Function | None = None) -> Iterator[None]:
        """Each function has at most one notice."""
        key = f"app {function.name if function else ''}"
        close = dismiss_button(key, self._page.t)
        try:
            yield
        except ToolError as error:
            self._page.notify(key, notice("error", str(error), "", close))
        except BaseException as error:
            self._page.notify(key, self.described(error, function, close))

    def dismiss(self, function: Function) -> None:
        self._page.dismiss(f"app {function.name}")

    def described(
        self, error: BaseException, function: Function | None, close: Content = None
    ) -> Markup:
        """Raises the error again if it is Stop: any other CancelledError is the function's own."""
        if isinstance(error, asyncio.CancelledError) and _is_being_cancelled():
            raise error
        trace = explain(error, self._filename, function)
        if trace != self._logged:  # a card fails again each time that it is drawn
            self._logged = trace
            log_error(f"[booth app] {trace}")
        t = self._page.t
        if not t.is_for_developers:
            return notice("error", t("That did not work."), "", close)
        title = h("p", t("There is a mistake in {file}.", file=self._filename))
        lines = h("pre", trace, class_="listing", tabindex=0)
        words = h("div", title, lines, class_="fields")
        return h("div", words, close, class_="notice error", role="alert")


def _is_being_cancelled() -> bool:
    return bool((task := asyncio.current_task()) and task.cancelling())
