"""LaTeX as MathML, rebuilt through an allow-list. Loaded on first use."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MAX_LENGTH = 4000
MAX_DEPTH = 24  # of braces and environments; the converter recurses
MAX_COMMANDS = 400
MAX_COLUMNS = 50

_TAGS = frozenset(
    """math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub
    msubsup msup mtable mtd mtext mtr munder munderover""".split()  # noqa: SIM905
)
_WORDS = re.compile(r"[a-z0-9 -]{1,80}")
_LENGTH = re.compile(r"[+-]?\d?(?:\.\d+)?(?:em|ex)?|\d{1,2}(?:\.\d+)?(?:pt|px)|[a-z]+")
_ATTRIBUTES = {
    **dict.fromkeys(
        """accent accentunder columnalign columnlines display displaystyle fence form largeop
        mathvariant movablelimits notation rowlines scriptlevel separator stretchy
        symmetric""".split(),  # noqa: SIM905
        _WORDS,
    ),
    # Small lengths only, so that a formula cannot cover the page.
    **dict.fromkeys(
        ("depth", "height", "linethickness", "lspace", "maxsize", "minsize", "rspace", "width"),
        _LENGTH,
    ),
}
# Not `\b` at the end: `\def1{11}` is a definition too.
_MACRO = re.compile(
    r"\\(?:[gex]?def|let|(?:re)?new(?:command|environment)|DeclareMathOperator)(?![A-Za-z])"
)
_NESTING = re.compile(r"(\{|\\begin\b|\\left\b)|\}|\\end\b|\\right\b")
# The converter knows these only by another name, and would print their `&`.
_ALIGNED = re.compile(r"\\(begin|end)\{(?:aligned|gathered|gather\*?|eqnarray\*?)\}")
_UNKNOWN_COMMAND = re.compile(r"\\[A-Za-z]+")


def to_mathml(source: str, is_block: bool) -> str | None:
    """None if it cannot be drawn. Macros are refused: a few lines of them expand without end."""
    if len(source) > MAX_LENGTH or _MACRO.search(source) or _too_complex(source):
        return None
    source = _ALIGNED.sub(r"\\\1{align*}", source)
    try:
        return _rebuild(convert_to_element(source, display="block" if is_block else "inline"))
    except Exception:  # the converter's errors have no common base, and include IndexError
        return None


def _too_complex(source: str) -> bool:
    depth = 0
    for mark in _NESTING.finditer(source):
        depth = depth + 1 if mark[1] else max(0, depth - 1)
        if depth > MAX_DEPTH:
            return True
    # Each `\sideset` writes its operand twice, so nested ones double the output.
    return source.count("\\") > MAX_COMMANDS or source.count("\\sideset") > 2


def _rebuild(element: Element) -> str:
    tag = element.tag if element.tag in _TAGS else "mrow"
    text = unescape(element.text or "")  # the converter writes symbols as entities
    if tag == "mi" and _UNKNOWN_COMMAND.fullmatch(text):
        raise ValueError(f"unknown command {text}")
    if tag == "mtr" and len(element) > MAX_COLUMNS:
        raise ValueError("too many columns")
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    inner = "".join([_rebuild(child) for child in element])
    return f"<{tag}{attributes}>{escape(text, False)}{inner}</{tag}>"
