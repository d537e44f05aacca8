"""How the unfinished end of a text is shown. Nothing here reaches a frozen block."""

import re

from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

from booth.markdown.syntax.formulas import ENVIRONMENT

# Nothing but markers so far: `-` may become an item, an underline, a rule or a table's ruler.
_UNDECIDED_LINE = re.compile(
    r"(?:[-=*_+#`~|:> \t]|\d{1,9}[.)])*+"
    r"(?:\d{1,9}|\[[ xX]?\]? ?|\$\$?|\\\[?"
    r"|\[![A-Za-z]*\]?|\[\^[^\s\]]*(?:\]:?)?"  # an alert, a footnote
    r"|(?:<details(?: open)?> *)?(?:</?[a-z]*|<details [a-z]*|<summary>(?!.*</summary>).*))?"
)
_TABLE_HEAD = re.compile(r"(?:\A|\n)[ \t]*\|[^\n]*\Z")
_OPEN_LINK = re.compile(
    r"(?<![A-Za-z0-9\]])(!?)\[(?!\^)([^\[\]]{0,300})"
    r"(?:\](?:\((?:[^()\n]|\([^()\n]*\)?)*+|\[[^\]]*)?)?\Z"
)
_OPEN_MATH = re.compile(
    r"(?:\$\$(?!.*\$\$)|\\\((?!.*\\\))|\\\[(?!.*\\\])"
    r"|\$(?=\Z| ?(?![\s\d])[^$\s]*[\\^{][^$]*\Z)"
    rf"|(?=\\begin\{{(?P<name>{ENVIRONMENT})\}}(?!.*\\end\{{(?P=name)\}})))"
    r"(?P<source>.{0,500}?)\$?\Z",
    re.S,
)
_OPEN_TAG = re.compile(r"<(sub|sup|kbd)>([^<\n]{0,200})(?:</?[a-z]*)?\Z")
_TAGS = ("<br />", "<br/>", "<br>", "<sub>", "<sup>", "<kbd>", "</details>")
_UNFINISHED_MARK = re.compile(
    r"\[(?:\^[\w-]{0,50})?\Z|\\(?:b|be|beg|begi|begin(?:\{[A-Za-z*]*)?)\Z"
)
_TICKS = re.compile("`+")


def should_hide(line: str, is_first: bool) -> bool:
    """Whether an unfinished line is better not shown yet. A reply of `42` is shown at once."""
    return bool(_UNDECIDED_LINE.fullmatch(line)) and not (is_first and line.isdigit())


def without_table_head(paragraph: str) -> str:
    return _TABLE_HEAD.sub("", paragraph) if "|" in paragraph else paragraph


def without_last_marks(text: str) -> str:
    return text.rstrip("*_~\\ \n")


def unclosed_span(state: StateInline) -> bool:
    """Shows what there is of code, math, a tag or a link that starts here and has not ended."""
    src, at = state.src, state.pos
    if ticks := _TICKS.match(src, at):
        rest = src[ticks.end() :]
        if ticks[0] in _TICKS.findall(rest):
            return False
        if code := rest.rstrip("`"):
            state.push("code_inline", "code", 0).content = code
    elif src[at] in "$\\" and (math := _OPEN_MATH.match(src, at)):
        if math["source"]:
            state.push("math_source", "code", 0).content = math["source"]
    elif src[at] == "<" and (tag := _OPEN_TAG.match(src, at)):
        state.push("tag_open", tag[1], 1)
        state.append_pending(tag[2])
        state.push("tag_close", tag[1], -1)
    elif src[at] in "![" and (link := _OPEN_LINK.match(src, at)):
        if not link[1]:
            label = state.md.inline.parse(link[2], state.md, state.env, [])
            state.append_pending("".join(token.content for token in label))
    elif not _is_unfinished_mark(src, at):
        return False
    state.pos = state.posMax
    return True


def _is_unfinished_mark(src: str, at: int) -> bool:
    if src[at] != "<":
        return src[at] in "[\\" and _UNFINISHED_MARK.match(src, at) is not None
    rest = src[at : at + 10]
    return any(tag.startswith(rest) and tag != rest for tag in _TAGS)


def close_emphasis(state: StateInline) -> None:
    delimiters, tokens = state.delimiters, state.tokens
    openers, paired_until = [], -1
    for index, delimiter in enumerate(delimiters):
        paired_until = max(paired_until, delimiter.end)
        if delimiter.open and index > paired_until:
            before = tokens[delimiter.token - 1].content[-1:] if delimiter.token else ""
            if not (delimiter.length == 1 and before.isascii() and before.isalnum()):  # `2*3`
                openers.append(delimiter)
    for opener in reversed(openers):
        state.push("text", "", 0)
        opener.end = len(delimiters)
        delimiters.append(Delimiter(opener.marker, opener.length, len(tokens) - 1, -1, False, True))
