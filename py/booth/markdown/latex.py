"""LaTeX, checked and rewritten for latex2mathml. Loaded on first use.

The converter draws much that it does not understand as something else, without an error. Such
input is rewritten here into a form that it knows, or refused.
"""

import re

from latex2mathml import commands

MAX_LENGTH = 4000
MAX_DEPTH = 24  # of braces and environments; the converter recurses
MAX_COMMANDS = 400

_REFUSED = re.compile(
    # A few macros expand without end. Not `\b` after them: `\def1{11}` is a definition too.
    r"\\(?:[gex]?def|let|(?:re)?new(?:command|environment)|DeclareMathOperator)(?![A-Za-z])"
    r"|\\genfrac|\\rule"  # the converter drops what follows the first, and cannot draw the second
    r"|(?<!\\)%"  # a comment to LaTeX, but a model may mean a percent sign
    r"|\\begin\{array\}(?!\s*\{[lcr| ]+\})"
)
_NESTING = re.compile(r"(\{|\\(?:begin|left)(?![a-z]))|(\}|\\(?:end|right)(?![a-z]))|\\.")
_ENVIRONMENT = re.compile(r"\\(begin|end)\s*\{([^{}]*)\}(?:(?<=at\}|t\*\})\{\d+\})?")
# `align` would number each formula's rows from (1), whatever the text calls them.
_ENVIRONMENTS = {
    **dict.fromkeys(("align", "aligned", "alignat", "alignedat", "split"), "align*"),
    **dict.fromkeys(("gather", "gathered", "multline"), "displaylines"),
    **dict.fromkeys(("equation", "displaymath"), ""),
    "eqnarray": "align*",
    "dcases": "cases",
}
_FONT = re.compile(r"\\math[a-z]+")
_TAG = re.compile(r"\\tag(\*?)\s*\{([^{}]*)\}")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\\label\{[^{}]*\}|\\no(?:number|tag)(?![A-Za-z])": " ",
        r"\\\\\[-?[\d.]+ ?[a-z]{2}\]": r"\\\\",  # extra space between rows, which would be printed
        r"(?<=\d)( ?)%": r"\1\\%",
        r"\\not\s*=": r"\\neq ",
        r"\\not\s*<": r"\\nless ",
        r"\\not\s*>": r"\\ngtr ",
        r"\\not\s*\\to(?![A-Za-z])": r"\\nrightarrow ",
        r"&(?=\s*\\end)": "&{}",  # a last row whose last cell is empty would be dropped
        # A line along the top or the left would shift the inner ones.
        r"(\\begin\{array\})\s*\{[| ]*([lcr| ]+)\}(?:\s*\\hline)*": r"\1{\2}",
    }.items()
]


def prepare(source: str) -> str:
    """Raises ValueError for a formula that cannot be drawn faithfully, or is too large."""
    # Each `\sideset` writes its operand twice, so nested ones double the output.
    if len(source) > MAX_LENGTH or source.count("\\") > MAX_COMMANDS or source.count("sideset") > 2:
        raise ValueError("too large")
    _check_nesting(source)
    for pattern, replacement in _REWRITES:
        source = pattern.sub(replacement, source)
    if _REFUSED.search(source):
        raise ValueError("not supported")
    for font in _FONT.findall(source):
        if font not in commands.LOCAL_FONTS and font not in commands.MATH_NON_FONT_COMMANDS:
            raise ValueError(f"unknown font {font}")
    source = _ENVIRONMENT.sub(_known_environment, source)
    if "\\\\" not in source and (tag := _TAG.search(source)):  # it may be written anywhere
        source = source.replace(tag[0], " ", 1) + tag[0]
    return _TAG.sub(lambda tag: rf"\qquad\text{{{tag[2] if tag[1] else f'({tag[2]})'}}}", source)


def _check_nesting(source: str) -> None:
    depth = 0
    for mark in _NESTING.finditer(source):
        depth += bool(mark[1]) - bool(mark[2])
        if not 0 <= depth <= MAX_DEPTH:
            raise ValueError("too deep, or unbalanced")
    if depth:
        raise ValueError("unbalanced")


def _known_environment(found: re.Match[str]) -> str:
    name = _ENVIRONMENTS.get(found[2].removesuffix("*"), found[2].removesuffix("*"))
    if name and f"\\{name}" not in commands.MATRICES:
        raise ValueError(f"unknown environment {name}")
    return f"\\{found[1]}{{{name}}}" if name else " "
