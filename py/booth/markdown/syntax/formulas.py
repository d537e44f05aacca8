"""Where a formula starts and ends, and which dollar signs are only money."""

import re
from typing import NamedTuple

CJK = re.compile(
    "[\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7ff\uf900-\ufaff\ufe30-\ufe6f\uff00-\uffef"
    "\U00020000-\U0003ffff]"
)
# These are math with no delimiter around them. Others, such as `itemize`, are not math at all.
ENVIRONMENT = (
    r"(?:equation|displaymath|align(?:ed)?(?:at)?|gather(?:ed)?|multline|eqnarray|split|d?cases"
    r"|array|[pbBvV]?matrix)\*?"
)

_BLOCK_OPENER = re.compile(
    r"\$\$(?!\$|.*\$\$)|\\\[(?![^\s\\]|.*\\\])"
    rf"|\\begin\{{({ENVIRONMENT})\}}(?!.*\\end\{{\1\}})"
)
_BEGIN = re.compile(r"\\begin(\{.*?\})")
_DELIMITED = re.compile(
    r"\$\$(?!\$)([^`]+?)\$\$|\\\(([^`]+?)\\\)"
    r"|\\\[(?=\s|[^\]]*?(?:[=^_+<>{]|\\[A-Za-z]))([^`]+?)\\\]"  # `\[1\]` is an escaped citation
    rf"|(\\begin\{{({ENVIRONMENT})\}}[^`]+?\\end\{{\5\}})"
)
_DOLLARS = re.compile(r"(?<![A-Za-z0-9$])\$(?!\$)((?:\\.|[^$\\\n`])++)\$(?![A-Za-z0-9])")
_PRICE = re.compile(r"\d[^\\]*?(?:\s[A-Za-z]{2,}\s|[,;/(-]$)[^\\]*")
_LATEX = re.compile(r"\\[A-Za-z]|\w\^|[)}]\^|_\{")
_SYMBOLS_ONLY = re.compile(
    r"(?!.*[^\W\d_]{3}) *(?:[A-Za-z](?:\([\w, |]+\))?|.*[\w)] *[=_+<>] *[\w(-].*?) *"
)
_NUMBER_NEXT = re.compile(r" \d")


class Formula(NamedTuple):
    source: str
    is_block: bool
    end: int


def formula_at(text: str, start: int, end: int) -> Formula | None:
    if found := _DELIMITED.match(text, start, end):
        is_block = not found[0].startswith("\\(")
        return Formula(found[found.lastindex or 0], is_block, found.end())
    if not (found := _DOLLARS.match(text, start, end)):
        return None
    source = found[1]
    if _PRICE.fullmatch(source) or ("\\" not in source and CJK.search(source)):
        return None
    # With a space inside its dollars, it may be `$ 5 + $ 6` or `5 $ and 6 $`, and must show that
    # it is math.
    if source != source.strip() and not (
        (source[0].isspace() or not source[0].isdigit())
        and (
            _LATEX.search(source)
            or (_SYMBOLS_ONLY.fullmatch(source) and not _NUMBER_NEXT.match(text, found.end()))
        )
    ):
        return None
    return Formula(source, False, found.end())


def opens_block(line: str) -> bool:
    """Whether it starts display math that goes on in the next line."""
    return _BLOCK_OPENER.match(line) is not None


def closer_of(block: str) -> str:
    if environment := _BEGIN.match(block):
        return f"\\end{environment[1]}"
    return "$$" if block[0] == "$" else "\\]"


def split_block(block: str) -> tuple[str, str | None]:
    """A block's formula, and the text after it: None if the formula has not ended."""
    closer = closer_of(block)
    is_environment = closer.startswith("\\end")
    source, closer, after = block[0 if is_environment else 2 :].partition(closer)
    return source + closer * is_environment, after if closer else None
