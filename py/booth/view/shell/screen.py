"""All that stands around the transcript, as a function of one value."""

from collections.abc import Iterator
from typing import NamedTuple

from booth.markup import Box, Node, box, h
from booth.shell.routes import CHAT, Route
from booth.shell.state import Shell
from booth.view.controls import button, icon_button
from booth.view.shell import chrome
from booth.view.shell.access import ask_for_token
from booth.view.shell.sidebar import thread_list
from booth.view.words import Words
from booth.wire.messages import MediaPart


class Choice(NamedTuple):
    """An agent, a page, a panel or a command."""

    name: str
    label: str
    icon: str = ""


class Brand(NamedTuple):
    title: str
    logo: str
    agents: tuple[Choice, ...]  # named by their positions
    languages: tuple[Choice, ...]


class Screen(NamedTuple):
    """The shell's state, and the few facts about the site and the thread that its view needs."""

    shell: Shell
    brand: Brand
    agent: str = ""
    is_scripted: bool = False
    pages: tuple[Choice, ...] = ()
    panels: tuple[Choice, ...] = ()
    commands: tuple[Choice, ...] = ()
    sidebar_items: tuple[Node | None, ...] = ()
    is_chat: bool = True
    can_send: bool = True
    can_attach: bool = True
    is_busy: bool = False
    is_away: bool = False
    needs_token: bool = False
    attachments: tuple[MediaPart, ...] = ()
    banner: Node | None = None


def regions(screen: Screen, t: Words) -> dict[str, tuple[Node, ...]]:
    """By the id of the element that holds each."""
    return {
        "sidebar": _sidebar(screen, t),
        "header": tuple(_header(screen, t)),
        "above": tuple(_above_composer(screen, t)),
        "attachments": chrome.attachments(screen.attachments, t),
        "controls": chrome.controls(screen.is_busy, screen.can_attach, t),
        "toasts": tuple(box("div", *each) for each in screen.shell.notices.items()),
    }


def title_of(screen: Screen, t: Words) -> str:
    route = screen.shell.route
    if thread := next((each for each in screen.shell.threads if each.id == route.thread), None):
        return thread.title or t("Untitled")
    return next((each.label for each in screen.pages if each.name == route.page), "")


def _sidebar(screen: Screen, t: Words) -> tuple[Node, ...]:
    brand, route = screen.brand, screen.shell.route
    logo = h("img", src=brand.logo, alt="", class_="logo")
    close = icon_button("sidebar", t("Hide the sidebar"), "sidebar")
    pages = (
        h(
            "a",
            label,
            href=Route(name).fragment,
            class_=f"i-{icon}",
            aria_current=name == route.page and "page",
        )
        for name, label, icon in (Choice(CHAT, t("Chat"), CHAT), *screen.pages)
    )
    search = h(
        "input",
        type="search",
        data_input="search",
        placeholder=t("Search"),
        aria_label=t("Search conversations"),
    )
    languages = (
        h("option", name, value=code, lang=code, selected=code == t.language)
        for code, name, _ in brand.languages
    )
    language = h("select", languages, data_change="choose-language", aria_label=t("Language"))
    footer = (
        button(t("Import"), "import", "quiet i-upload"),
        h("span", language, class_="language i-language"),
    )
    return (
        box("div", "brand", logo, h("b", brand.title), close, class_="brand"),
        box("div", "new", button(t("New chat"), "new", "new i-plus")),
        box("div", "search", search, class_="search i-search"),
        thread_list(screen.shell, t),
        box("div", "items", *screen.sidebar_items, class_="pages"),
        box("div", "pages", *(pages if screen.pages else ()), class_="pages"),
        box("div", "footer", *footer, class_="sidebar-foot"),
    )


def _header(screen: Screen, t: Words) -> Iterator[Node]:
    opener = icon_button("sidebar", t("Show the sidebar"), "sidebar")
    yield box("span", "sidebar", opener, class_="opener")
    yield h("h1", title_of(screen, t) or screen.brand.title, class_="title", dir="auto")
    if screen.is_scripted:
        yield box("span", "scripted", h("span", t("Scripted demo model"), class_="badge"))
    yield box("span", "space", class_="space")
    if len(agents := screen.brand.agents) > 1:
        options = (
            h("option", a.label, value=a.name, selected=a.name == screen.agent) for a in agents
        )
        other = (
            None
            if screen.agent
            else h("option", t("Another agent"), value="", disabled=True, selected=True)
        )
        menu = h(
            "select",
            other,
            options,
            data_change="choose-agent",
            data_value=screen.agent,
            aria_label=t("Agent"),
        )
        yield box("span", "agents", menu)
    for name, label, icon in screen.panels if screen.is_chat else ():
        state = {"data_key": name, "aria_expanded": str(name == screen.shell.panel).lower()}
        toggle = (
            icon_button(icon, label, "panel", **state)
            if icon
            else button(label, "panel", "quiet", **state)
        )
        yield box("span", f"panel {name}", toggle)


def _above_composer(screen: Screen, t: Words) -> Iterator[Node]:
    if screen.is_away:
        yield h("div", icon_button("down", t("Jump to the end"), "jump"), class_="jump")
    if screen.banner:
        yield screen.banner
    elif screen.needs_token:
        yield ask_for_token(t)
    if menu := _commands(screen, t):
        yield menu


def _commands(screen: Screen, t: Words) -> Box | None:
    hints = {name: h("span", label, class_="hint") for name, label, _ in screen.commands}
    offered = [
        button((h("b", f"/{name}"), hints[name]), "command", data_key=name)
        for name in screen.shell.offered_commands(hints)
    ]
    menu = {"class_": "menu commands", "role": "group", "aria_label": t("Commands")}
    return box("div", "commands", *offered, **menu) if offered else None
