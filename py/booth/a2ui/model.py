"""A surface's data model: JSON that is addressed by pointers, and never changed in place."""

import math

from booth.a2ui.limits import MAX_DEPTH, MAX_INDEX, TOO_DEEP, Invalid
from booth.chat.problems import Problem
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import Json

type Pointer = tuple[str, ...]

BAD_INDEX = Problem("A list has no place “{said}” to write to.")


def pointer_of(path: str, scope: Pointer = ()) -> Pointer:
    """A path with no slash in front starts at `scope`, the item of a template."""
    start = () if path.startswith("/") else scope
    tokens = (token for token in path.split("/") if token not in ("", "."))
    return (*start, *(token.replace("~1", "/").replace("~0", "~") for token in tokens))


def _index(token: str) -> int | None:
    return int(token) if token.isascii() and token.isdigit() and len(token) < 10 else None


def read(model: Json, pointer: Pointer) -> Json:
    for token in pointer:
        if isinstance(model, dict):
            model = model.get(token)
        elif isinstance(model, list) and (at := _index(token)) is not None and at < len(model):
            model = model[at]
        else:
            return None
    return model


def written(model: Json, pointer: Pointer, value: Json, remove: bool = False) -> Json:
    """Makes the parents that are missing. A list keeps its length when an item is removed."""
    if len(pointer) > MAX_DEPTH:
        raise Invalid(TOO_DEEP, MAX_DEPTH)
    if not pointer:
        return value
    if remove and read(model, pointer) is None:
        return model
    token, at = pointer[0], _index(pointer[0])
    inner = written(read(model, (token,)), pointer[1:], value, remove)
    if isinstance(model, list) or (at is not None and not isinstance(model, dict)):
        if at is None or at > MAX_INDEX:
            raise Invalid(BAD_INDEX, token)
        items = model if isinstance(model, list) else []
        return [*items[:at], *[None] * (at - len(items)), inner, *items[at + 1 :]]
    fields = (model if isinstance(model, dict) else {}) | {token: inner}
    if remove and len(pointer) == 1:
        del fields[token]
    return fields


def check_depth(value: Json) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
        if not level:
            return
    raise Invalid(TOO_DEEP, MAX_DEPTH)


def as_text(value: Json) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return str(int(value))
    return dump_json(value)


def as_number(value: Json) -> float | None:
    """Also of a numeric string, which is what a number field writes."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except ValueError, OverflowError:
        return None
    return number if math.isfinite(number) else None


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def as_object(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}
