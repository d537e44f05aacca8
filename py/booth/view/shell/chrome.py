"""The welcome, the composer's controls and a panel's frame."""

from collections.abc import Sequence

from booth.chat.plain_text import name_of
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import button, icon_button
from booth.view.values import data_url
from booth.view.words import Words, size_label
from booth.wire.messages import MediaPart

MAX_THUMBNAIL = 4 * 2**20  # bytes; the whole image is in the markup


def welcome(greeting: str, about: str, prompts: Sequence[str], logo: str) -> Box:
    offers = h("div", (button(each, "prompt") for each in prompts), class_="prompts")
    words = h("h2", greeting), h("p", about) if about else None
    return box("div", "welcome", h("img", src=logo, alt=""), *words, offers, class_="welcome")


def controls(busy: bool, can_attach: bool, t: Words) -> tuple[Node, ...]:
    attach = icon_button("attach", t("Attach files"), "attach") if can_attach else h("span")
    send = h("button", class_="send", aria_label=t("Send"), title=t("Send"))
    stop = button("", "stop", "send stop", aria_label=t("Stop"), title=t("Stop"))
    return (attach, send, stop) if busy else (attach, send)


def attachments(parts: Sequence[MediaPart], t: Words) -> tuple[Node, ...]:
    def chip(position: int, part: MediaPart) -> Markup:
        name, size = name_of(part), len(part["source"]["value"]) * 0.75
        is_shown = part["type"] == "image" and size <= MAX_THUMBNAIL
        thumbnail = h("img", src=data_url(part), alt="") if is_shown else None
        remove = icon_button("close", t("Remove {name}", name=name), "detach", data_key=position)
        words = h("b", name), h("small", size_label(size))
        return h("span", thumbnail, words, remove, class_="file pictured" if is_shown else "file")

    return tuple(chip(position, part) for position, part in enumerate(parts))


def panel(key: str, title: str, t: Words, *content: Node | None) -> Box:
    close = icon_button("close", t("Close"), "panel", data_key=key)
    head = h("div", h("h2", title), close, class_="panel-head")
    return box("aside", key, head, *content, class_=f"panel {key}", aria_label=title)
