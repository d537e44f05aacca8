"""The inline grammar: markdown-it's rules, picked by character, and our own."""

import re
from collections.abc import Callable
from typing import Protocol

from markdown_it import rules_inline
from markdown_it.common.utils import isPunctChar
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.rules_inline.state_inline import Scanned
from markdown_it.token import Token

from booth.markdown.syntax import repair
from booth.markdown.syntax.blocks import FOOTNOTE, Grammar
from booth.markdown.syntax.formulas import CJK, formula_at

MAX_NESTING = 12  # of brackets; deeper ones stay text

_MARKS = r"\n!$&*<\[\\\]_`~"
_MARK = re.compile(f"[{_MARKS}]")
_EMAIL = (  # not `git@host.com:path`, nor `icon@2x.png`
    r"(?<![A-Za-z0-9.+/-])[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}+@(?!\dx\.)"
    r"(?:[A-Za-z0-9-]++\.(?=[A-Za-z0-9]))++[A-Za-z]{2,}+(?![0-9-]|:[\w/~])"
)
_MARK_OR_ADDRESS = re.compile(rf"[{_MARKS}]|(?P<email>{_EMAIL})|https?://|www\.")
_TAG = re.compile(r"<br ?/?>[ \t]*\n?|<(sub|sup|kbd)>(.{1,200}?)</\1>", re.I)
CITATION = re.compile(r"\[(\d{1,3}(?:, ?\d{1,3}){0,9})\]", re.A)
_PLAIN_LINK = re.compile(rf"\[([^{_MARKS}]+)\]\((https?://[\w/.?=#%~+:;,@-]+)\)", re.A)
_EMBEDDED_IMAGE = re.compile(r"!\[([^\[\]]*)\]\((data:[\w/=+;,]+)\)", re.A)
# Chinese right after an address is prose, unless it fills a path segment or a query's value.
_ADDRESS = re.compile(
    r"(?<![A-Za-z0-9])(?:https?://|(?<![./@-])www\.(?=[A-Za-z0-9-]+\.[A-Za-z]))"
    r"[A-Za-z0-9][-A-Za-z0-9.:@_]*"
    r"(?:[/?#](?![^\x00-\u024f])"
    r"(?:[-A-Za-z0-9À-ɏ._~:/?#@!$&+,;=%]|\([-\w.,%]*\)|(?<=[/=])[^\W\x00-\x7f]+)*|/)?"
)


class References(Protocol):
    def get(self, label: str, default: None, /) -> dict[str, str] | None: ...


class State(StateInline):
    is_tail = False  # more of this text may come
    plain: list[tuple[int, int, int]] | None = None  # if asked for: start, end, delimiters before

    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        """Chinese has no spaces to set emphasis off, so its punctuation must not forbid it."""
        src, end = self.src, start + 1
        while end < self.posMax and src[end] == src[start]:
            end += 1
        before = src[start - 1] if start else " "
        after = src[end] if end < self.posMax else " "
        if canSplitWord and (
            CJK.search(before + after) or not (_is_mark(before) or _is_mark(after))
        ):
            return Scanned(not after.isspace(), not before.isspace(), end - start)
        return super().scanDelims(start, canSplitWord)


def _is_mark(character: str) -> bool:
    return not (character.isalnum() or character == " ") and isPunctChar(character)


def _math(state: StateInline, silent: bool) -> bool:
    formula = formula_at(state.src, state.pos, state.posMax)
    if not formula:
        return False
    if not silent:
        token = state.push("math", "math", 0)
        token.content, token.block = formula.source, formula.is_block
    state.pos = formula.end
    return True


def _tag(state: StateInline, silent: bool) -> bool:
    """The few HTML tags that models use in place of Markdown. None may have attributes."""
    found = _TAG.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent and found[1]:
        tag = found[1].lower()
        state.push("tag_open", tag, 1).markup = f"<{tag}>"
        state.tokens += parse_inline(found[2], state.env["references"]).tokens
        state.push("tag_close", tag, -1).markup = f"</{tag}>"
    elif not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


def _footnote(state: StateInline, silent: bool) -> bool:
    found = FOOTNOTE.match(state.src, state.pos, state.posMax)
    if not found or silent or (not found[2] and state.src.startswith("(", found.end())):
        return False
    is_note = bool(found[2]) and not state.pos
    state.push("footnote_label" if is_note else "footnote_mark", "", 0).content = found[1]
    state.pos = found.end() if is_note else found.end(1) + 1
    return True


