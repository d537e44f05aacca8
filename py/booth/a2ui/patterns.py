"""An agent's regular expressions. pydantic's engine takes linear time, so none can hang a page."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

from booth.a2ui.limits import MAX_PATTERN, Invalid
from booth.chat.problems import Problem

BAD_PATTERN = Problem("This page cannot check the pattern {said}")

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_ESCAPE = re.compile(r"\\.|(?<!^)\[|&&|~~", re.DOTALL)
# As JavaScript reads them. This engine would take any script's digits, and nest its sets.
_RESPELLED = {r"\d": "[0-9]", r"\w": "[0-9A-Za-z_]", r"\D": "[^0-9]", r"\W": "[^0-9A-Za-z_]"}
_RESPELLED |= {"[": r"\[", "&&": "&", "~~": "~", r"\<": "<", r"\>": ">"}


def matches(pattern: str, text: str) -> bool:
    return all(part.isinstance_python(text) == wanted for part, wanted in _compiled(pattern))


@lru_cache(maxsize=64)
def _compiled(pattern: str) -> list[tuple[SchemaValidator, bool]]:
    if len(pattern) > MAX_PATTERN:
        raise Invalid(BAD_PATTERN, pattern)
    tokens = [_ESCAPE.sub(lambda m: _RESPELLED.get(m[0], m[0]), t) for t in _TOKEN.findall(pattern)]
    try:
        return [
            (SchemaValidator(core_schema.str_schema(pattern=part)), wanted)
            for part, wanted in _parts(tokens)
        ]
    except SchemaError:
        raise Invalid(BAD_PATTERN, pattern) from None


def _parts(tokens: list[str]) -> Iterator[tuple[str, bool]]:
    """The engine has no lookahead. Those at the start, as in password rules, are tried apart."""
    while tokens[:4] in (["^", "(", "?", "="], ["^", "(", "?", "!"]):
        depth = 0
        for end, token in enumerate(tokens[1:], 1):  # noqa: B007
            depth += (token == "(") - (token == ")")
            if not depth:
                break
        yield f"^(?:{''.join(tokens[4 : end + 1])}", tokens[3] == "="
        tokens = ["^", *tokens[end + 1 :]]
    yield "".join(tokens), True
