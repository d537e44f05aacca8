"""Blocks as nodes. A block has the same shape whether it came at once or piece by piece."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token

from booth.markdown.code import Code, DrawnCode
from booth.markdown.container import DETAILS_END, Container
from booth.markdown.deferred import DeferredWork
from booth.markdown.direction import direction_of
from booth.markdown.inline_html import InlineRenderer, math_source
from booth.markdown.options import Options
from booth.markdown.syntax import formulas, repair
from booth.markdown.syntax.blocks import FOOTNOTE, LONG_TEXT, children
from booth.markdown.syntax.runs import split_runs
from booth.markdown.syntax.tables import cells, columns
from booth.markup import Box, Markup, attributes_of, h

CODE = ("fence", "code_block")
# A browser lays out every column of every row, however few cells the row has.
MAX_COLUMNS = 100
MAX_DETAILS_DEPTH = 4
_ALERT = re.compile(r"\[!(note|tip|important|warning|caution)\](?:\s+|\Z)", re.I | re.A)
_BLANK_LINES = re.compile(r"\n\s*\n")
_FOOTNOTE_CLASS = ' class="footnote"'
_BOLD_TAGS = re.compile(r"<(b|strong)>(.*?)</\1>")
_TASK = re.compile(r"\[([ xX])\][ \t]+(?=\S)")
_ALIGNMENTS = {
    (False, False): "",
    (True, False): ' class="left"',
    (True, True): ' class="center"',
    (False, True): ' class="right"',
}


class Builder:
    """A token that continues a frozen beginning has its Container in `meta`."""

    def __init__(self, options: Options, work: DeferredWork) -> None:
        self.inline = InlineRenderer(options, work)
        self.is_draft = False  # what is added is shown for one render, and then removed
        self.tail: Token | None = None  # the block whose text may go on, in a draft
        self.outline: tuple[str, ...] = ()  # the tags of the headings that the text stands under
        self._options = options
        self._work = work

    def add(self, token: Token, parent: Container) -> None:
        """Adds a block, or all that is left of one."""
        kind, is_tail = token.type, token is self.tail
        if kind == "paragraph" and is_tail:
            token.content = repair.without_table_head(token.content)
        if kind == "definition":
            if not self.is_draft:
                self.inline.references.define(
                    token.meta["id"], token.meta["url"], token.meta["title"]
                )
        elif kind == "hr":
            parent.nodes.append(Markup("<hr>"))
        elif kind == "math":
            self._place(parent, token.content, lambda: self._math(token.content, is_tail))
        elif kind == "heading":
            self._heading(token, parent)
        elif kind == "details":
            self._details(token, parent)
        elif _is_short_paragraph(token):
            self._paragraph(token, parent)
        elif kind == "list_item_open" and _is_simple_item(token):
            attributes, checkbox = self._task(token)
            text = children(token)[0] if token.children else token
            self._text(parent, text, "li", attributes, checkbox)
        else:
            container = self.open(token, parent)
            self._fill(token, container, is_tail)
            container.publish()

    def open(self, token: Token, parent: Container) -> Container:
        if "container" not in token.meta:
            token.meta["container"] = self._new_container(token, parent)
        container: Container = token.meta["container"]
        return container

    def extend(self, container: Container, text: str) -> None:
        """Adds settled text to a long paragraph or a code block."""
        if isinstance(container, Code):
            container.extend(text)
        else:
            runs, container.pending = split_runs(container.pending + text)
            for run in runs:
                self._run(container, run, False)

    def add_rows(
        self, token: Token, container: Container, rows: list[str], is_tail: bool = False
    ) -> None:
        alignments = _alignments(token.markup)

        def add_row(row: str, is_tail: bool) -> None:
            self._place(container, row, lambda: self._row(row, alignments, "td", is_tail))

        for number, row in enumerate(rows, 1):
            add_row(row, is_tail and number == len(rows))

    def _heading(self, token: Token, parent: Container) -> None:
        """It looks as it was written, but to a screen reader it is one level below its parent."""
        if token.content:
            self.outline = (*(tag for tag in self.outline if tag < token.tag), token.tag)
            self._text(parent, token, token.tag, f' aria-level="{len(self.outline) + 1}"')

    def _paragraph(self, token: Token, parent: Container) -> None:
        ends_details = token.content.endswith(DETAILS_END) and parent.details_depth > 0
        if ends_details:
            token.content = token.content.removesuffix(DETAILS_END)
        if token.content:
            self._text(parent, token, *_element_of(token))
        if ends_details:
            parent.mark_details(DETAILS_END)

    def _details(self, token: Token, parent: Container) -> None:
        """Marks where the element opens or closes. A line with a tag out of place stays text."""
        opener, summary, body, closer = map(token.meta.get, ("open", "summary", "body", "close"))
        depth = parent.details_depth
        if opener:
            fits = depth < MAX_DETAILS_DEPTH
        elif summary is not None and depth:  # only as the first thing in its element
            index, tag, _ = parent.details[-1]
            fits = index == len(parent.nodes) and tag != DETAILS_END
        else:
            fits = depth > 0
        if not fits:
            self._text(parent, token, "p", "")
            return
        if opener:
            parent.mark_details(opener)
        for tag, text in (("summary", _BOLD_TAGS.sub(r"\2", summary or "")), ("p", body or "")):
            token.content = text.strip()
            if token.content:
                self._text(parent, token, tag, "")
        if closer:
            parent.mark_details(DETAILS_END)

    def _new_container(self, token: Token, parent: Container) -> Container:
        if token.type in CODE:
            return self._new_code(token, parent)
        direction = direction_of(token)
        if token.type == "paragraph":
            tag, attributes = _element_of(token)
            return Container(parent, tag, attributes + direction)
        if token.type == "table":
            return self._new_table(token, parent, direction)
        if token.type == "blockquote_open" and (alert := _take_marker(token, _ALERT)):
            kind = alert[1].lower()
            note = Container(parent, "div", f' class="alert {kind}" role="note"{direction}')
            label = self._options.alert_labels.get(kind, kind.title())
            note.nodes.append(h("p", label, class_="alert-title"))
            return note
        if token.type != "list_item_open":
            return Container(parent, token.tag, attributes_of(dict(token.attrs)) + direction)
        attributes, checkbox = self._task(token)
        item = Container(parent, "li", attributes + direction)
        if checkbox:
            item.nodes.append(Markup(checkbox))
        children(token)[0].meta["starts_item"] = True
        return item

    def _new_code(self, token: Token, parent: Container) -> Code:
        language = "".join(unescapeAll(token.info).split()[:1])
        built_in = self._math_fence if language.lower() == "math" else None
        if token.type == "code_block" and _ends_with_footnote(parent):
            return DrawnCode(parent, language, self._options, self._work, self._rest_of_footnote)
        if renderer := self._options.fences.get(language.lower(), built_in):
            return DrawnCode(parent, language, self._options, self._work, renderer)
        return Code(parent, language, self._options, self._work)

    def _new_table(self, token: Token, parent: Container, direction: str) -> Container:
        label = self._options.table_label
        scroller = attributes_of(
            {"class": "table", "tabindex": 0, "role": "group", "aria_label": label}
        )
        scroller += direction
        table = Container(parent, "table", frame=lambda box: Box(box.key, "div", scroller, (box,)))
        head, alignments = token.info, _alignments(token.markup)
        self._place(
            table, head, lambda: f"<thead>{self._row(head, alignments, 'th', False)}</thead>"
        )
        return _TableBody(table, "tbody")

    def _fill(self, token: Token, container: Container, is_tail: bool) -> None:
        if isinstance(container, Code):
            fill = container.show if self.is_draft else container.close
            fill(token.content.removesuffix("\n"), token.meta.get("is_closed", False))
        elif token.type == "paragraph":
            self.extend(container, token.content)
            if container.pending:
                self._run(container, container.pending, is_tail)
        elif token.type == "table":
            self.add_rows(token, container, token.meta["rows"], is_tail)
        else:
            for child in children(token):
                self.add(child, container)
            container.is_complete |= not self.is_draft

    def _place(self, parent: Container, text: str, draw: Callable[[], str]) -> None:
        """Adds a leaf for `text`, to be drawn again when something that it lacked has come."""
        if self.is_draft:
            parent.nodes.append(Markup(draw()))
            return
        index, references = len(parent.nodes), self.inline.references
        uses = references.count(text)
        if label := _footnote_label(text):
            references.define_footnote(label)

        def draw_leaf() -> Markup:
            if uses:
                references.uses = Counter(uses)
            html = Markup(draw())
            self._work.retry(redraw)
            return html

        def redraw() -> None:
            parent.replace(index, draw_leaf())

        parent.nodes.append(draw_leaf())

    def _text(
        self, parent: Container, token: Token, tag: str, attributes: str, lead: str = ""
    ) -> None:
        text, is_tail = token.content, token is self.tail
        attributes += direction_of(token)
        self._place(
            parent,
            text,
            lambda: f"<{tag}{attributes}>{lead}{self.inline.text(text, is_tail)}</{tag}>",
        )

    def _run(self, parent: Container, text: str, is_tail: bool) -> None:
        self._place(
            parent, text, lambda: f'<span class="run">{self.inline.run(text, is_tail)}</span>'
        )

    def _task(self, item: Token) -> tuple[str, str]:
        """An item's attributes and checkbox. Takes `[x]` off its text."""
        if not (task := _take_marker(item, _TASK)):
            return "", ""
        checked, label = task[1] != " ", self._options.task_label
        checkbox = h("input", type="checkbox", disabled=True, checked=checked, aria_label=label)
        return ' class="task"', checkbox

    def _row(self, row: str, alignments: Sequence[str], tag: str, is_tail: bool) -> str:
        width = len(alignments)
        texts = list(cells(row, width, is_tail))
        if len(texts) > width:  # GitHub drops the surplus; a reader should not lose it
            texts[width - 1 :] = [" | ".join(texts[width - 1 :])]
        out = ["<tr>"]
        for number, text in enumerate(texts, 1):
            html = self.inline.text(text, is_tail and number == len(texts))
            cell = tag if html else "td"  # an empty cell heads nothing
            out.append(f"<{cell}{alignments[number - 1]}>{html}</{cell}>")
        if missing := width - len(texts):  # as one cell, so that no row has more than its text
            out.append(f'<td colspan="{missing}"></td>' if missing > 1 else "<td></td>")
        return "".join(out) + "</tr>"

    def _math(self, text: str, is_tail: bool) -> str:
        source, after = formulas.split_block(text)
        if after is None:
            return _math_block(math_source(source.rstrip("$\\") if is_tail else text))
        return _math_block(self.inline.math(source, True) + self.inline.text(after, is_tail))

    def _math_fence(self, source: str, is_closed: bool) -> Markup:
        return _math_block(self.inline.math(source, True) if is_closed else math_source(source))

    def _rest_of_footnote(self, source: str, _: bool) -> Markup | None:
        """Its later paragraphs are indented, which CommonMark reads as code."""
        if len(source) > LONG_TEXT or "```" in source or "~~~" in source:
            return None
        *earlier, last = _BLANK_LINES.split(source.strip())
        drawn = [self.inline.text(each, False) for each in earlier]
        drawn.append(self.inline.text(last, self.is_draft))
        paragraphs = (h("p", Markup(each), dir="auto") for each in drawn)
        return h("div", paragraphs, class_="footnote")


