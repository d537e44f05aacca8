"""Keeps the person's selection through a patch that replaces the nodes it stood in."""

from collections.abc import Iterator
from contextlib import contextmanager

import js

from booth.browser.platform.bridge import Js, listen

_SHOW_TEXT = 4


class SelectionKeeper:
    def __init__(self) -> None:
        self._exists = False
        listen(js.document, "selectionchange", self._on_change)

    def _on_change(self, _: Js) -> None:
        self._exists = js.getSelection().type == "Range"

    @contextmanager
    def kept(self) -> Iterator[None]:
        before = _ends() if self._exists else None
        yield
        if before and before != _ends() and all(host.isConnected for host, _ in before):
            js.getSelection().setBaseAndExtent(*_locate(*before[0]), *_locate(*before[1]))


def _ends() -> list[tuple[Js, int]] | None:
    """Each end, as the text that holds it and the characters before it there."""
    selection, ends = js.getSelection(), []
    for node, offset in (
        (selection.anchorNode, selection.anchorOffset),
        (selection.focusNode, selection.focusOffset),
    ):
        element = node and (node if hasattr(node, "closest") else node.parentElement)
        if not (host := element and element.closest(".prose, .listing, #transcript")):
            return None
        lead = js.Range.new()
        lead.setStart(host, 0)
        lead.setEnd(node, offset)
        ends.append((host, len(lead.toString().encode("utf-16-le", "surrogatepass")) // 2))
    return ends


def _locate(host: Js, offset: int) -> tuple[Js, int]:
    walker = js.document.createTreeWalker(host, _SHOW_TEXT)
    while node := walker.nextNode():
        if offset <= node.length:
            return node, offset
        offset -= node.length
    return host, host.childNodes.length
