"""Cards: the user's functions from what the agent sent to markup."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json

from booth.app.chat import Chat
from booth.app.functions import plain
from booth.chat.items import Call, Entry, Signal, Status
from booth.markup import to_html
from booth.wire.jsontext import dump_json
from booth.wire.messages import text_of


@dataclass(frozen=True)
class ToolCall:
    """A call of any tool, the page's or the agent's own, as far as it has come."""

    args: dict[str, Any] = field(default_factory=dict)  # partial while the status is "arriving"
    status: Status = "done"
    result: Any = None  # decoded, if it is JSON
    error: str = ""
    id: str = ""
    name: str = ""


class Card:
    def __init__(self, original: Callable[..., Any]) -> None:
        self.function = plain(original, takes=1)
        (self._parameter,) = self.function.parameters

    def _show(self, data: object, chat: Chat) -> str:
        return to_html(self.function.call(chat, **{self._parameter: data}))


class ToolCard(Card):
    def draw(self, call: Call, chat: Chat) -> str:
        try:
            return self._show(_as_seen(call), chat)
        except Exception:
            if call.status in ("arriving", "cancelled", "unknown"):
                return ""  # it may want an argument that has not come, or never will
            raise


class ValueCard(Card):
    """For an activity or a custom event, whose value is validated by the parameter's annotation."""

    def __init__(self, original: Callable[..., Any]) -> None:
        super().__init__(original)
        self._shape = TypeAdapter[Any](self.function.hints.get(self._parameter, Any))

    def draw(self, subject: Entry | Signal, chat: Chat) -> str:
        value = subject.value if isinstance(subject, Signal) else subject.fields["content"]
        return self._show(self._shape.validate_json(dump_json(value)), chat)


def arguments_of(call: Call) -> str:
    return str(call.arguments) if call.edited is None else dump_json(call.edited)


def _as_seen(call: Call) -> ToolCall:
    args, result = None, None if call.result is None else text_of(call.result)
    with suppress(ValueError):
        args = from_json(arguments_of(call), allow_partial="trailing-strings")
    if call.error:
        result = None
    with suppress(ValueError):
        result = result and from_json(result)
    args = args if isinstance(args, dict) else {}
    return ToolCall(args, call.status, result, call.error, call.id, call.name)
