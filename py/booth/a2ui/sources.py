"""The three ways in which A2UI messages arrive: an activity, a tool's result, or a tool call."""

from contextlib import suppress
from typing import Literal, NamedTuple

from pydantic_core import from_json

from booth.a2ui.model import as_list, as_object, as_text
from booth.chat.items import Call, Entry
from booth.chat.problems import Problem
from booth.wire.a2ui import EXHAUSTED, GENERATE, OPERATIONS, RENDER, has_operations
from booth.wire.messages import text_of
from booth.wire.tolerance import Json, JsonObject

FAILED = Problem("The agent could not build it: {said}")
NOT_JSON = Problem("Its description is not valid JSON, or was cut short.")


class Source(NamedTuple):
    messages: list[Json]
    progress: Literal["done", "building", "retrying"] = "done"
    problem: Problem | None = None
    is_arguments: bool = False  # it was read from a call to `render_a2ui`

    @property
    def surface_ids(self) -> set[str]:
        bodies = (body for message in self.messages for body in as_object(message).values())
        return {as_text(body.get("surfaceId")) for body in bodies if isinstance(body, dict)}


def source_of(subject: Call | Entry) -> Source:
    if isinstance(subject, Entry):
        return _from_envelope(subject.fields["content"])
    if has_operations(subject.result):
        return _from_result(text_of(subject.result or ""))
    if subject.name == RENDER and subject.status not in ("denied", "failed"):
        return _from_arguments(subject)
    is_building = subject.name == GENERATE and subject.status in ("arriving", "running")
    return Source([], "building" if is_building else "done")


def _from_envelope(content: JsonObject) -> Source:
    status = content.get("status")
    if status == "failed" or content.get("code") == EXHAUSTED:
        return Source([], problem=FAILED._replace(said=as_text(content.get("error"))))
    if OPERATIONS not in content:
        return Source([], status if status in ("building", "retrying") else "done")
    operations = _decoded(content[OPERATIONS])
    return Source(operations if isinstance(operations, list) else [operations])


def _decoded(value: Json) -> Json:
    """Frameworks and models put JSON text inside JSON, some of them twice."""
    with suppress(ValueError):
        while isinstance(value, str):
            value = from_json(value)
    return value


def _from_result(text: str) -> Source:
    content = _decoded(text)
    if isinstance(content, dict) and content.keys() == {"result"}:  # ADK wraps a string
        content = _decoded(content["result"])
    if isinstance(content, str) and content.lstrip("{\"' \n").startswith(OPERATIONS):
        return Source([], problem=NOT_JSON if content.lstrip().startswith("{") else None)
    content = as_object(content)
    is_envelope = OPERATIONS in content or content.get("code") == EXHAUSTED
    return _from_envelope(content) if is_envelope else Source([])


def _from_arguments(call: Call) -> Source:
    is_whole = call.status != "arriving"
    try:
        given = call.edited or from_json(str(call.arguments) or "{}", allow_partial=not is_whole)
    except ValueError:
        return Source([], problem=NOT_JSON, is_arguments=True)
    arguments = as_object(given)
    components = _decoded(arguments.get("components"))
    if not is_whole:
        # The last one may lack properties yet, such as the checks on a button.
        is_last_open = next(reversed(arguments), "") == "components"
        components = as_list(components)[: -1 if is_last_open else None]
    surface = {"surfaceId": as_text(arguments.get("surfaceId")) or "surface"}
    messages = [
        {"createSurface": surface},
        {"updateComponents": surface | {"components": components}},
        {"updateDataModel": surface | {"value": as_object(_decoded(arguments.get("data")))}},
    ]
    return Source([*messages], "done" if is_whole else "building", is_arguments=True)
