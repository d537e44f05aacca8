"""Writing JSON that any peer can read."""

import json

from booth.wire.tolerance import Json

# Not pydantic's writer: under WebAssembly it stops at a depth that real state reaches.
_write = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def dump_json(value: Json) -> str:
    try:
        return _write(value)
    except ValueError:  # Python servers send NaN, which JSON does not have
        return _write(json.loads(json.dumps(value), parse_constant=lambda _: None))
