"""Inline Markdown as HTML."""

import re
from html import escape

from markdown_it.token import Token

from booth.markdown import links
from booth.markdown.deferred import DeferredWork
from booth.markdown.options import Options
from booth.markdown.references import References
from booth.markdown.syntax import repair
from booth.markdown.syntax.inline import is_plain, parse_inline
from booth.markdown.syntax.runs import split_runs

MAX_EMPHASIS_DEPTH = 32
_RECENT = 64  # texts remembered, which is enough for the blocks that are not frozen yet
_BREAKS = {"softbreak": "<br>\n", "hardbreak": "<br>"}


class InlineRenderer:
    """Draws one document's inline text, and tells `work` what was missing."""

    def __init__(self, options: Options, work: DeferredWork) -> None:
        self.has_time = False  # for converting math
        self.references = References(work)
        self._options = options
        self._work = work
        self._formulas: dict[tuple[str, bool], str | None] = {}
        self._recent: dict[str, str] = {}

    def text(self, text: str, is_tail: bool = False) -> str:
        runs, rest = split_runs(text)
        last = self.run(rest, is_tail)
        return "".join(map(self.run, runs)) + last if runs else last

    def run(self, text: str, is_tail: bool = False) -> str:
        if is_plain(text):
            return escape(text, False)
        if is_tail:
            text = repair.without_last_marks(text)
            return self._html(parse_inline(text, self.references, True).tokens)
        html = self._recent.get(text)
        if html is None:
            tokens = parse_inline(text, self.references).tokens
            html = self._html(tokens)
            # What a reference becomes depends on how often it was used before.
            if not self._work.needs and not ("[" in text and any(each.meta for each in tokens)):
                if len(self._recent) >= _RECENT:
                    self._recent.clear()
                self._recent[text] = html
        return html

    def math(self, source: str, is_block: bool) -> str:
        key = (source, is_block)
        if key not in self._formulas and (math := self._work.module("booth.markdown.math")):
            if self.has_time:
                self._formulas[key] = math.to_mathml(source, is_block)
            else:
                self._work.needs.add(("time", ""))
        return self._formulas.get(key) or math_source(source)

    def _html(self, tokens: list[Token]) -> str:
        out: list[str] = []
        depth = 0
        anchors: list[tuple[int, str]] = []  # where each open link's text starts, and its address
        buttons = ""  # a button may not stand inside a link, so it follows it
        for token in tokens:
            kind = token.type
            if kind in ("text", "text_special"):
                out.append(escape(token.content, False))
            elif kind == "link_open":
                url = str(token.attrs["href"])
                url = url if not anchors and self._may_copy(token) and links.may_link(url) else ""
                out.append(url and links.link_tag(url, str(token.attrs.get("title", ""))))
                anchors.append((len(out), url))
            elif kind == "link_close":
                start, url = anchors.pop()
                if url:
                    out.append("</a>" if "".join(out[start:]).strip() else f"{escape(url)}</a>")
                if not anchors:
                    out.append(buttons)
                    buttons = ""
            elif kind == "image":
                alt = "".join(part.content or _gap(part) for part in token.children or ())
                starts_link = bool(anchors) and anchors[0][0] == len(out)
                html = self._image(token, alt or (anchors[0][1] if starts_link else ""))
                if anchors and html.startswith("<button"):
                    html, buttons = escape(alt), buttons + html
                out.append(html)
            elif token.nesting:
                depth += token.nesting
                if depth + (token.nesting < 0) > MAX_EMPHASIS_DEPTH:
                    out.append(token.markup)
                else:
                    out.append(f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>")
            elif kind == "code_inline":
                out.append(f"<code>{escape(token.content, False)}</code>")
            elif kind == "math":
                out.append(self.math(token.content, token.block))
            elif kind == "math_source":
                out.append(math_source(token.content))
            elif kind == "citation":
                out.append((not anchors and self._citation(token.content)) or token.content)
            elif kind == "footnote_mark":
                out.append(self._footnote_mark(token.content, bool(anchors)))
            elif kind == "footnote_label":
                out.append(f'<span class="footnote-label">[{escape(token.content)}]</span>')
            else:
                out.append(_BREAKS[kind])
        return "".join(out)

    def _citation(self, mark: str) -> str:
        """`[1, 2]` as a feature draws it, if it knows each number."""
        if not (draw := self._options.citation):
            return ""
        self._work.needs.add(("refresh", ""))
        drawn = [draw(int(number)) or "" for number in re.findall(r"\d+", mark)]
        return "".join(drawn) if all(drawn) else ""

    def _footnote_mark(self, label: str, in_link: bool) -> str:
        """A number is a mark at once. `[^abc]` may be a regular expression, and needs its note."""
        if not self.references.has_footnote(label):
            if not label.isdecimal():
                return escape(f"[^{label}]", False)
            if not in_link and (citation := self._citation(label)):
                return citation
        return f'<sup class="footnote-mark">[{escape(label, False)}]</sup>'

    def _may_copy(self, token: Token) -> bool:
        return "label" not in token.meta or self.references.use(token.meta["label"])

    def _image(self, token: Token, alt: str) -> str:
        if not self._may_copy(token):
            return escape(alt or token.meta["label"])
        url = str(token.attrs["src"])
        html = links.image(url, alt, self._options, str(token.attrs.get("title", "")))
        if html.startswith("<button"):
            self._work.needs.add(("image", url))
        return html


def _gap(token: Token) -> str:
    return " " if token.type in _BREAKS else ""


def math_source(source: str) -> str:
    return f'<code class="math">{escape(source.strip(), False)}</code>'
