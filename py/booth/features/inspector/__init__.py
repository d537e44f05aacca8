"""The inspector: a panel that shows what went over the wire."""

from booth.browser.platform.bridge import Js
from booth.browser.shell.page import FEATURES, Page
from booth.features.inspector import handlers
from booth.features.inspector.controller import Inspector
from booth.features.inspector.view.drawer import PANEL
from booth.shell.registry import Panel

__all__ = ["handlers"]  # importing it registers them


def _start_recording(page: Page) -> None:
    page.part(Inspector)


def _take_capture(page: Page, files: list[Js]) -> str | None:
    return "play-capture" if not page.subpage and files[0].name.lower().endswith(".sse") else None


FEATURES.panels[PANEL] = Panel(
    lambda page: page.t("Inspector"), PANEL, lambda page: [page.part(Inspector).draw()]
)
FEATURES.on_start.append(_start_recording)
FEATURES.before_paint.append(lambda page: page.part(Inspector).before_paint())
FEATURES.after_paint.append(lambda page: page.part(Inspector).after_paint())
FEATURES.file_takers.append(_take_capture)
