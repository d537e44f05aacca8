"""What the inspector's views share."""

from booth.inspection.study import PAGE_SIZES
from booth.inspection.trace import MAX_CHANGES, Change
from booth.markup import Box, Markup, box, h
from booth.view.controls import button
from booth.view.values import listing
from booth.view.words import Words
from booth.wire.jsontext import dump_json

LONGEST = 20_000  # characters of one listing
LAST_PAGE = 10**9


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def long_text(key: str, text: str, label: str, t: Words, most: int = LONGEST) -> Box:
    if len(text) > most:
        text = f"{text[:most]}\n" + t("… and {n} more characters", n=f"{len(text) - most:,}")
    return listing(key, text, label)


def empty(text: str) -> Box:
    return box("div", "empty", h("p", text), class_="nothing")


def stepper(icon: str, label: str, action: str, target: int, is_off: bool) -> Markup:
    """Not `disabled`, which would drop the focus at the end of the way."""
    return button(
        "",
        action,
        f"icon i-{icon}",
        aria_label=label,
        title=label,
        data_key=target,
        aria_disabled=is_off and "true",
    )


def pager(name: str, page: int, count: int, t: Words) -> Box | None:
    size = PAGE_SIZES[name]
    if count <= size:
        return None
    first, last = page * size + 1, min((page + 1) * size, count)
    where = t("{first}–{last} of {count}", first=f"{first:,}", last=f"{last:,}", count=f"{count:,}")
    return box(
        "div",
        "pager",
        stepper("left to-end", t("First page"), "inspect-page", 0, not page),
        stepper("left", t("Previous page"), "inspect-page", max(page - 1, 0), not page),
        h("span", where),
        stepper("right", t("Next page"), "inspect-page", page + 1, last == count),
        stepper("right to-end", t("Last page"), "inspect-page", LAST_PAGE, last == count),
        class_="pager",
    )


def event_link(number: int, *label: str | Markup, kind: str = "quiet") -> Markup:
    return button(label, "inspect-reveal", kind, data_key=number)


def changes_list(changes: list[Change], t: Words) -> Markup:
    def line(change: Change) -> Markup:
        old = h("del", "− ", clipped(dump_json(change.old), 300)) if change.op != "add" else None
        new = h("ins", "+ ", clipped(dump_json(change.new), 300)) if change.op != "remove" else None
        return h("li", h("b", clipped(change.path, 200) or t("the whole state")), old, new)

    if not changes:
        return h("p", t("The state did not change."), class_="hint")
    more = h("li", t("… and more")) if len(changes) > MAX_CHANGES else None
    return h("ul", map(line, changes[:MAX_CHANGES]), more, class_="changes")
