"""Pygments' tokens as a handful of classes. Loaded on first use."""

from collections.abc import Iterator
from functools import cache
from html import escape
from time import monotonic

from pygments.lexer import Lexer
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType

# Some lexers take quadratic time on odd text, such as thousands of `/*`. Ordinary code stays well
# within this many seconds at the start, and this many more for each character.
BASE_SECONDS = 1.0
SECONDS_PER_CHARACTER = 1e-4

_CLASSES = {
    Keyword: "k",
    Keyword.Type: "b",
    Operator.Word: "k",
    Comment.Preproc: "k",
    String: "s",
    Comment.PreprocFile: "s",
    Comment: "c",
    Generic.Subheading: "c",
    Number: "m",
    Name.Function: "f",
    Name.Class: "f",
    Name.Decorator: "f",
    Name.Builtin: "b",
    Name.Exception: "b",
    Name.Tag: "t",
    Name.Attribute: "t",
    Generic.Inserted: "gi",
    Generic.Deleted: "gd",
}


@cache
def _class_of(kind: _TokenType | None) -> str:
    return "" if kind is None else _CLASSES.get(kind) or _class_of(kind.parent)


@cache
def _instance(lexer: type[Lexer]) -> Lexer:
    # For PHP: an answer seldom starts with `<?php`, and the list of built-ins is a large import.
    return lexer(startinline=True, funcnamehighlighting=False)


def _token_ends(code: str, lexer: type[Lexer]) -> Iterator[tuple[int, str]]:
    """Where each token ends, and its class. The text is never taken from the lexer."""
    end = 0
    for _, kind, text in _instance(lexer).get_tokens_unprocessed(code + "\n"):
        end += len(text)
        yield end, _class_of(kind)
    yield len(code), ""


def highlight(runs: list[str], lexer: type[Lexer]) -> Iterator[str]:
    """The HTML of each run in turn, lexing no further than it needs. Stops if it is slow."""
    code = "".join(runs)
    token_ends = _token_ends(code, lexer)
    at = end = run_end = 0
    name = ""
    seconds_left = BASE_SECONDS
    for run in runs:
        if seconds_left < 0:
            return
        began = monotonic()
        run_end += len(run)
        pieces: list[tuple[str, int]] = []  # a class, and where it starts
        while at < run_end:
            while end <= at:
                end, name = next(token_ends)
            if not pieces or pieces[-1][0] != name:
                pieces.append((name, at))
            at = min(end, run_end)
        seconds_left += len(run) * SECONDS_PER_CHARACTER - (monotonic() - began)
        ends = [start for _, start in pieces[1:]] + [run_end]
        yield "".join(
            _span(kind, code[start:stop]) for (kind, start), stop in zip(pieces, ends, strict=True)
        )


def _span(name: str, text: str) -> str:
    text = escape(text, False)
    return f'<span class="{name}">{text}</span>' if name else text
