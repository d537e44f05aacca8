"""Where a long text is cut into runs that are parsed alone.

A cut depends only on a fixed stretch of text, so it falls in the same place however that arrived.
"""

import re
from functools import lru_cache

from booth.markdown.syntax.blocks import LONG_TEXT
from booth.markdown.syntax.inline import parse_inline

RUN = LONG_TEXT // 2  # a span no longer than this is never cut

_LONG_ADDRESS = re.compile(rf"\]\([\w%+/=:;,.&?#~-]{{{RUN // 2}}}", re.A)
_ADDRESS_END = re.compile(r"[^\w%+/=:;,.&?#~-]", re.A)
_BEFORE_A_SPAN = re.compile(r"[ \n，。、；：]\S")


class _AllDefined:
    """A definition may come later, so whatever could be a link is kept whole."""

    def get(self, label: str, default: None, /) -> dict[str, str]:
        return {"href": "", "title": ""}


def split_runs(text: str) -> tuple[list[str], str]:
    """The runs that no further text can change, and the rest."""
    runs, start = [], 0
    while len(text) - start > LONG_TEXT:
        if address := _LONG_ADDRESS.search(text, start, start + LONG_TEXT):  # an embedded image
            closer = _ADDRESS_END.search(text, address.end())
            if not closer:
                break
            end = closer.end()
        else:
            end = start + _cut(text[start : start + LONG_TEXT])
        runs.append(text[start:end])
        start = end
    return runs, text[start:]


@lru_cache(maxsize=16)
def _cut(text: str) -> int:
    """A place near the middle, that no span encloses."""
    plain: list[tuple[int, int, int]] = []
    delimiters = parse_inline(text, _AllDefined(), plain=plain).delimiters
    best, seen, paired_until = 0, 0, -1
    for start, end, count in plain:
        if best and start >= RUN:
            break
        paired_until = max([paired_until, *(each.end for each in delimiters[seen:count])])
        seen = count
        if paired_until >= count:
            continue
        end = min(end, max(RUN, start + 2))
        if end and _BEFORE_A_SPAN.match(text, end - 1):
            best = end
        elif len(words := text[start:end].rstrip()) > 1:  # a hard break keeps its spaces
            best = start + len(words) - 1
    return best or len(text)
