"""The list of conversations, and the way to the other pages."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from booth.chat.plain_text import MAX_TITLE
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import button, icon_button
from booth.view.words import Words


class Listed(NamedTuple):
    id: str
    title: str
    href: str
    updated: float
    status: str  # idle, running or waiting


class Sidebar(NamedTuple):
    title: str
    logo: str
    pages: tuple[tuple[str, str], ...]  # name and link, of those that the back end has
    page: str
    threads: Sequence[Listed]
    has_more: bool
    current: str
    menu: str  # the thread whose actions are showing
    renaming: str
    is_searching: bool
    midnight: float
    other_language: str  # a link


def sidebar(view: Sidebar, t: Words) -> tuple[Node, ...]:
    logo = h("img", src=view.logo, alt="", class_="logo")
    close = icon_button("sidebar", t("Hide the sidebar"), "sidebar")
    names = {"chat": t("Chat"), "kb": t("Knowledge base"), "service": t("Customer service")}
    pages = (
        h(
            "a",
            names[name],
            href=href,
            class_=f"i-{name}",
            aria_current=name == view.page and "page",
        )
        for name, href in view.pages
    )
    search = h(
        "input",
        type="search",
        data_input="search",
        placeholder=t("Search"),
        aria_label=t("Search conversations"),
    )
    language = "English" if t.language == "zh" else "中文"
    other = "en" if t.language == "zh" else "zh"
    footer = (
        button(t("Import"), "import", "quiet i-upload"),
        h("a", language, href=view.other_language, lang=other, class_="quiet i-language"),
    )
    return (
        box("div", "brand", logo, h("b", view.title), close, class_="brand"),
        box("div", "new", button(t("New chat"), "new", "new i-plus")),
        box("div", "search", search, class_="search i-search"),
        Box("threads", "div", ' class="threads"', tuple(_threads(view, t))),
        box("div", "pages", *(pages if len(view.pages) > 1 else ()), class_="pages"),
        box("div", "footer", *footer, class_="sidebar-foot"),
    )


def _threads(view: Sidebar, t: Words) -> Iterator[Node]:
    if not view.threads:
        empty = (
            t("Nothing matches.") if view.is_searching else t("Your conversations will be here.")
        )
        yield h("p", empty, class_="hint")
    heading = ""
    for thread in view.threads:
        days = (view.midnight - thread.updated) / 86400
        age = t("Today") if days <= 0 else t("This week") if days <= 6 else t("Earlier")
        if age != heading:
            heading = age
            yield box("div", age, h("p", age, class_="label"))
        name = thread.id
        yield _row(thread, name == view.current, name == view.menu, name == view.renaming, t)
    if view.has_more:
        yield box("div", "more", button(t("Show more"), "more-threads", "quiet"))


@lru_cache(maxsize=64)  # the list is drawn at each start and end of a run, and one row differs
def _row(thread: Listed, is_current: bool, is_open: bool, is_renaming: bool, t: Words) -> Box:
    parts = _parts(thread, is_current, is_open, is_renaming, t)
    return box("div", thread.id, *parts, class_="thread")


def _parts(
    thread: Listed, is_current: bool, is_open: bool, is_renaming: bool, t: Words
) -> Iterator[Markup]:
    title, key = thread.title or t("Untitled"), {"data_key": thread.id}
    if is_renaming:
        field = h(
            "input", name="title", value=thread.title, aria_label=t("Title"), maxlength=MAX_TITLE
        )
        yield h("form", field, data_submit="save-title", **key)
        return
    news = {"running": t("In progress"), "waiting": t("Waiting for your answer")}.get(thread.status)
    mark = h("span", class_=f"pulse {thread.status}", role="img", aria_label=news, title=news)
    yield h(
        "a",
        h("span", title),
        mark if news else None,
        href=thread.href,
        aria_current=is_current and "page",
    )
    yield icon_button("more", t("Options"), "menu", aria_expanded=str(is_open).lower(), **key)
    if is_open:
        yield h(
            "div",
            button(t("Rename"), "rename", "i-edit", **key),
            button(t("Export as Markdown"), "export-markdown", "i-download", **key),
            button(t("Export as JSON"), "export-json", "i-download", **key),
            button(t("Delete"), "delete", "danger i-trash", **key),
            class_="menu",
        )
