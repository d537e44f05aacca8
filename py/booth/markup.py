"""Markup that is escaped by default, and the keyed tree that the page is patched from."""

from collections.abc import Iterable
from html import escape
from typing import NamedTuple

VOID_TAGS = frozenset({"br", "col", "hr", "img", "input", "source", "wbr"})


class Markup(str):
    """HTML that is safe as it stands. Any other string is text, and gets escaped."""

    __slots__ = ()


class Box(NamedTuple):
    """An element whose children are patched one by one, so the unchanged ones cost nothing.

    Each child is exactly one element. Siblings are matched by key; those without, by position.
    """

    key: str
    tag: str
    attributes: str  # as `attributes_of` writes them
    children: tuple[Node, ...]


type Node = Markup | Box
type Content = str | float | Box | Iterable[Content] | None


def attributes_of(values: dict[str, object]) -> str:
    """`class_` is `class` and `aria_label` is `aria-label`; None and False are left out."""
    return "".join(
        f' {name.rstrip("_").replace("_", "-")}="{"" if value is True else escape(str(value))}"'
        for name, value in values.items()
        if value is not None and value is not False
    )


def to_html(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return escape(content, quote=False)
    if isinstance(content, Box):
        inner = "".join(map(to_html, content.children))
        return f"<{content.tag}{content.attributes}>{inner}</{content.tag}>"
    if content is None or content is False:
        return ""
    if isinstance(content, Iterable):
        return "".join(map(to_html, content))
    return escape(str(content))


def h(tag: str, /, *children: Content, **attributes: object) -> Markup:
    """One element. Text and attribute values are escaped."""
    opening = f"<{tag}{attributes_of(attributes)}>"
    return Markup(opening if tag in VOID_TAGS else f"{opening}{to_html(children)}</{tag}>")


def box(tag: str, key: str, /, *children: Node | None, **attributes: object) -> Box:
    return Box(key, tag, attributes_of(attributes), tuple(filter(None, children)))
