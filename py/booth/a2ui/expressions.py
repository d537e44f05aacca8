"""Works out a property: a literal, a binding to the data model, or a call."""

from typing import NamedTuple

from booth.a2ui import limits, templates
from booth.a2ui.formats import Locale
from booth.a2ui.functions import FUNCTIONS, VALIDATORS, is_true
from booth.a2ui.limits import Invalid, OverLimit
from booth.a2ui.model import Pointer, as_list, as_number, as_object, as_text, pointer_of, read
from booth.chat.problems import Problem
from booth.wire.tolerance import Json, JsonObject

UNKNOWN_FUNCTION = Problem("This page has no function “{said}”.")


class Scope(NamedTuple):
    """The list item that a template's copy stands for."""

    pointer: Pointer = ()
    position: int | None = None


class Evaluator:
    def __init__(self, model: Json, version: str, locale: Locale) -> None:
        self.model, self.locale = model, locale
        self.problems: dict[Problem, None] = {}
        self._is_strict = version == "1.0"  # its `{"path": ...}` is plain data
        self._steps = self._characters = 0
        self._last_problem: Problem | None = None

    def reserved(self, value: Json, name: str) -> Json:
        """A key that 1.0 writes with `@` in front."""
        fields = as_object(value)
        return fields.get(f"@{name}", None if self._is_strict else fields.get(name))

    def binding(self, value: Json, scope: Scope) -> Pointer | None:
        path = self.reserved(value, "path")
        return (
            pointer_of(path, scope.pointer) if isinstance(path, str) and len(value) == 1 else None
        )

    def text(self, value: Json, scope: Scope) -> str:
        return self.counted(as_text(self.value(value, scope)))

    def counted(self, text: str) -> str:
        self._characters += len(text)
        if self._characters > limits.MAX_TEXT:
            raise OverLimit(limits.TOO_MUCH_TEXT, f"{limits.MAX_TEXT:,}")
        return text

    def value(self, value: Json, scope: Scope, depth: int = 0) -> Json:
        self._steps += 1
        if self._steps > limits.MAX_STEPS:
            raise OverLimit(limits.TOO_MANY_STEPS, f"{limits.MAX_STEPS:,}")
        if not isinstance(value, dict | list):
            return value
        if depth > limits.MAX_DEPTH:
            raise OverLimit(limits.TOO_DEEP, limits.MAX_DEPTH)
        if isinstance(value, list):
            return [self.value(each, scope, depth + 1) for each in value]
        if (pointer := self.binding(value, scope)) is not None:
            return read(self.model, pointer)
        if isinstance(name := self.reserved(value, "call"), str):
            given = as_object(value.get("args")).items()
            args = {key: self.value(each, scope, depth + 1) for key, each in given}
            try:
                return self._call(name, args, scope, depth)
            except Invalid as error:
                self.problems[error.problem] = None
                self._last_problem = error.problem
                return None
        return {
            key.removeprefix("@") if key.startswith("@@") else key: self.value(v, scope, depth + 1)
            for key, v in value.items()
        }

    def _call(self, name: str, args: JsonObject, scope: Scope, depth: int) -> Json:
        if name == "formatString":
            pieces = templates.parse(as_text(args.get("value")))
            return "".join(self.counted(as_text(self.value(p, scope, depth + 1))) for p in pieces)
        if name == "@index" and scope.position is not None:
            return scope.position + int(as_number(args.get("offset")) or 0)
        if name in VALIDATORS:
            is_valid = VALIDATORS[name](args)
            return {"valid": is_valid} if self._is_strict else is_valid
        if name not in FUNCTIONS:
            raise Invalid(UNKNOWN_FUNCTION, name)
        return FUNCTIONS[name](args, self.locale)

    def failures(self, component: JsonObject, scope: Scope) -> list[str | Problem]:
        """The message of each check that fails. It is empty if the agent gave none.

        A check that cannot be made fails too, with the reason.
        """
        messages: list[str | Problem] = []
        for check in map(as_object, as_list(component.get("@checks") or component.get("checks"))):
            self._last_problem = None
            # The specification's prose has one with its call beside the message.
            result = self.value(check.get("condition", check), scope)
            if self._last_problem:
                messages.append(self._last_problem)
            elif not is_true(result):
                messages.append(
                    self.text(as_object(result).get("message") or check.get("message"), scope)
                )
        return messages
