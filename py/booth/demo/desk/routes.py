"""The simple dialect's endpoints. Paths are relative to `api/`."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from pathlib import PureWindowsPath
from uuid import uuid4

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from sse_starlette import EventSourceResponse
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Message

from booth.demo.desk import approvals, history, sessions, simple
from booth.demo.desk.assistant import Assistant
from booth.demo.desk.line import Line
from booth.demo.desk.sessions import Session
from booth.demo.knowledge.base import SAMPLES, Knowledge
from booth.demo.knowledge.indexer import MAX_BYTES
from booth.demo.language import Language
from booth.demo.refusals import Refusal
from booth.server import is_trusted, visitor_of
from booth.wire.errors import describe, error_body
from booth.wire.simple import MAX_MESSAGE, Answer, Decision, Ingested
from booth.wire.simple import Session as SessionBody

HEARTBEAT_SECONDS = 5
MAX_STREAMS = 16  # of one visitor, on one line
SLACK = 2**17  # bytes: a JSON body, or the multipart wrapping around a file


class _Question(BaseModel):
    question: str
    top_k: int = Field(3, alias="topK", ge=1, le=10)


_DECISION, _QUESTION = TypeAdapter(Decision), TypeAdapter(_Question)


def session_routes(line: Line) -> list[Route]:
    streams = Counter[str]()

    async def stream(request: Request) -> Response:
        text = _checked("message", request.query_params.get("message", ""))
        name = request.query_params.get("sessionId") or uuid4().hex
        session = Session(visitor_of(request), line.name, name)
        if streams[session.visitor] >= MAX_STREAMS:
            raise Refusal("busy")

        async def data() -> AsyncIterator[str]:
            nonlocal streams
            streams[session.visitor] += 1
            try:
                async with aclosing(simple.frames(line, session, text)) as frames:
                    async for frame in frames:
                        yield json.dumps(frame, ensure_ascii=False)
            finally:
                streams -= Counter([session.visitor])  # which also drops a count of zero

        return EventSourceResponse(data(), ping=HEARTBEAT_SECONDS, sep="\n")

    def named(request: Request) -> Session:
        return Session(visitor_of(request), line.name, request.path_params["id"])

    async def listed(request: Request) -> object:
        return await line.database.read(sessions.summaries, visitor_of(request), line.name)

    async def read(request: Request) -> SessionBody:
        session = named(request)
        newest = sessions.newest(await line.database.read(sessions.load, session))
        turns = history.for_people(sessions.path_to(newest))
        return {"sessionId": session.name, "turns": list(turns)}

    async def delete(request: Request) -> object:
        return {"deleted": await line.database.write(sessions.delete, named(request))}

    async def approve(request: Request) -> object:
        """Either path takes either line's approvals: the dialect names only the chat line's."""
        decision = await _body(request, _DECISION)
        approval, approved = decision["approvalId"], decision["approved"]
        for name in ("chat", "service"):
            session = Session(visitor_of(request), name, decision["sessionId"])
            if await line.database.write(approvals.decide, session, approval, approved):
                return {"approvalId": approval, "approved": approved}
        raise Refusal("no_approval")

    return [
        _route("GET", f"/{line.name}/stream", stream),
        _route("POST", f"/{line.name}/approve", approve),
        _route("GET", f"/{line.name}/sessions", listed),
        _route("GET", f"/{line.name}/sessions/{{id:path}}", read),
        _route("DELETE", f"/{line.name}/sessions/{{id:path}}", delete),
    ]


def knowledge_routes(knowledge: Knowledge, assistant: Assistant) -> list[Route]:
    async def ingest(request: Request) -> Ingested:
        if not is_trusted(request):
            raise Refusal("read_only")
        limited = _limited(request, MAX_BYTES + SLACK, Refusal("oversized"))
        async with limited.form(max_files=1, max_fields=10) as form:
            upload = form.get("file")
            if not isinstance(upload, UploadFile):
                raise Refusal("bad_request", "file: Field required")
            name = PureWindowsPath(upload.filename or "").name  # it splits at either slash
            name = "".join(filter(str.isprintable, " ".join(name.split())))[-255:]
            if not name.lower().endswith((".txt", ".md", ".pdf")):
                raise Refusal("file_kind")
            if (upload.size or 0) > MAX_BYTES:
                raise Refusal("oversized")
            return await knowledge.ingest(name, upload.file)

    async def documents(_: Request) -> object:
        return await knowledge.documents()

    async def delete(request: Request) -> object:
        if not is_trusted(request):
            raise Refusal("read_only")
        if not await knowledge.delete(request.path_params["id"]):
            raise Refusal("no_document")
        return {"deleted": request.path_params["id"]}

    async def query(request: Request) -> Answer:
        asked = await _body(request, _QUESTION)
        return await assistant.answer(_checked("question", asked.question), asked.top_k)

    async def samples(_: Request) -> object:
        return [
            {"fileName": path.name, "text": path.read_text("utf-8")}
            for path in sorted(SAMPLES.iterdir())
        ]

    return [
        _route("POST", "/kb/ingest", ingest),
        _route("GET", "/kb/documents", documents),
        _route("DELETE", "/kb/documents/{id}", delete),
        _route("POST", "/kb/query", query),
        _route("GET", "/kb/samples", samples),
    ]


def _route(method: str, path: str, handle: Callable[[Request], Awaitable[object]]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            result = await handle(request)
        except HTTPException as error:  # from the multipart parser
            return _refuse(request, Refusal("bad_request", error.detail))
        except Refusal as refusal:
            return _refuse(request, refusal)
        if isinstance(result, Response):
            return result
        return JSONResponse(result, headers={"Cache-Control": "no-store"})

    route = Route(path, endpoint, methods=[method])
    route.methods = {method}  # without HEAD, which would start a run that nobody reads
    return route


def _refuse(request: Request, refusal: Refusal) -> Response:
    wanted = request.headers.get("accept-language", "")
    language: Language = "zh" if wanted.lower().startswith("zh") else "en"
    body = error_body(refusal.status, *refusal.words(language), refusal.code)
    return JSONResponse(body, refusal.status)


def _checked(field: str, text: str) -> str:
    if not text.strip():
        raise Refusal("bad_request", f"{field}: Field is empty")
    if len(text) > MAX_MESSAGE:
        raise Refusal("long_message", MAX_MESSAGE)
    return text


async def _body[T](request: Request, shape: TypeAdapter[T]) -> T:
    body = await _limited(request, SLACK, Refusal("long_message", MAX_MESSAGE)).body()
    try:
        return shape.validate_json(body, strict=True)
    except ValidationError as error:
        raise Refusal("bad_request", describe(error)) from None


def _limited(request: Request, limit: int, refusal: Refusal) -> Request:
    """Starlette's own limit answers in plain text, which the dialect does not allow."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise refusal
        return message

    return Request(request.scope, receive)