def _citation(state: StateInline, silent: bool) -> bool:
    found = CITATION.match(state.src, state.pos, state.posMax)
    if not found or silent or state.linkLevel:
        return False
    state.push("citation", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _push_link(state: StateInline, url: str, text: str) -> None:
    state.push("link_open", "a", 1).attrs = {"href": url}
    state.append_pending(text)
    state.push("link_close", "a", -1)


def _plain_link(state: StateInline, silent: bool) -> bool:
    """The usual link, without markdown-it's walk over each character of its address."""
    found = _PLAIN_LINK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        _push_link(state, state.md.normalizeLink(found[2]), found[1])
    state.pos = found.end()
    return True


def _embedded_image(state: StateInline, silent: bool) -> bool:
    found = _EMBEDDED_IMAGE.match(state.src, state.pos, state.posMax)
    if not found or not state.md.validateLink(found[2]):
        return False
    if not silent:
        token = state.push("image", "img", 0)
        token.attrs, token.children = {"src": found[2]}, [Token("text", "", 0, content=found[1])]
    state.pos = found.end()
    return True


def _address(state: StateInline, silent: bool) -> bool:
    found = _ADDRESS.match(state.src, state.pos, state.posMax)
    if not found or silent or state.linkLevel:
        return False
    url = found[0].rstrip(".,:;!?_~")
    scheme = "https://" if url.startswith("www.") else ""
    _push_link(state, state.md.normalizeLink(scheme + url), url)
    state.pos += len(url)
    return True


_RULES: dict[str, tuple[Callable[[StateInline, bool], bool], ...]] = {
    "\n": (rules_inline.newline,),
    "!": (_embedded_image, rules_inline.image),
    "$": (_math,),
    "&": (rules_inline.entity,),
    "*": (emphasis.tokenize,),
    "<": (_tag, rules_inline.autolink),
    "[": (_footnote, _plain_link, rules_inline.link, _citation),
    "\\": (_math, rules_inline.escape),
    "_": (emphasis.tokenize,),
    "`": (rules_inline.backtick,),
    "h": (_address,),
    "w": (_address,),
    "~": (strikethrough.tokenize,),
}


class _Parser(ParserInline):
    def tokenize(self, state: StateInline) -> None:
        assert isinstance(state, State)
        src, end = state.src, state.posMax
        search = _marks_of(src).search
        while (start := state.pos) < end:
            mark = search(src, start, end)
            at = state.pos = mark.start() if mark else end
            if at > start:
                state.append_pending(src[start:at])
            if state.plain is not None and not state.level:
                state.plain.append((start, at, len(state.delimiters)))
            if not mark or (state.is_tail and not state.level and repair.unclosed_span(state)):
                continue
            if mark.lastgroup == "email" and not state.linkLevel:
                _push_link(state, state.md.normalizeLink(f"mailto:{mark[0]}"), mark[0])
                state.pos = mark.end()
                continue
            for rule in _RULES.get(src[at], ()):
                if rule(state, False):
                    break
            else:
                state.append_pending(src[at])
                state.pos = at + 1
        if state.pending:
            state.pushPending()

    def skipToken(self, state: StateInline) -> None:
        """Steps over one token while looking for the end of a link's text."""
        start = state.pos
        if start not in state.cache:
            mark = _MARK.search(state.src, start, state.posMax)
            if not mark or state.level >= MAX_NESTING:
                state.pos = state.posMax
            elif mark.start() > start:
                state.pos = mark.start()
            else:
                state.level += 1
                if not any(rule(state, True) for rule in _RULES.get(mark[0], ())):
                    state.pos = start + 1
                state.level -= 1
            state.cache[start] = state.pos
        state.pos = state.cache[start]

    def parse(self, src: str, md: object, env: object, tokens: list[Token]) -> list[Token]:
        """markdown-it calls this for an image's description, which needs no further images."""
        tokens += parse_inline(src.replace("![", "["), {}).tokens
        return tokens


_GRAMMAR = Grammar("js-default", {"store_labels": True})
_GRAMMAR.inline = _Parser()


def _marks_of(text: str) -> re.Pattern[str]:
    return _MARK_OR_ADDRESS if "://" in text or "www." in text or "@" in text else _MARK


def is_plain(text: str) -> bool:
    return _marks_of(text).search(text) is None


def parse_inline(
    text: str,
    references: References,
    is_tail: bool = False,
    plain: list[tuple[int, int, int]] | None = None,
) -> State:
    state = State(text, _GRAMMAR, {"references": references}, [])
    state.is_tail, state.plain = is_tail, plain
    _GRAMMAR.inline.tokenize(state)
    if "*" in text or "_" in text or "~" in text:
        rules_inline.link_pairs(state)
        if is_tail:
            repair.close_emphasis(state)
        if "~" in text:
            strikethrough.postProcess(state)
        emphasis.postProcess(state)
    return state
