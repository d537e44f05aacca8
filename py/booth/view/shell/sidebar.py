"""The list of conversations."""

from collections.abc import Iterator
from functools import lru_cache

from booth.chat.plain_text import MAX_TITLE
from booth.markup import Box, Markup, Node, box, h
from booth.shell.routes import Route
from booth.shell.state import Listed, Shell
from booth.view.controls import button, icon_button
from booth.view.words import Words


def thread_list(shell: Shell, t: Words) -> Box:
    return box("div", "threads", *_rows(shell, t), class_="threads")


def _rows(shell: Shell, t: Words) -> Iterator[Node]:
    threads = [each for each in shell.threads if shell.found is None or each.id in shell.found]
    if not threads:
        empty = t("Nothing matches.") if shell.query else t("Your conversations will be here.")
        yield h("p", empty, class_="hint")
    heading = ""
    for thread in threads[: shell.listed]:
        age = t("Today") if not thread.age else t("This week") if thread.age <= 6 else t("Earlier")
        if age != heading:
            heading = age
            yield box("div", age, h("p", age, class_="label"))
        name = thread.id
        yield _row(
            thread, name == shell.route.thread, name == shell.menu, name == shell.renaming, t
        )
    if len(threads) > shell.listed:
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
            "input",
            name="title",
            value=thread.title,
            aria_label=t("Title"),
            maxlength=MAX_TITLE,
            dir="auto",
        )
        yield h("form", field, data_submit="save-title", **key)
        return
    news = {"running": t("In progress"), "waiting": t("Waiting for your answer")}.get(thread.status)
    mark = h("span", class_=f"pulse {thread.status}", role="img", aria_label=news, title=news)
    yield h(
        "a",
        h("span", title, dir="auto"),
        h("small", thread.agent) if thread.agent else None,
        mark if news else None,
        href=Route(thread.line, thread.id).fragment,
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
