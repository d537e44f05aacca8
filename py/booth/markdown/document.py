"""One message's Markdown, from pieces of text to nodes, in slices of time."""

from collections import deque
from collections.abc import Callable

from booth.markdown.builder import Builder
from booth.markdown.container import Container
from booth.markdown.deferred import DeferredWork
from booth.markdown.options import Options
from booth.markdown.syntax.blocks import CONTINUED
from booth.markdown.window import Window
from booth.markup import Node

SLICE = 2000  # characters parsed between two looks at the clock


class Document:
    def __init__(self, options: Options) -> None:
        self.unfinished = False  # the last render left work to do
        self._work = DeferredWork(options)
        self._builder = Builder(options, self._work)
        self._root = Container(None, "")
        self._window = Window(self._builder, self._root)
        self._unread: deque[str] = deque()
        self._last = ""  # the last character fed
        self._ending = self._ended = self._stale = False
        self._nodes: tuple[Node, ...] = ()

    def feed(self, text: str) -> None:
        if not text:
            return
        if self._ending:
            raise ValueError("This document is finished: further text needs a new one.")
        skipped = "\n" if self._last == "\r" else "" if self._last else "\ufeff"
        self._last = text[-1]
        text = text.removeprefix(skipped).replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace(CONTINUED, "\ufffd")
        self._unread.extend(text[at : at + SLICE] for at in range(0, len(text), SLICE))

    def finish(self) -> None:
        self._ending = True

    def refresh(self) -> None:
        """A module has loaded, an image may now be loaded, or a hook may answer differently."""
        self._work.refresh()
        self._stale = True

    def render(self, out_of_time: Callable[[], bool]) -> tuple[Node, ...]:
        """Text first; then, with the time that is left, late links, math and highlighting."""
        work, inline = self._work, self._builder.inline
        if not (self._has_text or self._stale or self.unfinished):
            return self._nodes
        must_step = not self._has_text
        if work.has_imports:
            work.import_one()
        inline.has_time = False
        while self._has_text:
            self._read()
            if out_of_time():
                break
        inline.has_time = not self._has_text
        while inline.has_time and work.has_jobs and (must_step or not out_of_time()):
            work.step()
            must_step = False
        self._root.publish_changes()
        nodes = self._window.draw()
        work.needs.clear()
        self._stale = False
        self.unfinished = self._has_text or work.has_jobs or work.has_imports
        if nodes != self._nodes:
            self._nodes = nodes
        return self._nodes

    @property
    def _has_text(self) -> bool:
        return bool(self._unread) or self._ending != self._ended

    def _read(self) -> None:
        # A window that cannot be trimmed doubles, so that the total work stays linear.
        room = max(SLICE, len(self._window.source))
        pieces = []
        while self._unread and room > 0:
            pieces.append(self._unread.popleft())
            room -= len(pieces[-1])
        if self._ending and not self._unread:
            self._window.close("".join(pieces))
            self._ended = True
        else:
            self._window.advance("".join(pieces))


def render_whole(text: str, options: Options) -> tuple[Node, ...]:
    """One parse of the whole text, with no window and no slices: what a Document must end as."""
    document = Document(options)
    document.feed(text)
    document._unread = deque(["".join(document._unread)])
    document.finish()
    nodes = document.render(lambda: False)
    while document.unfinished:
        nodes = document.render(lambda: False)
    return nodes
