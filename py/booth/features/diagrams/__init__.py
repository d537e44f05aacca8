"""Diagrams and charts: `mermaid` and `vega-lite` fences, and those in an app's cards."""

from dataclasses import replace
from functools import partial

from booth.browser.platform.bridge import by_id
from booth.browser.shell.first_use import FirstUse
from booth.browser.shell.page import FEATURES, Page
from booth.markup import Node, box, h
from booth.picture_markup import UNDRAWN, picture, source_listing

LANGUAGES = {"mermaid": "mermaid", "vega-lite": "vega-lite", "vegalite": "vega-lite"}
_REST = FirstUse(__name__, "diagrams.css")


def _fence(page: Page, language: str, source: str, is_closed: bool) -> Node:
    if is_closed:
        return picture(language, source)
    reason = h("p", page.t("Not drawn yet: its source is unfinished."), class_="hint")
    return box("div", "unfinished", reason, source_listing(source))


def _claim_fences(page: Page) -> None:
    fences = {name: partial(_fence, page, language) for name, language in LANGUAGES.items()}
    options = page.scene.markdown
    page.scene.markdown = replace(options, fences={**options.fences, **fences})


def _draw_new(page: Page) -> None:
    if by_id("app").querySelector(f".{UNDRAWN}") and _REST.is_ready(page):
        from booth.features.diagrams.gallery import Gallery

        page.part(Gallery).draw_new()


FEATURES.on_start.append(_claim_fences)
FEATURES.after_paint.append(_draw_new)
