"""Who is asking, as the guard decided it."""

import hashlib
from contextvars import ContextVar
from dataclasses import dataclass
from urllib.parse import quote, unquote

from starlette.requests import Request

SCOPE_KEY = "booth.visitor"

_user: ContextVar[str | None] = ContextVar("booth.user", default=None)


@dataclass(frozen=True)
class User:
    """Someone who is signed in."""

    id: str | int  # never given to anyone else
    name: str = ""  # what the page shows; by default, the id


@dataclass(frozen=True)
class Visitor:
    id: str  # printable ASCII, and no secret: a cookie is hashed first
    trusted: bool  # on this machine, signed in to the host app, or holding the token
    name: str = ""  # a signed-in user's
    is_limited: bool = False  # by the public limits

    @staticmethod
    def of(user: User, trusted: bool) -> Visitor:
        return Visitor(user_id(str(user.id)), trusted, user.name or str(user.id), not trusted)

    @property
    def owner(self) -> str | None:
        """What the page keys a signed-in user's stored data by. A guest has none."""
        is_user = self.id.startswith("user:")
        return _digest(f"owner {self.id}") if is_user else None


def user_id(name: str) -> str:
    return "user:" + quote(name, safe="@")


def guest_id(secret: str) -> str:
    return "guest:" + _digest(secret)


def visitor_of(request: Request) -> str:
    return _visitor(request).id


def owner_of(request: Request) -> str | None:
    return _visitor(request).owner


def name_of(request: Request) -> str:
    return _visitor(request).name


def is_limited(request: Request) -> bool:
    return _visitor(request).is_limited


def may_keep_history(request: Request) -> bool:
    """Not people from outside: stored attachments would get around their limit on size."""
    return bool(owner_of(request)) and not is_limited(request)


def is_trusted(request: Request) -> bool:
    return _visitor(request).trusted


def current_user() -> str | None:
    """Inside an agent or its tools: who the run is for.

    That is what `identify` gave, as text, or `guest:HASH` for a holder of the token. It is None
    where the server answers only its own machine.
    """
    return _user.get()


def set_current_user(visitor: str) -> None:
    _user.set(unquote(visitor.removeprefix("user:")))


def _visitor(request: Request) -> Visitor:
    visitor: Visitor = request.scope[SCOPE_KEY]
    return visitor


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
