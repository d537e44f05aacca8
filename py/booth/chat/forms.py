"""What a question asks for, read from its schema, and the payload that an answer makes."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic_core import from_json

from booth.chat.backends.registry import asker_of
from booth.chat.backends.standard import approval_schema
from booth.chat.items import Decision
from booth.chat.patch import same
from booth.chat.thread import Question
from booth.wire.tolerance import Json, JsonObject

type Kind = Literal["text", "number", "integer", "boolean", "choice", "choices", "json"]
type Values = Mapping[str, list[str]]  # a submitted form, by field name

WHOLE = "$"  # the name of the one field, when the answer is not an object
ALLOW_BY_DEFAULT = '{"approved": true}'
# Not {"approved": false}: a graph that tests the answer's truth would take that for a yes.
DENY_BY_DEFAULT = "false"

# Only names whose `true` surely means yes. Any other boolean is an ordinary field.
_CONSENT = ("approved", "approve", "accepted", "accept", "allowed", "allow", "confirmed", "confirm")
_REASONS = ("reason", "note", "comment", "feedback")


class Field(NamedTuple):
    name: str
    kind: Kind
    required: bool
    schema: JsonObject
    options: list[Json]


class Form(NamedTuple):
    fields: tuple[Field, ...] = ()
    consent: str = ""  # the field that Allow and Deny set
    reason: str = ""  # the field that explains a denial
    editable: bool = False  # the arguments may be changed
    free: bool = False  # there is no schema: the person sees, and may edit, what will be sent


class BadAnswer(ValueError):
    """`template` is English, with a place for the field's name."""

    def __init__(self, template: str, field: str) -> None:
        super().__init__(template.format(field=field))
        self.template, self.field = template, field


def schema_of(question: Question) -> JsonObject | None:
    if question.channel == "page":
        return approval_schema(reason="reason")
    return asker_of(question).schema(question)


def form_of(question: Question) -> Form:
    root = schema_of(question)
    if not root:
        return Form(free=True)
    schema = _resolve(root, root)
    if not isinstance(properties := schema.get("properties"), dict):
        field = _field(WHOLE, schema, root, required=True)
        return Form(consent=WHOLE) if field.kind == "boolean" else Form((field,))
    required = schema.get("required") if isinstance(schema.get("required"), list) else []
    fields = {
        name: _field(name, s, root, name in (required or ())) for name, s in properties.items()
    }
    consent = next((n for n in _CONSENT if n in fields and fields[n].kind == "boolean"), "")
    if not consent:
        return Form(tuple(fields.values()))
    reason = next((n for n in _REASONS if n in fields and not fields[n].required), "")
    rest = tuple(f for name, f in fields.items() if name not in (consent, reason, "editedArgs"))
    return Form(rest, consent, reason, editable="editedArgs" in fields)


def _resolve(schema: Json, root: JsonObject) -> JsonObject:
    """Sees through what pydantic writes for an enum (`$ref`) and for an optional (`anyOf`)."""
    if not isinstance(schema, dict):
        return {}
    if isinstance(choices := schema.get("anyOf"), list):
        real = [each for each in choices if isinstance(each, dict) and each.get("type") != "null"]
        schema = real[0] | schema if len(real) == 1 else schema
    if isinstance(pointer := schema.get("$ref"), str) and isinstance(root.get("$defs"), dict):
        target = root["$defs"].get(pointer.removeprefix("#/$defs/"))
        schema = target | schema if isinstance(target, dict) else schema
    if isinstance(kinds := schema.get("type"), list):
        real = [each for each in kinds if each != "null"]
        schema = schema | {"type": real[0] if len(real) == 1 else None}
    resolved: JsonObject = schema
    return resolved


def _field(name: str, schema: Json, root: JsonObject, required: bool) -> Field:
    schema = _resolve(schema, root)
    if isinstance(options := schema.get("enum"), list):
        return Field(name, "choice", required, schema, options)
    if isinstance(options := _resolve(schema.get("items"), root).get("enum"), list):
        return Field(name, "choices", required, schema, options)
    kinds: dict[str, Kind] = {
        "string": "text",
        "number": "number",
        "integer": "integer",
        "boolean": "boolean",
    }
    return Field(name, kinds.get(str(schema.get("type")), "json"), required, schema, [])


def acceptance(question: Question, values: Values, arguments: str) -> tuple[Decision, Json]:
    """For Allow, or a form's Submit. Raises BadAnswer."""
    form = form_of(question)
    if form.free:
        if "allow" in values and not _first(values, "allow"):
            raise BadAnswer("{field} is required.", "Sent if you allow")
        return "allowed", _json_or_text(_first(values, "allow") or ALLOW_BY_DEFAULT)
    if form.consent == WHOLE:
        return "allowed", True
    payload = _read_fields(form, values, strict=True)
    if not form.consent:
        return "answered", payload.get(WHOLE, payload)
    if form.editable and "arguments" in values:  # the editor is open, even if it was emptied
        if not isinstance(
            changed := _json(_first(values, "arguments") or "null", "arguments"), dict
        ):
            raise BadAnswer("{field} must be a JSON object.", "arguments")
        if not same(changed, _json_or_text(arguments or "{}")):
            payload["editedArgs"] = changed
    return "allowed", {form.consent: True, **payload}


def refusal(question: Question, values: Values) -> tuple[Decision, Json]:
    """For Deny, or a form's Decline. A denial never fails validation."""
    form = form_of(question)
    if form.free:
        return "denied", _json_or_text(_first(values, "deny") or DENY_BY_DEFAULT)
    if form.consent == WHOLE:
        return "denied", False
    if not form.consent:
        return "dismissed", None
    payload = {form.consent: False, **_read_fields(form, values, strict=False)}
    if form.reason and (reason := _first(values, "reason")):
        payload[form.reason] = reason
    return "denied", payload


def _read_fields(form: Form, values: Values, strict: bool) -> JsonObject:
    payload = {}
    for field in form.fields:
        given = values.get(f"field:{field.name}", [])
        # In an approval, a box that was left alone must not become a `false` that changes the call.
        if form.consent and not (given or field.required or field.schema.get("default")):
            continue
        try:
            if (value := _read(field, given)) is not None:
                payload[field.name] = value
        except BadAnswer:
            if strict:
                raise
    return payload


def _read(field: Field, given: list[str]) -> Json:
    label, text = str(field.schema.get("title", field.name)), given[0].strip() if given else ""
    if field.kind == "boolean":
        return bool(given)
    if field.kind == "choices" and (given or field.required):
        return [field.options[int(position)] for position in given]
    if not text:
        if field.required:
            raise BadAnswer("{field} is required.", label)
        return None
    if field.kind == "choice":
        return field.options[int(text)]
    if field.kind == "text":
        return text
    if field.kind == "json":
        value = _json(text, label)
        if field.schema.get("type") == "object" and not isinstance(value, dict):
            raise BadAnswer("{field} must be a JSON object.", label)
        return value
    try:
        number = int(text) if field.kind == "integer" or text.isdecimal() else float(text)
    except ValueError:
        number = math.nan
    if isinstance(number, float) and not math.isfinite(number):
        raise BadAnswer("{field} is not a valid number.", label)
    return number


def _first(values: Values, name: str) -> str:
    return next(iter(values.get(name, [])), "").strip()


def _json(text: str, label: str) -> Json:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        raise BadAnswer("{field} is not valid JSON.", label) from None


def _json_or_text(text: str) -> Json:
    try:
        return _json(text, "")
    except BadAnswer:
        return text
