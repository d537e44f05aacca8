"""The dialects that the page speaks, by name. Each is translated into AG-UI events."""

from importlib import import_module

from booth.wire.dialects.agui import DIALECT as DEFAULT
from booth.wire.dialects.dialect import Dialect, Request, RunContext

__all__ = [
    "DEFAULT",
    "Dialect",
    "Request",
    "RunContext",
    "UnknownDialect",
    "named",
    "names",
    "recognize",
    "register",
]

# Each is a module of this package with a `DIALECT`, and is imported when it is first used.
_BUILT_IN = ("agui", "simple", "openai")
_CAPTURE_HEAD = 2**16  # characters that recognition looks at

_registered: dict[str, Dialect] = {}


class UnknownDialect(ValueError):
    pass


def register(dialect: Dialect) -> None:
    """Adds a dialect from outside this package, such as the `--app` file."""
    _registered[dialect.name] = dialect


def names() -> list[str]:
    return [*dict.fromkeys([*_BUILT_IN, *_registered])]


def named(name: str) -> Dialect:
    if name not in names():
        raise UnknownDialect(f"There is no dialect {name!r}. Use one of: {', '.join(names())}.")
    return _registered.get(name) or import_module(f"{__name__}.{name}").DIALECT


def recognize(capture: str) -> Dialect:
    """The dialect of a captured stream."""
    head, candidates = capture[:_CAPTURE_HEAD], map(named, [*_registered, *_BUILT_IN])
    return next((each for each in candidates if each.recognizes(head)), DEFAULT)
