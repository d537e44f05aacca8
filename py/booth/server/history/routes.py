"""The history over HTTP, under api/history/. docs/history.md lists the routes."""

from collections.abc import Awaitable, Callable
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from typing_extensions import TypedDict

from booth.server.errors import refusal
from booth.server.gateway.endpoint import Gateway, read_body
from booth.server.history import feedback, shares, threads
from booth.server.history.database import Database
from booth.server.history.recorder import Recorder
from booth.server.history.user import User
from booth.server.limits import Limits
from booth.server.visitors import may_keep_history, owner_of, visitor_of
from booth.storage.store import Summary
from booth.storage.sync import Name, Write
from booth.wire.errors import describe
from booth.wire.gateway import OWNER_CODE, OWNER_HEADER
from booth.wire.jsontext import dump_json

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class _Query(TypedDict, total=False):
    thread: Name
    after: Annotated[int, Field(ge=0, lt=2**53)]
    id: Name


class _Change(TypedDict):
    summary: Summary
    changed: list[str]


class _Search(TypedDict):
    terms: Annotated[set[Annotated[str, Field(max_length=1000)]], Field(max_length=64)]


class Asked(NamedTuple):
    user: User
    thread: str
    after: int
    id: str
    body: bytes

    def parsed[T](self, shape: type[T]) -> T:
        value: T = _adapter(shape).validate_json(self.body)
        return value


def keep_history(gateway: Gateway, database: Database, limits: Limits) -> list[Route]:
    """Has the gateway's runs recorded, and gives the routes for api/."""
    gateway.recorder = recorder = Recorder(database, gateway.store, limits)

    async def open_link(asked: Asked) -> str:
        return await database.read(lambda each: shares.open_link(each, asked.id, limits))

    def route(line: str, handler: Callable[[Asked], Awaitable[object]]) -> Route:
        async def respond(request: Request) -> Response:
            recorder.start()
            user = User(database, _signed_in(request), limits)
            try:
                query = _adapter(_Query).validate_python(dict(request.query_params))
                named = query.get("thread", ""), query.get("after", 0), query.get("id", "")
                result = await handler(Asked(user, *named, await read_body(request, limits)))
            except ValidationError as error:
                raise refusal(400, f"The request is not valid: {describe(error)}") from None
            text = result if isinstance(result, str) else dump_json(result)
            return Response(text, 200, {"cache-control": "no-store"}, "application/json")

        method, path = line.split()
        return Route(f"/history/{path}", respond, methods=[method])

    return [route(*each) for each in (_HANDLERS | {"GET shared": open_link}).items()]


def _signed_in(request: Request) -> str:
    owner = owner_of(request)
    if not may_keep_history(request):
        raise refusal(403, "The server keeps conversations only for users who are signed in.")
    if request.headers.get(OWNER_HEADER, owner) != owner:
        message = "This page was opened for another user."
        raise refusal(409, message, "Reload the page.", code=OWNER_CODE)
    return visitor_of(request)


async def _list(asked: Asked) -> str:
    summaries, revision = await asked.user.read(threads.changed_since, asked.after)
    return f'{{"revision":{revision},"summaries":[{",".join(summaries)}]}}'


async def _summary(asked: Asked) -> object:
    summary = await asked.user.read(threads.summary_of, asked.thread)
    return summary and summary._asdict()


async def _put_summary(asked: Asked) -> None:
    change = asked.parsed(_Change)
    changed = [name for name in Summary._fields if name in change["changed"] and name != "id"]
    await asked.user.write(threads.put_summary, change["summary"], changed)


async def _file(asked: Asked) -> object:
    return {"content": await asked.user.read(threads.file_content, asked.id)}


async def _share(asked: Asked) -> object:
    stored = await asked.user.open(asked.thread)
    snapshot = shares.snapshot_of(stored.thread)
    await asked.user.write(shares.create, asked.thread, snapshot)
    return await asked.user.read(shares.listed, asked.thread)


async def _revoke(asked: Asked) -> object:
    await asked.user.write(shares.revoke, asked.thread, asked.id)
    return await asked.user.read(shares.listed, asked.thread)


async def _rate(asked: Asked) -> None:
    verdict, stored = asked.parsed(feedback.Verdict), await asked.user.open(asked.thread)
    await asked.user.write(feedback.put, asked.thread, stored.thread, verdict)


# A handler gives a value, or a str that is JSON already.
_HANDLERS: dict[str, Callable[[Asked], Awaitable[object]]] = {
    "GET summaries": _list,
    "GET summary": _summary,
    "PUT summary": _put_summary,
    "GET records": lambda it: it.user.read(threads.read, it.thread, it.after),
    "POST records": lambda it: it.user.write(threads.append, it.parsed(Write)),
    "DELETE records": lambda it: it.user.write(threads.erase, it.thread),
    "POST search": lambda it: it.user.read(threads.search, it.parsed(_Search)["terms"]),
    "GET file": _file,
    "GET shares": lambda it: it.user.read(shares.listed, it.thread),
    "POST shares": _share,
    "DELETE shares": _revoke,
    "GET feedback": lambda it: it.user.read(feedback.listed, it.thread),
    "PUT feedback": _rate,
}