class _TableBody(Container):
    def publish(self) -> None:
        super().publish()
        assert self.parent
        self.parent.publish()


def _math_block(html: str) -> Markup:
    return Markup(f'<div class="math-block" tabindex="0">{html}</div>')


def _take_marker(block: Token, marker: re.Pattern[str]) -> re.Match[str] | None:
    """Takes `[x]` or `[!NOTE]` off the start of the block's first paragraph."""
    first = block.children[0] if block.children else block
    found = marker.match(first.content) if first.type == "paragraph" else None
    if found:
        first.meta["length"] = len(first.content)
        first.content = first.content[found.end() :]
    return found


def _footnote_label(text: str) -> str:
    found = FOOTNOTE.match(text)
    return found[1] if found and found[2] else ""


def _ends_with_footnote(parent: Container) -> bool:
    last = parent.nodes[-1] if parent.nodes else None
    return isinstance(last, Markup) and last.startswith(f"<p{_FOOTNOTE_CLASS}")


@lru_cache(maxsize=16)
def _alignments(ruler: str) -> Sequence[str]:
    rules = columns(ruler)[:MAX_COLUMNS]
    return [_ALIGNMENTS[rule[0] == ":", rule[-1] == ":"] for rule in rules]


def _element_of(token: Token) -> tuple[str, str]:
    """An item's first paragraph is never a `p`, so a list that turns loose is not drawn again."""
    if "starts_item" in token.meta:
        return "span", ' class="run"'
    return "p", _FOOTNOTE_CLASS if _footnote_label(token.content) else ""


def _is_short_paragraph(token: Token) -> bool:
    if token.type != "paragraph" or "container" in token.meta:
        return False
    return bool(token.meta.get("length", len(token.content)) <= LONG_TEXT)


def _is_simple_item(item: Token) -> bool:
    blocks = children(item)
    return (
        "container" not in item.meta and len(blocks) < 2 and all(map(_is_short_paragraph, blocks))
    )
