"""A2UI components: the user's functions from a component's properties to markup."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from booth.app.functions import plain
from booth.markup import Markup
from booth.wire.tolerance import Json, JsonObject


@dataclass(frozen=True)
class Bound[T]:
    """A property that the person can change: give it to an input, as `bind=`."""

    value: T | None = None  # None while the data model has nothing of this type there
    attributes: JsonObject = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Action:
    """A property that holds an A2UI action: give it to a button, as `on_click=`."""

    attributes: JsonObject = field(default_factory=dict, repr=False)


_KINDS: dict[object, str] = {Markup: "child", list[Markup]: "children", Action: "action"}
_SCHEMAS = {
    "child": {"type": "string", "description": "A component's id"},
    "children": {"description": "A list of component ids, or a template"},
    "action": {"type": "object", "description": "An action, as on a Button"},
}


class ComponentFunction:
    def __init__(self, original: Callable[..., Any]) -> None:
        self.function = function = plain(original)
        self.kinds: dict[str, str] = {}
        self._shapes: dict[str, TypeAdapter[Any]] = {}
        for name in function.parameters:
            hint = function.hints.get(name, Any)
            choices = get_args(hint) if type(None) in get_args(hint) else (hint,)
            if kind := next((k for each, k in _KINDS.items() if each in choices), None):
                self.kinds[name] = kind
            elif Bound in (get_origin(hint), hint):
                self.kinds[name] = "bound"
                self._shapes[name] = TypeAdapter((*get_args(hint), Any)[0])
            else:
                self.kinds[name], self._shapes[name] = "value", TypeAdapter(hint)
        self._required = [n for n, p in function.parameters.items() if p.default is p.empty]

    @property
    def schema(self) -> JsonObject:
        properties = {
            name: _SCHEMAS.get(kind) or self._shapes[name].json_schema()
            for name, kind in self.kinds.items()
        }
        about = " ".join((self.function.original.__doc__ or "").split())
        return {"description": about, "properties": properties, "required": self._required}

    def arguments(self, given: JsonObject) -> JsonObject:
        """Raises ValueError, with the property that is missing or wrong."""
        for name in self._required:
            if name not in given:
                raise ValueError(f"{name}: Field required")
        return {name: self._argument(name, value) for name, value in given.items()}

    def _argument(self, name: str, given: Any) -> object:
        kind = self.kinds[name]
        try:
            if kind == "bound":
                return Bound(self._shapes[name].validate_python(given[0]), given[1])
            if kind == "value":
                return self._shapes[name].validate_python(given)
        except ValidationError as error:
            if kind == "bound":
                return Bound(None, given[1])
            raise ValueError(f"{name}: {error.errors()[0]['msg']}") from None
        return Action(given) if kind == "action" else given

    def read(self, name: str, _: Json, text: str, is_ticked: bool) -> Json:
        """What an input writes to the data model: its text, as the property's type."""
        shape = self._shapes[name]
        with suppress(ValidationError):
            value = shape.dump_python(shape.validate_python(text), mode="json")
            return is_ticked if isinstance(value, bool) and text == "on" else value
        return text
