"""A2UI's messages, and the surfaces that they build."""

from collections.abc import Mapping
from typing import NamedTuple

from booth.a2ui.limits import Invalid
from booth.a2ui.model import Pointer, as_object, check_depth, pointer_of, written
from booth.chat.problems import Problem
from booth.wire.tolerance import Json, JsonObject

VERSIONS = ("v0.9", "v0.9.1", "1.0", "v1.0")
KINDS = ("createSurface", "updateComponents", "updateDataModel", "deleteSurface")

BAD_VERSION = Problem("It is A2UI {said}, and this page draws v0.9 and 1.0.")
UNKNOWN_MESSAGE = Problem("This page does not handle the message “{said}”.")
BAD_FIELD = Problem("A message has no valid “{said}”.")
NOT_CREATED = Problem("The surface “{said}” was never created.")
CREATED_TWICE = Problem("The surface “{said}” was created twice.")


class Surface(NamedTuple):
    key: str  # unlike its id, this is never used again in the conversation
    id: str
    version: str
    theme: JsonObject
    sends_model: bool
    components: Mapping[str, JsonObject]
    model: Json
    writes: tuple[Pointer, ...] = ()  # where the agent has written, in order
    is_deleted: bool = False


def apply(message: Json, surfaces: Mapping[str, Surface], origin: str) -> Surface:
    """The surface that the message is about, as it leaves it. `surfaces` are by id.

    `origin` names the tool call or activity that brought it. Another one may use an id again.
    """
    version, kind, body = _read(message)
    name = _field(body, "surfaceId", str)
    surface, key = surfaces.get(name), f"{origin} {name}"
    is_open = surface is not None and not surface.is_deleted
    if kind == "createSurface":
        if surface and is_open and surface.key == key:
            raise Invalid(CREATED_TWICE, name)
        theme, model = as_object(body.get("theme")), as_object(body.get("dataModel"))
        surface = Surface(key, name, version, theme, body.get("sendDataModel") is True, {}, model)
        return _with_components(surface, body) if "components" in body else surface
    if not surface or not is_open:
        raise Invalid(NOT_CREATED, name)
    if kind == "updateComponents":
        return _with_components(surface, body)
    if kind == "deleteSurface":
        return surface._replace(is_deleted=True)
    pointer, value = pointer_of(_field({"path": "/"} | body, "path", str)), body.get("value")
    remove = "value" not in body or (value is None and version.endswith("1.0"))
    model = written(surface.model, pointer, value, remove)
    return surface._replace(model=model, writes=(*surface.writes, pointer))


def _read(message: Json) -> tuple[str, str, JsonObject]:
    fields = as_object(message)
    is_old = "beginRendering" in fields or "surfaceUpdate" in fields or "dataModelUpdate" in fields
    version = fields.get("version") or ("v0.8" if is_old else "v0.9")
    if version not in VERSIONS:
        raise Invalid(BAD_VERSION, version)
    kind = next((each for each in KINDS if fields.get(each) is not None), None)
    if not kind:
        raise Invalid(UNKNOWN_MESSAGE, min(fields.keys() - {"version"}, default=message))
    check_depth(message)
    return version, kind, _field(fields, kind, dict)


def _field[T](body: JsonObject, name: str, kind: type[T]) -> T:
    if not isinstance(value := body.get(name), kind):
        raise Invalid(BAD_FIELD, name)
    return value


def _with_components(surface: Surface, body: JsonObject) -> Surface:
    listed = map(as_object, _field(body, "components", list))
    added = {_field(component, "id", str): component for component in listed}
    return surface._replace(components={**surface.components, **added})
