"""The user's functions: what they take, and the conversation that they may ask for."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, get_type_hints

from pydantic_core import to_jsonable_python

from booth.wire.jsontext import dump_json
from booth.wire.tolerance import Json


@dataclass
class Chat:
    """The conversation that a function was called for. Annotate a parameter with it to get it.

    What a tool or an action does to it takes effect when that function ends.
    """

    state: Any = field(default_factory=dict)  # shared with the agent: change it, or replace it
    id: str = ""
    sent: list[str] = field(default_factory=list)

    def send(self, text: str) -> None:
        """Sends a message, as if the person had typed it."""
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"A message is a str with something in it, not {text!r}.")
        self.sent.append(text)


class Function:
    def __init__(self, original: Callable[..., Any]) -> None:
        self.original, self.name = original, original.__name__
        self.hints = get_type_hints(original, include_extras=True)
        self.chat_name = next((name for name, hint in self.hints.items() if hint is Chat), None)
        parameters = inspect.signature(original).parameters
        self.parameters = {name: p for name, p in parameters.items() if name != self.chat_name}
        for each in parameters.values():
            if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                raise TypeError(f"{self.name}() cannot take {each}: arguments come by name.")

    def call(self, chat: Chat, /, **arguments: object) -> Any:
        return self.original(**arguments, **({self.chat_name: chat} if self.chat_name else {}))

    async def finish(self, chat: Chat, /, **arguments: object) -> Any:
        result = self.call(chat, **arguments)
        return await result if inspect.isawaitable(result) else result


def plain(original: Callable[..., Any], takes: int) -> Function:
    """For a function whose result is needed at once."""
    function = Function(original)
    if inspect.iscoroutinefunction(original):
        raise TypeError(f"{function.name}() cannot be async: the page does not wait for it.")
    if len(function.parameters) != takes:
        wanted = "one parameter" if takes else "no parameter"
        raise TypeError(f"{function.name}() must take {wanted}, besides an optional `chat: Chat`.")
    return function


def as_text(value: object) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_json(value: object) -> str:
    try:  # first, since pydantic's walk is slower, and stops at a depth that state can reach
        return dump_json(value)
    except TypeError:
        return dump_json(to_jsonable_python(value))


def copied(value: object) -> Json:
    """A thread's values are shared with its past, so user code never gets the originals."""
    return json.loads(as_json(value))


def with_changes(current: Json, before: Json, after: Json) -> Json:
    """`current`, changed as `before` was changed into `after`. Lists count as single values."""
    if dump_json(before) == dump_json(after):  # not ==, for which 1 is True
        return current
    if not all(isinstance(each, dict) for each in (current, before, after)):
        return after
    kept = {key: value for key, value in current.items() if key in after or key not in before}
    return kept | {
        key: with_changes(current.get(key), before[key], value) if key in before else value
        for key, value in after.items()
        if key not in before or dump_json(before[key]) != dump_json(value)
    }
