"""What stands around the transcript: header, welcome, composer controls and the state panel."""

from collections.abc import Sequence
from typing import NamedTuple

from booth.chat.plain_text import name_of
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import button, icon_button
from booth.view.scene import Scene
from booth.view.values import data_url, listing, pretty
from booth.view.words import Words, size_label
from booth.wire.messages import MediaPart
from booth.wire.tolerance import Json

MAX_THUMBNAIL = 4 * 2**20  # bytes; the whole image is in the markup


class Header(NamedTuple):
    title: str
    agents: tuple[tuple[str, str], ...]  # name and URL
    agent: str
    is_scripted: bool
    has_state: bool
    is_chat: bool
    panel: str


def header(view: Header, t: Words) -> tuple[Node, ...]:
    def opener(panel: str, label: str) -> Box:
        is_open = str(view.panel == panel).lower()
        return box(
            "span", panel, icon_button(panel, label, "panel", data_key=panel, aria_expanded=is_open)
        )

    options = (
        h("option", name, value=url, selected=url == view.agent) for name, url in view.agents
    )
    chooser = h("select", options, data_change="choose-agent", aria_label=t("Agent"))
    scripted = h("span", t("Scripted demo model"), class_="badge")
    nodes = (
        box(
            "span",
            "sidebar",
            icon_button("sidebar", t("Show the sidebar"), "sidebar"),
            class_="opener",
        ),
        h("h1", view.title, class_="title"),
        box("span", "scripted", scripted) if view.is_scripted else None,
        box("span", "space", class_="space"),
        box("span", "agents", chooser) if len(view.agents) > 1 else None,
        opener("state", t("Shared state")) if view.has_state and view.is_chat else None,
    )
    return tuple(filter(None, nodes))


def welcome(greeting: str, about: str, prompts: Sequence[str], logo: str) -> Box:
    offers = h("div", (button(each, "prompt") for each in prompts), class_="prompts")
    words = h("h2", greeting), h("p", about) if about else None
    return box("div", "welcome", h("img", src=logo, alt=""), *words, offers, class_="welcome")


def controls(busy: bool, can_attach: bool, t: Words) -> tuple[Node, ...]:
    attach = icon_button("attach", t("Attach files"), "attach") if can_attach else h("span")
    if busy:
        return attach, button("", "stop", "send stop", aria_label=t("Stop"), title=t("Stop"))
    return attach, h("button", class_="send", aria_label=t("Send"), title=t("Send"))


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


def state_listing(state: Json, t: Words) -> Box:
    return listing("state", pretty(state), t("Shared state"))


def state_panel(state: Json, shown: Box, busy: bool, scene: Scene) -> Box:
    t = scene.t
    about = h(
        "p", t("The agent and this page share it. You can edit it between runs."), class_="hint"
    )
    if not scene.opened.get("state editor"):
        edit = button(t("Edit state"), "toggle", data_key="state editor", disabled=busy)
        return panel("state", t("Shared state"), t, about, shown, h("div", edit, class_="buttons"))
    complaint = scene.complaints.get("state")
    cancel = button(t("Cancel"), "toggle", data_key="state editor", aria_expanded="true")
    editor = box(
        "form",
        "editor",
        h("textarea", pretty(state), name="state", aria_label=t("State as JSON"), class_="json"),
        h("p", complaint, class_="complaint", role="alert") if complaint else None,
        box(
            "div",
            "buttons",
            cancel,
            h("button", t("Save"), class_="primary", disabled=busy),
            class_="buttons",
        ),
        data_submit="save-state",
    )
    return panel("state", t("Shared state"), t, about, editor)
