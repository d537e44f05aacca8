"""The user's values as JSON, and changes to them."""

import json

from pydantic_core import to_jsonable_python

from booth.wire.jsontext import dump_json
from booth.wire.tolerance import Json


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
