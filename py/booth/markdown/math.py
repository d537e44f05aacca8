"""LaTeX as MathML, rebuilt through an allow-list. Loaded on first use.

Chromium has only MathML Core, and ignores `menclose`, `mathvariant` and a table's lines. They
become classes for prose.css, or Unicode's mathematical letters.
"""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.commands import FUNCTIONS
from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

from booth.markdown.latex import prepare

MAX_COLUMNS = 50
MAX_ELEMENT_DEPTH = 100

_TAGS = frozenset(
    """math mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup
    mtable mtd mtext mtr munder munderover""".split()  # noqa: SIM905
)
_TOKENS = ("mi", "mn", "mo", "mtext")
_OPERANDS = {
    **dict.fromkeys(("mfrac", "mroot", "msub", "msup", "mover", "munder"), 2),
    **dict.fromkeys(("msubsup", "munderover"), 3),
}
_WORDS = re.compile(r"[a-z0-9 -]{1,80}")
_LENGTH = re.compile(r"\d?(?:\.\d+)?(?:em|ex)?|\d{1,2}(?:\.\d+)?(?:pt|px)")
_ATTRIBUTES = {
    **dict.fromkeys(
        """accent accentunder class columnalign display displaystyle fence form largeop mathvariant
        movablelimits scriptlevel separator stretchy symmetric""".split(),  # noqa: SIM905
        _WORDS,
    ),
    # Small lengths only, so that a formula cannot cover the page.
    **dict.fromkeys(
        ("depth", "height", "linethickness", "lspace", "maxsize", "minsize", "rspace", "width"),
        _LENGTH,
    ),
}
_COLOURS = ("red", "green", "blue", "purple", "orange")  # those that both themes have
_ESCAPED = re.compile(r"\\([%$&#_{} ])")
# An unknown command or symbol, or the slash of a `\not` that would land beside its relation.
_NOT_CONVERTED = re.compile(r"\\[A-Za-z]|&#x|\u29f8")

# Where each alphabet's A, Greek Α and 0 are among Unicode's mathematical letters.
_ALPHABETS = {
    "bold": (0x1D400, 0x1D6A8, 0x1D7CE),
    "italic": (0x1D434, 0x1D6E2, 0),
    "bold-italic": (0x1D468, 0x1D71C, 0x1D7CE),
    "script": (0x1D49C, 0, 0),
    "fraktur": (0x1D504, 0, 0),
    "double-struck": (0x1D538, 0, 0x1D7D8),
    "sans-serif": (0x1D5A0, 0, 0x1D7E2),
    "sans-serif-italic": (0x1D608, 0, 0x1D7E2),
    "monospace": (0x1D670, 0, 0x1D7F6),
}
_LATIN = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_GREEK = "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡϴΣΤΥΦΧΨΩ∇αβγδεζηθικλμνξοπρςστυφχψω∂ϵϑϰϕϱϖ"
# These were in Unicode earlier, and are gaps in those alphabets.
_EARLIER = {
    "italic": str.maketrans("h", "ℎ"),
    "script": str.maketrans("BEFHILMRego", "ℬℰℱℋℐℒℳℛℯℊℴ"),
    "fraktur": str.maketrans("CHIRZ", "ℭℌℑℜℨ"),
    "double-struck": str.maketrans("CHNPQRZ", "ℂℍℕℙℚℝℤ"),
}
_LETTERS = {
    variant: {
        ord(letter): start + offset
        for start, letters in zip(starts, (_LATIN, _GREEK, "0123456789"), strict=True)
        for offset, letter in enumerate(letters if start else "")
    }
    | _EARLIER.get(variant, {})
    for variant, starts in _ALPHABETS.items()
}


def to_mathml(source: str, is_block: bool) -> str | None:
    """None if it cannot be drawn with the meaning that it has."""
    try:
        source, display = prepare(source), "block" if is_block else "inline"
        root = convert_to_element(source, display=display)
        if any("linebreak" in each.attrib for each in root[0]):  # `\\` outside an environment
            root = convert_to_element(rf"\displaylines{{{source}}}", display=display)
        for element in root.iter():
            element.attrib.pop("class", None)  # from `\class`; only ours may reach the page
        return _rebuild(root, 0)
    except Exception:  # the converter's errors have no common base, and include IndexError
        return None


def _rebuild(element: Element, depth: int) -> str:
    if depth > MAX_ELEMENT_DEPTH or "linebreak" in element.attrib:
        raise ValueError("cannot be laid out")
    text = _text_of(element)
    _adapt(element, text)
    tag = element.tag if element.tag in _TAGS else "mrow"
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    inner = "".join([_rebuild(child, depth + 1) for child in element])
    return f"<{tag}{attributes}>{escape(text, False)}{inner}</{tag}>"


def _text_of(element: Element) -> str:
    text = element.text or ""
    if element.tag == "mi" and text in ("&", "}", "\\"):
        raise ValueError(f"{text} is out of place")
    if element.tag == "mo" and text.startswith("\\") and (symbol := convert_symbol(text)):
        text = f"&#x{symbol};"  # after `\big`
    text = _ESCAPED.sub(r"\1", unescape(text))  # the converter writes symbols as entities
    if _NOT_CONVERTED.search(text):
        raise ValueError(f"{text} was not converted")
    if element.tag != "mtext" and (letters := _LETTERS.get(element.get("mathvariant", ""))):
        del element.attrib["mathvariant"]
        return text.translate(letters)
    return text


def _adapt(element: Element, text: str) -> None:
    """Changes the element into what MathML Core draws the same way."""
    tag = element.tag
    if tag in _OPERANDS and len(element) != _OPERANDS[tag]:
        _group_base(element)
    if tag in _TOKENS and len(element):  # such as `\mathop{…}`
        element.tag = "mrow"
    elif tag == "mi" and f"\\{text}" in FUNCTIONS:
        element.set("class", "function")
    elif tag == "menclose":
        element.set("class", f"enclose {element.get('notation')}")
    elif tag in ("mover", "munder") and element[1].text == "&#x02015;":  # a bar that won't stretch
        element.tag = "mrow"
        element.set("class", "overline" if tag == "mover" else "underline")
        del element[1]
    elif tag == "mtable":
        _mark_lines(element)
    elif element.get("mathcolor") in _COLOURS:
        element.set("class", f"ink-{element.get('mathcolor')}")


def _group_base(element: Element) -> None:
    """A matrix or a binomial comes as three siblings, though it is the one base of a power."""
    tags = [child.tag for child in element]
    if len(tags) != _OPERANDS[element.tag] + 2 or tags[1] not in ("mtable", "mfrac"):
        raise ValueError(f"{element.tag} has {len(tags)} operands")
    base = Element("mrow")
    base.extend(element[:3])
    element[:3] = [base]


def _mark_lines(table: Element) -> None:
    row_lines, column_lines = (table.get(name, "").split() for name in ("rowlines", "columnlines"))
    if table.get("rowspacing") == "3pt":
        table.set("class", "aligned")
    for number, row in enumerate(table):
        if len(row) > MAX_COLUMNS:
            raise ValueError("too many columns")
        if row_lines[number : number + 1] not in ([], ["none"]):
            row.set("class", "line-below")
        for cell, line in zip(row[:-1], column_lines, strict=False):
            if line != "none":
                cell.set("class", "line-after")
