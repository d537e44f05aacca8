"""The user's functions: what they take, and how they are called."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

from booth.app.chat import Chat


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


def plain(original: Callable[..., Any], takes: int | None = None) -> Function:
    """For a function whose result is needed at once."""
    function = Function(original)
    if inspect.iscoroutinefunction(original):
        raise TypeError(f"{function.name}() cannot be async: the page does not wait for it.")
    if takes not in (None, len(function.parameters)):
        wanted = "one parameter" if takes else "no parameter"
        raise TypeError(f"{function.name}() must take {wanted}, besides an optional `chat: Chat`.")
    return function
