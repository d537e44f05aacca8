"""A function that is called with JSON: a tool by the agent, or an action by a button."""

import inspect
import re
from collections.abc import Callable, Sequence
from types import NoneType
from typing import Annotated, Any, TypeAliasType, Union, get_args, get_origin

import docstring_parser
from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from booth.app.chat import Chat
from booth.app.functions import Function
from booth.app.values import as_json, as_text
from booth.wire import messages
from booth.wire.tolerance import JsonObject

MAX_COMPLAINTS = 10  # about one call's arguments

_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)  # what model providers accept
# What the schema repeats, in Google's, Sphinx's and NumPy's manner. The parser's own description
# will not do: it drops all text that follows such a section.
_PARAMETER_NOTES = re.compile(
    r"^(?:Args|Arguments|Parameters):\n(?:[ \t]+.*\n?|\n)+"
    r"|^:(?:param|type) .*(?:\n[ \t]+.*)*\n?"
    r"|^Parameters\n-+\n(?:.+\n?)+\n?",
    re.MULTILINE,
)


class ToolError(Exception):
    """A failure that you foresaw. Whoever called gets the message, and there is no traceback."""


class _Untitled(GenerateJsonSchema):
    """A title that repeats the field's name costs tokens in every request."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Validated(Function):
    def __init__(self, original: Callable[..., Any]) -> None:
        super().__init__(original)
        self.description, notes = _read_docstring(inspect.getdoc(original) or "")
        # By alias, since a model's own field cannot be called `json`, `copy` or `_id`.
        fields: dict[str, Any] = {}
        for name, parameter in self.parameters.items():
            hint = Annotated[self.hints.get(name, Any), Field(alias=name)]  # type: ignore[valid-type]
            described = Annotated[hint, Field(description=notes[name])] if name in notes else hint
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[f"argument_{name}"] = described, default
        self._model = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    def validate(self, arguments: str, preface: str = "") -> JsonObject:
        try:
            checked = self._model.model_validate_json(arguments)
        except ValidationError as error:
            complaints = (
                f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg']}"
                for each in error.errors()[:MAX_COMPLAINTS]
            )
            raise ToolError(preface + "; ".join(complaints)) from None
        return {name: getattr(checked, f"argument_{name}") for name in self.parameters}


class Tool(Validated):
    def __init__(self, original: Callable[..., Any], name: str | None, confirm: bool) -> None:
        super().__init__(original)
        self.name, self.confirm = name or self.name, confirm
        if not _NAME.fullmatch(self.name):
            raise ValueError(f"A tool's name is 1 to 64 of A-Z, a-z, 0-9, _ and -: {self.name!r}")
        schema = self._model.model_json_schema(schema_generator=_Untitled)
        del schema["title"]
        self.spec: messages.Tool = {
            "name": self.name,
            "description": self.description,
            "parameters": schema,
        }

    async def run(self, arguments: str, chat: Chat) -> str:
        """The tool message's content. Arguments that do not fit raise ToolError."""
        checked = self.validate(arguments.strip() or "{}", "Invalid arguments. ")
        return as_text(await self.finish(chat, **checked))


class Action(Validated):
    async def run(self, bound: JsonObject, fields: dict[str, list[str]], chat: Chat) -> None:
        """`fields` are a form's. An empty text leaves its parameter at any default."""
        arguments: JsonObject = {}
        for name, parameter in self.parameters.items():
            is_optional = parameter.default is not parameter.empty
            if is_optional and name not in fields:
                continue
            values, kinds = fields.get(name, []), _kinds_of(self.hints.get(name))
            if kinds & {list, set, frozenset, tuple, Sequence}:
                arguments[name] = values
            elif isinstance(parameter.default, bool) and name not in self.hints:
                arguments[name] = bool(values)
            elif not values and bool in kinds:  # a box that is not ticked
                arguments[name] = False
            elif not values and is_optional:  # the same, where a tick gives the box's value
                arguments[name] = None if NoneType in kinds else ""
            elif values and (values[-1] or not is_optional):
                arguments[name] = values[-1]
        await self.finish(chat, **self.validate(as_json(arguments | bound)))


def _kinds_of(hint: Any) -> set[object]:
    """The outer types that it allows: `list[str] | None` gives list and NoneType."""
    if isinstance(hint, TypeAliasType):
        return _kinds_of(hint.__value__)
    if get_origin(hint) is Annotated:
        return _kinds_of(get_args(hint)[0])
    if get_origin(hint) is Union:
        return {kind for each in get_args(hint) for kind in _kinds_of(each)}
    return {get_origin(hint) or hint}


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The description, and what it says of each parameter."""
    described = (each for each in docstring_parser.parse(text).params if each.description)
    notes = {each.arg_name: " ".join(str(each.description).split()) for each in described}
    return _PARAMETER_NOTES.sub("", text).strip(), notes
