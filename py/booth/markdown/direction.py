"""Which blocks run from right to left.

Not `dir="auto"`, which goes by the first letter: an Arabic sentence often starts with a Latin name.
"""

import re

from markdown_it.token import Token

from booth.markdown.syntax.formulas import CJK

_SAMPLE = 300  # characters; a long block's direction is fixed before its end arrives
_RTL = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_NOT_PROSE = re.compile(r"`[^`]*`?|\$[^$\s][^$]*\$|\]\([^)]*\)?|https?://\S*|\[[ xX!][A-Za-z]*\]")
_WORD = re.compile(rf"{CJK.pattern}|{_RTL.pattern}+|[^\W\d_]+")


def direction_of(block: Token) -> str:
    """A `dir` attribute, or nothing. A list, a quote or a table follows its first text."""
    while block.children:
        block = block.children[0]
    text = block.info if block.type == "table" else block.content
    if text.isascii() or block.tag == "code" or not _RTL.search(text, 0, _SAMPLE):
        return ""
    words = [bool(_RTL.match(each)) for each in _WORD.findall(_NOT_PROSE.sub(" ", text[:_SAMPLE]))]
    needed_share = 0.25 if words[:1] == [True] else 0.5
    return ' dir="rtl"' if sum(words) > needed_share * len(words) else ""
