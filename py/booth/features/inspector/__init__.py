"""The inspector: a panel that shows what went over the wire."""

from booth.browser.platform.bridge import Js
from booth.browser.shell.page import FEATURES, Page
from booth.features.inspector import handlers
from booth.features.inspector.controller import Inspector
from booth.features.inspector.view.drawer import PANEL
from booth.shell.registry import Panel

__all__ = ["handlers"]  # importing it registers them


def _register(page: Page) -> None:
    if not page.t.is_for_developers:
        return
    inspector = page.part(Inspector)
    FEATURES.panels[PANEL] = Panel(
        lambda _: page.t("Inspector"), PANEL, lambda _: [inspector.draw()]
    )
    FEATURES.before_paint.append(lambda _: inspector.before_paint())
    FEATURES.after_paint.append(lambda _: inspector.after_paint())
    FEATURES.file_takers.append(_take_capture)


def _take_capture(page: Page, files: list[Js]) -> str | None:
    return "play-capture" if not page.subpage and files[0].name.lower().endswith(".sse") else None


FEATURES.on_start.append(_register)
