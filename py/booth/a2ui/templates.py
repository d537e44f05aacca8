"""`formatString`'s syntax: text that holds `${/path}` and `${function(name: value)}`."""

import re
from functools import lru_cache

from booth.a2ui.limits import MAX_DEPTH, MAX_TEMPLATE, Invalid
from booth.chat.problems import Problem
from booth.wire.tolerance import Json, JsonObject

BAD_TEMPLATE = Problem("This text cannot be filled in: {said}")

_OPENING = re.compile(r"\\?\$\{")
_QUOTED = re.compile(r"""'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)["]""", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]+)?")
_WORD = re.compile(r"[^\s(){}\[\],:]+")
_CONSTANTS = {"true": True, "false": False, "null": None}


@lru_cache(maxsize=256)
def parse(template: str) -> list[Json]:
    """Its pieces: text, and bindings and calls as 1.0 writes them."""
    if len(template) > MAX_TEMPLATE:
        raise Invalid(BAD_TEMPLATE, template)
    parser, pieces = _Parser(template), list[Json]()
    while opening := _OPENING.search(template, parser.at):
        pieces.append(template[parser.at : opening.start()])
        if opening[0] == "${":
            parser.at = opening.start()
            pieces.append(parser.value(0))
        else:
            parser.at = opening.end()
            pieces.append("${")
    return [*pieces, template[parser.at :]]


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def value(self, depth: int) -> Json:
        self._expect(depth < MAX_DEPTH)
        if self._take("${"):
            inner = self.value(depth + 1)
            self._expect(self._take("}"))
            return inner
        if self._take("["):
            items = []
            while not self._take("]"):
                items.append(self.value(depth + 1))
                self._take(",")
            return items
        if quoted := _QUOTED.match(self.text, self.at):
            self.at = quoted.end()
            inside = quoted[1] or quoted[2] or ""
            return _ESCAPE.sub(lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), inside)
        word = self._word()
        if self._take("("):
            return {"@call": word, "args": self._arguments(depth)}
        if number := _NUMBER.fullmatch(word):
            return float(word) if number[1] else int(word)
        return _CONSTANTS.get(word, {"@path": word})

    def _arguments(self, depth: int) -> JsonObject:
        arguments = {}
        while not self._take(")"):
            name = self._word()
            self._expect(self._take(":"))
            arguments[name] = self.value(depth + 1)
            self._take(",")
        return arguments

    def _take(self, mark: str) -> bool:
        while self.text[self.at : self.at + 1].isspace():
            self.at += 1
        is_next = self.text.startswith(mark, self.at)
        self.at += len(mark) * is_next
        return is_next

    def _word(self) -> str:
        if not (word := _WORD.match(self.text, self.at)):
            raise Invalid(BAD_TEMPLATE, self.text)
        self.at = word.end()
        return word[0]

    def _expect(self, condition: bool) -> None:
        if not condition:
            raise Invalid(BAD_TEMPLATE, self.text)
