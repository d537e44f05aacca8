"""A table row's cells. Models seldom escape a pipe that is inside code or math."""

import re
from collections.abc import Sequence
from functools import lru_cache

from booth.markdown.syntax.formulas import formula_at

_BORDER = re.compile(r"(?<!\\)\|")
_BORDER_OR_SPAN = re.compile(r"(?<!\\)(?:\||`+|\$)|\\[(\[]")
_RULER = re.compile(r"(?!-[ \t])(?=..)\|?[ \t]*+:?-++:?[ \t]*+(?:\|[ \t]*+:?-++:?[ \t]*+)*+\|?\s*")
_OPEN_FORMULA = re.compile(r"(?:\\\(|(?<![\w$])\$(?![\s\d]))(?:(?!\s\|)[^$])*+\Z")
# A cell in which single backticks do not pair off.
_HAS_OPEN_CODE = re.compile(r"(?:^|\|)(?:[^`|]*+`[^`|]++`(?!`))*+[^`|]*+`")
_MAX_SPAN = 1000  # characters searched for a span's end


@lru_cache(maxsize=16)  # the same lines are read again for each delta
def columns(ruler: str) -> Sequence[str]:
    """Each column's part of a line such as `|:--|--:|`. Empty for any other line."""
    return _trimmed(ruler.split("|")) if _RULER.fullmatch(ruler) else []


@lru_cache(maxsize=16)
def cells(row: str, width: int, is_tail: bool = False) -> Sequence[str]:
    row = row.strip(" \t")
    parts = _trimmed(_BORDER.split(row))
    if "$" not in row and "\\" not in row and not _HAS_OPEN_CODE.search(row):
        return parts
    around_spans = _trimmed(_split_around_spans(row, is_tail))
    # In `| $ | x=1 | $ |`, what looks like one span is three cells that fill the row exactly.
    if len(around_spans) < len(parts) == width and not is_tail:
        return [part.replace("\\|", "|") for part in parts]
    return around_spans


def _trimmed(parts: list[str]) -> list[str]:
    parts[-1] = parts[-1].rstrip(" \t")
    return [part.strip(" \t") for part in parts[not parts[0] : len(parts) - (not parts[-1])]]


def _split_around_spans(row: str, is_tail: bool) -> list[str]:
    parts: list[list[str]] = [[]]
    at = 0
    while mark := _BORDER_OR_SPAN.search(row, at):
        start = mark.start()
        parts[-1].append(row[at:start].replace("\\|", "|"))
        if mark[0] == "|":
            parts.append([])
            at = mark.end()
            continue
        at = _span_end(row, mark, is_tail)
        span = row[start:at]
        # In math, a pair of `\|` is a norm. A single one is a pipe that was escaped for the table.
        is_norm = mark[0][0] != "`" and span.count("\\|") % 2 == 0
        parts[-1].append(span if is_norm else span.replace("\\|", "|"))
    parts[-1].append(row[at:].replace("\\|", "|"))
    return ["".join(part) for part in parts]


def _span_end(row: str, mark: re.Match[str], is_tail: bool) -> int:
    start, limit = mark.start(), min(len(row), mark.end() + _MAX_SPAN)
    may_be_open = is_tail and limit == len(row)
    if mark[0][0] == "`":
        for ticks in re.finditer("`+", row[mark.end() : limit]):
            if ticks[0] == mark[0]:
                return mark.end() + ticks.end()
        return len(row) if may_be_open else mark.end()
    if formula := formula_at(row, start, limit):
        return formula.end
    return len(row) if may_be_open and _OPEN_FORMULA.match(row, start) else mark.end()
