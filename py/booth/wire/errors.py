"""Error bodies: the one that our server writes, and those of others that the page reads."""

from contextlib import suppress
from typing import NotRequired

from pydantic import ValidationError
from pydantic_core import from_json
from typing_extensions import TypedDict

from booth.wire.tolerance import Json


class ErrorBody(TypedDict):
    statusCode: int
    message: str
    hint: NotRequired[str]
    code: NotRequired[str]


def error_body(
    status: int, message: str, hint: str | None = None, code: str | None = None
) -> ErrorBody:
    body: ErrorBody = {"statusCode": status, "message": message}
    if hint:
        body["hint"] = hint
    if code:
        body["code"] = code
    return body


def read_error_body(status: int, text: str) -> ErrorBody:
    """What a refusal says in its own words. The message is empty if it is a web page."""
    try:
        said = from_json(text)
    except ValueError:
        return error_body(status, "" if text.lstrip().startswith("<") else text.strip())
    fields = said if isinstance(said, dict) else {}
    hint, code = (message_in(fields.get(name)) for name in ("hint", "code"))
    return error_body(status, message_in(said), hint, code)


def message_in(said: Json) -> str:
    """Reads NestJS's `message`, FastAPI's `detail` and the model providers' `error`."""
    if isinstance(said, list):
        return "; ".join(filter(None, map(message_in, said)))
    if isinstance(said, str) and said.startswith("[{"):  # older Pydantic AI encodes it twice
        with suppress(ValueError):
            return message_in(from_json(said))
    if not isinstance(said, dict):
        return "" if said is None else str(said)
    if "msg" in said and isinstance(said.get("loc"), list):
        return f"{'.'.join(map(str, said['loc']))}: {said['msg']}"
    return message_in(said.get("message") or said.get("detail") or said.get("error"))


def describe(error: ValidationError) -> str:
    """The first fault and where it is, without the input, which may be huge."""
    first = error.errors(include_url=False, include_input=False)[0]
    where = ".".join(map(str, first["loc"]))
    return f"{where}: {first['msg']}" if where else first["msg"]
