"""Saying no: to the owner at start, and to a request later."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from starlette.responses import Response

from booth.wire.errors import error_body


class SetupError(ValueError):
    """An option or environment variable is wrong. The message says which."""


@dataclass
class Refusal(Exception):
    """An HTTP answer in place of a stream."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    def response(self) -> Response:
        return Response(self.body, self.status, self.headers)


def refusal(
    status: int,
    message: str,
    hint: str | None = None,
    *,
    code: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Refusal:
    body = error_body(status, message, hint, code)
    headers = {"content-type": "application/json", **(headers or {})}
    return Refusal(status, headers, json.dumps(body).encode())
