"""Fills each picture's element with its drawing, or with its source and why it has none.

A drawing is shown as an `<img>`, in which a browser runs no script and fetches nothing.
"""

import asyncio
from base64 import b64decode, b64encode
from typing import Any

from booth.browser.platform.bridge import Js, by_id, download, spawn
from booth.browser.platform.painter import SECONDS, Painter
from booth.browser.shell.page import FEATURES, Page
from booth.markup import Content, h, to_html
from booth.picture_markup import UNDRAWN, source_listing
from booth.view.controls import button, icon_button
from booth.view.words import Words

MAX_SVG = 5_000_000  # characters
KEPT = 32  # drawings, so that a picture which comes back into the page is there at once
PADDING = 26  # pixels, on both sides together
SMALLEST_SCALE = 0.7  # a wider picture scrolls, so that its text can still be read

type Drawing = dict[str, Any]


class Gallery:
    def __init__(self, page: Page) -> None:
        self._t = page.t
        self._painter = Painter(lambda: self._draw_all(".picture"))
        self._kept: dict[object, Drawing] = {}
        self._turn = asyncio.Lock()

    def draw_new(self) -> None:
        self._draw_all(f".picture.{UNDRAWN}")

    def _draw_all(self, selector: str) -> None:
        for element in by_id("app").querySelectorAll(selector):
            element.classList.remove(UNDRAWN)
            spawn(self.draw(element), at_once=True)

    async def draw(self, element: Js) -> None:
        language, source = element.dataset.language, element.querySelector("code").textContent
        width = max((element.clientWidth or by_id("transcript").clientWidth) - PADDING, 240)
        if not (drawing := self._kept.get((language, source, width, self._painter.is_dark))):
            if not element.querySelector("img"):
                waiting = _head(language, h("span", self._t("Drawing…")))
                element.innerHTML = h("div", waiting, source_listing(source), class_="code")
            async with self._turn:
                if not element.isConnected:  # a card may ask for a new chart at each delta
                    return
                drawing = await self._make(language, source, width)
        view = _failed if "failure" in drawing else _drawn
        element.innerHTML = to_html(view(language, source, drawing, self._t))

    async def _make(self, language: str, source: str, width: int) -> Drawing:
        key = language, source, width, self._painter.is_dark
        drawing = await self._painter.draw(language, source, width)
        if len(drawing.get("svg", "")) > MAX_SVG:
            drawing = {"failure": "size"}
        if drawing.get("failure") != "download":
            self._kept[key] = drawing
        if len(self._kept) > KEPT:
            del self._kept[next(iter(self._kept))]
        return drawing


def _head(language: str, *controls: Content) -> Content:
    return h("div", h("span", language), controls, class_="code-head")


def _copy_button(t: Words) -> Content:
    return icon_button("copy", t("Copy the source"), "copy-code")


def _drawn(language: str, source: str, drawing: Drawing, t: Words) -> Content:
    kind = t("Diagram") if language == "mermaid" else t("Chart")
    svg = drawing["svg"].encode(errors="ignore")  # Vega may cut a long label inside an emoji
    image = h(
        "img",
        src="data:image/svg+xml;base64," + b64encode(svg).decode(),
        alt=drawing["description"] or kind,
        width=round(drawing["width"]),
        height=round(drawing["height"]),
        style=f"min-width: {drawing['width'] * SMALLEST_SCALE:.0f}px",
    )
    controls = (
        button(t("Source"), "picture-source", "quiet", aria_expanded="false"),
        _copy_button(t),
        icon_button("download", t("Download as SVG"), "picture-download"),
    )
    frame = h("div", image, class_="picture-frame", tabindex=0, role="group", aria_label=kind)
    listing = h("div", source_listing(source), class_="picture-source", hidden=True)
    return h("div", _head(language, controls), listing, frame, class_="code")


def _failed(language: str, source: str, drawing: Drawing, t: Words) -> Content:
    failure, said = drawing["failure"], drawing.get("said", "")[:600]
    reason = {
        "source": t("Not drawn: its source has an error."),
        "address": t("Not drawn: a chart may not load data or images from an address."),
        "download": t("Not drawn: the library that draws it could not be downloaded."),
        "time": t("Not drawn: it took over {n} seconds.", n=SECONDS),
        "size": t("Not drawn: it is too large."),
    }[failure]
    again = button(t("Retry"), "picture-retry", "quiet") if failure == "download" else None
    why = h("div", h("p", reason), h("samp", said) if said else None, class_="complaint")
    head = _head(language, again, _copy_button(t))
    return h("div", head, why, source_listing(source), class_="code")


@FEATURES.handler("picture-source")
def toggle_source(page: Page, pressed: Js) -> None:
    listing = pressed.closest(".picture").querySelector(".picture-source")
    listing.hidden = not listing.hidden
    pressed.setAttribute("aria-expanded", str(not listing.hidden).lower())
    if pressed.closest("#transcript"):
        page.transcript.hold_still()


@FEATURES.handler("picture-download")
def save(_: Page, pressed: Js) -> None:
    element = pressed.closest(".picture")
    svg = b64decode(element.querySelector("img").src.partition(",")[2]).decode()
    name = "diagram" if element.dataset.language == "mermaid" else "chart"
    download(f"{name}.svg", svg, "image/svg+xml")


@FEATURES.handler("picture-retry")
async def retry(page: Page, pressed: Js) -> None:
    await page.part(Gallery).draw(pressed.closest(".picture"))
