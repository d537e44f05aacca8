"""A code block: runs of lines, shown plain at once and highlighted when there is time."""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape

from booth.markdown.container import Container
from booth.markdown.deferred import DeferredWork
from booth.markdown.languages import LANGUAGES
from booth.markdown.options import FenceRenderer, Options
from booth.markup import Box, Markup, Node, attributes_of, h

MAX_HIGHLIGHTED = 100_000  # characters at the start of a block; the rest stays plain
RUN_LINES = 16
RUN_SIZE = 2000

_FULL_RUN = re.compile(rf"(?:.*+\n){{{RUN_LINES}}}")


@lru_cache(maxsize=64)
def _frame_parts(language: str, copy_label: str, code_label: str) -> tuple[Markup, str]:
    button = h("button", type="button", data_action="copy-code", aria_label=copy_label)
    head = h("div", h("span", language), button, class_="code-head")
    return head, attributes_of({"tabindex": 0, "role": "group", "aria_label": code_label})


def _lines(html: str) -> Markup:
    return Markup(f'<span class="lines">{html}</span>')


class Code(Container):
    def __init__(
        self, parent: Container, language: str, options: Options, work: DeferredWork
    ) -> None:
        head, pre = _frame_parts(language, options.copy_label, options.code_label)

        def frame(code: Box) -> Box:
            return Box(code.key, "div", ' class="code"', (head, Box("pre", "pre", pre, (code,))))

        super().__init__(parent, "code", frame=frame)
        self._work = work
        self._lexer = LANGUAGES.get(language.lower())
        self._runs: list[str] = []  # those that are to be highlighted
        self._highlight_budget = MAX_HIGHLIGHTED if self._lexer else 0
        self._closed = False
        self._previewed = 0  # runs
        self._preview = (0, 0, "")  # of the run being filled: its index, a length, that much HTML

    def show(self, text: str, is_closed: bool) -> None:
        """Adds text that is not settled, which the caller removes after this render."""
        if text := self.pending + text:
            self.nodes.append(self._draw(text))

    def extend(self, text: str) -> None:
        has_grown = bool(text)  # it is called for each delta, but given text only at a line's end
        text, start = self.pending + text, 0
        while True:
            full = _FULL_RUN.match(text, start, start + RUN_SIZE)
            if not full and len(text) - start < RUN_SIZE:
                break
            end = full.end() if full else text.rfind("\n", start, start + RUN_SIZE) + 1
            if not end:  # minified code: of little use in colour, and slow to lex
                end, self._highlight_budget = start + RUN_SIZE, 0
            self._freeze(text[start:end])
            start = end
        self.pending = text[start:]
        if (self._highlight_budget > 0 and has_grown) or self._previewed < len(self._runs):
            self._work.add(self._highlight)

    def close(self, text: str, is_closed: bool) -> None:
        self.extend(text)
        if self.pending:
            self._freeze(self.pending)
        self._closed = True
        if self._runs:
            self._work.add(self._highlight)

    def _freeze(self, run: str) -> None:
        self.nodes.append(self._draw(run))
        self._highlight_budget -= len(run)
        if self._highlight_budget >= 0:
            self._runs.append(run)

    def _draw(self, run: str) -> Markup:
        index, length, html = self._preview
        if index != len(self.nodes) or length > len(run):
            length, html = 0, ""
        return _lines(html + escape(run[length:], False))

    def _highlight(self) -> Iterator[None]:
        """A closed block is lexed as a whole. Until then each run is lexed alone, as a preview."""
        assert self._lexer
        highlight = self._work.module("booth.markdown.highlight")
        lexers = self._work.module(self._lexer[0])
        self._work.retry(self._highlight)
        if not highlight or not lexers:
            return
        lexer = getattr(lexers, self._lexer[1])
        if self._closed:
            for index, html in enumerate(highlight.highlight(self._runs, lexer)):
                self.replace(index, _lines(html))
                yield
            return
        while self._previewed < len(self._runs) and not self._closed:
            index = self._previewed
            self.replace(index, _lines(*highlight.highlight([self._runs[index]], lexer)))
            self._previewed += 1
            yield
        if self.pending and self._highlight_budget > 0 and not self._closed:
            (html,) = highlight.highlight([self.pending], lexer)
            self._preview = (len(self.nodes), len(self.pending), html)


class DrawnCode(Code):
    """A fence that a renderer draws, such as a diagram. It is code while the renderer declines."""

    def __init__(
        self,
        parent: Container,
        language: str,
        options: Options,
        work: DeferredWork,
        renderer: FenceRenderer,
    ) -> None:
        super().__init__(parent, language, options, work)
        self._renderer = renderer
        self._source = ""
        self._is_closed = False
        self._drawing: Node | None = None

    def show(self, text: str, is_closed: bool) -> None:
        super().show(text, is_closed)
        self._drawing = self._renderer(self._source + text, is_closed)

    def extend(self, text: str) -> None:
        super().extend(text)
        self._source += text

    def close(self, text: str, is_closed: bool) -> None:
        super().close(text, is_closed)
        self._is_closed = is_closed
        self._render()

    def publish(self) -> None:
        if self._drawing is None:
            super().publish()
        elif self.parent:
            box = Box(f"drawn{self._index}", "div", ' class="drawn"', (self._drawing,))
            self.parent.nodes[self._index] = box

    def _render(self) -> None:
        self._drawing = self._renderer(self._source, self._is_closed)
        self._work.needs.add(("refresh", ""))
        self._work.retry(self._redraw)

    def _redraw(self) -> None:
        before = self._drawing
        self._render()
        if self._drawing != before:
            self.changed[self] = None
