"""Brings the DOM in line with a tree of nodes, touching only what differs.

Inside markup, an element with `data-item` is matched by that key and not by its position. One with
`data-opaque` belongs to a library or a frame, and is left alone while that attribute is the same.
"""

from collections.abc import Callable, Iterable, Sequence

import js

from booth.browser.platform.bridge import Js
from booth.markup import Box, Node, to_html

_TEXT_NODE = 3
_KEYED = "[data-item], [data-opaque]"


class Mount:
    """An element whose children the view decides."""

    def __init__(self, element: Js) -> None:
        self.element = element
        self._nodes: Sequence[Node] | None = None
        self._source: object = self

    def differs_from(self, nodes: Sequence[Node]) -> bool:
        return nodes != self._nodes

    def show(self, nodes: Sequence[Node]) -> None:
        if self._nodes is None:
            self.element.innerHTML = to_html(nodes)
        else:
            _patch_children(self.element, self._nodes, nodes)
        self._nodes = nodes

    def clear(self) -> None:
        if self._nodes is not None:  # until then, it holds what the loader put there
            self.show(())

    def draw(self, source: object, view: Callable[[], Sequence[Node]]) -> None:
        """Does nothing while `source` equals the last one."""
        if source != self._source:
            self._source = source
            self.show(view())


def _key(node: Node) -> str:
    return node.key if isinstance(node, Box) else ""


def _patch_children(parent: Js, old: Sequence[Node], new: Sequence[Node]) -> None:
    shared = min(len(old), len(new))
    # Change is nearly always at the end, and slices compare far faster than a loop does.
    at = shared - 3 if shared > 3 and old[: shared - 3] == new[: shared - 3] else 0
    while at < shared:
        if old[at] != new[at]:
            if _key(old[at]) != _key(new[at]):
                break
            _patch(parent.children.item(at), old[at], new[at])
        at += 1
    if at < len(old):
        _rearrange(parent, at, old[at:], new[at:])
    elif at < len(new):
        parent.insertAdjacentHTML("beforeend", to_html(new[at:]))


def _numbered(keys: Iterable[str]) -> list[tuple[str, int]]:
    """Each key with how often it has come, so that equal keys are matched in order."""
    counts: dict[str, int] = {}
    slots = []
    for key in keys:
        counts[key] = counts.get(key, 0) + 1
        slots.append((key, counts[key]))
    return slots


def _rearrange(parent: Js, start: int, old: Sequence[Node], new: Sequence[Node]) -> None:
    children, wanted = parent.children, _numbered(map(_key, new))
    slots = _numbered(map(_key, old))
    held = {slot: (children.item(start + at), old[at]) for at, slot in enumerate(slots)}
    for slot in held.keys() - wanted:
        held.pop(slot)[0].remove()
    cursor = children.item(start)
    fresh: list[Node] = []
    for slot, node in zip(wanted, new, strict=True):
        if slot not in held:
            fresh.append(node)
            continue
        if fresh:
            cursor.insertAdjacentHTML("beforebegin", to_html(fresh))
            fresh.clear()
        element, was = held[slot]
        if element == cursor:
            cursor = element.nextElementSibling
        else:
            _move(parent, element, cursor)
        if was != node:
            _patch(element, was, node)
    if fresh:
        parent.insertAdjacentHTML("beforeend", to_html(fresh))


def _move(parent: Js, element: Js, before: Js) -> None:
    if hasattr(parent, "moveBefore") and element.isConnected:  # keeps the focus, and any frame
        parent.moveBefore(element, before)
    else:
        parent.insertBefore(element, before)


def _patch(element: Js, old: Node, new: Node) -> None:
    if isinstance(old, Box) and isinstance(new, Box) and old.tag == new.tag:
        if old.attributes != new.attributes:
            _copy_attributes(element, parse_html(to_html(new._replace(children=()))))
        _patch_children(element, old.children, new.children)
        return
    before, after = to_html(old), to_html(new)
    end = before.rfind("</")
    closing = before[end:]
    if end > 0 and after.startswith(before[:end]) and after.endswith(closing):
        element.insertAdjacentHTML("beforeend", after[end : -len(closing)])
        element.normalize()
    else:
        _morph(element, parse_html(after))


def parse_html(html: str) -> Js:
    """Its first node, which is inert: nothing in it loads."""
    template = js.document.createElement("template")
    template.innerHTML = html
    return template.content.firstChild


def _morph(old: Js, new: Js) -> None:
    """In place, so that focus, scrolling and what was typed all stay."""
    if old.nodeName != new.nodeName:
        old.replaceWith(new)
    elif old.nodeType == _TEXT_NODE:
        before, after = old.data, new.data
        if after.startswith(before):
            old.appendData(after[len(before) :])
        else:
            old.data = after
    elif (owner := old.getAttribute("data-opaque")) or new.hasAttribute("data-opaque"):
        if owner != new.getAttribute("data-opaque"):
            old.replaceWith(new)
    else:
        _copy_attributes(old, new)
        if new.querySelector(_KEYED):
            _align_keyed(old, new)
        mine, theirs = old.firstChild, new.firstChild
        while mine and theirs:
            next_mine, next_theirs = mine.nextSibling, theirs.nextSibling
            if not mine.isEqualNode(theirs):
                _morph(mine, theirs)
            mine, theirs = next_mine, next_theirs
        while mine:  # not `remove` or `append`: a form's field of that name hides the method
            mine, gone = mine.nextSibling, mine
            old.removeChild(gone)
        while theirs:
            theirs, added = theirs.nextSibling, theirs
            old.appendChild(added)


def _align_keyed(old: Js, new: Js) -> None:
    """Puts each of the old children where the new child with its key stands."""
    mine, wanted = [*old.childNodes], _numbered([*map(_mark, new.childNodes)])
    held = dict(zip(_numbered([*map(_mark, mine)]), mine, strict=True))
    for slot in held.keys() - wanted:
        old.removeChild(held.pop(slot))
    cursor = old.firstChild
    for slot in wanted:
        if slot not in held:
            old.insertBefore(js.document.createComment(""), cursor)  # the morph replaces it
        elif held[slot] == cursor:
            cursor = cursor.nextSibling
        else:
            _move(old, held[slot], cursor)


def _mark(node: Js) -> str:
    """Its key, or else its tag: a new sibling must not shift the one that holds a keyed element."""
    if not hasattr(node, "getAttribute"):
        return ""
    return str(node.getAttribute("data-item") or node.getAttribute("data-opaque") or node.tagName)


def _copy_attributes(old: Js, new: Js) -> None:
    if not (old.hasAttributes() or new.hasAttributes()):
        return
    wanted = {name: new.getAttribute(name) for name in new.getAttributeNames()}
    if getattr(old, "isToggled", False):  # a <details> stays as the person left it
        wanted = {name: value for name, value in wanted.items() if name != "open"}
        wanted |= {"open": ""} if old.open else {}
    for name in old.getAttributeNames():
        if name not in wanted:
            old.removeAttribute(name)
    for name, value in wanted.items():
        if old.getAttribute(name) != value:
            old.setAttribute(name, value)
