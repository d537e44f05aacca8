"""Who is asking, as the guard decided it."""

from dataclasses import dataclass

from starlette.requests import Request

SCOPE_KEY = "booth.visitor"


@dataclass(frozen=True)
class Visitor:
    id: str  # printable ASCII, and no secret: a cookie is hashed first
    trusted: bool  # on this machine, signed in to the host app, or holding the token


def visitor_of(request: Request) -> str:
    visitor: Visitor = request.scope[SCOPE_KEY]
    return visitor.id


def is_trusted(request: Request) -> bool:
    visitor: Visitor = request.scope[SCOPE_KEY]
    return visitor.trusted
