"""The host's side of one app's JSON-RPC, with the person's consent for what the app asks."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pydantic_core import from_json

from booth.mcp_apps.proxy import AppError, Reply
from booth.mcp_apps.resource import Resource, resource_of
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import Json, JsonObject

PROTOCOL_VERSION = "2026-01-26"
REFUSED, UNKNOWN_METHOD, INVALID_PARAMS = -32000, -32601, -32602
MAX_MESSAGE = 2**20  # characters
MAX_TEXT = 20_000  # characters of a message or of context, which the person must be able to read
MAX_OPEN_REQUESTS = 8
MAX_HEIGHT = 1200  # pixels
KEPT_CALLS = 50
KEPT_ARGUMENTS = 2000  # characters
TEARDOWN_SECONDS = 1
LINK = re.compile(r"(?i)https?://[^\s\\]{1,2000}")
CAPABILITIES: JsonObject = {
    "openLinks": {},
    "serverTools": {},
    "serverResources": {},
    "message": {"text": {}},
    "updateModelContext": {"text": {}, "structuredContent": {}},
}

type Answer = Literal["allow", "always", "deny"]


class Host(Protocol):
    """What a session needs of the page."""

    def post(self, message: JsonObject) -> None: ...

    async def forward(self, request: JsonObject) -> Reply:
        """To the app's MCP server. Raises AppError."""

    def context(self) -> JsonObject: ...

    def resize(self, height: float) -> None: ...

    def send(self, text: str) -> None:
        """As the person's message."""

    def on_change(self) -> None: ...


@dataclass(eq=False)
class Question:
    """What waits for the consent of the person."""

    kind: Literal["call", "message", "link"]
    subject: str  # the tool's name, the message or the URL
    arguments: Json = None
    answer: asyncio.Future[Answer] = field(default_factory=asyncio.Future)


@dataclass
class Record:
    """What an app has done. It outlasts a reload."""

    calls: list[dict[str, str]] = field(default_factory=list)  # name, arguments and status
    context: str = ""  # for the agent's later runs


class Session:
    def __init__(self, activity: JsonObject, host: Host) -> None:
        self.activity, self.record = activity, Record()
        self.questions: list[Question] = []
        self._host = host
        self._allowed: set[str] = set()  # tools that need no question
        self._open_requests = 0
        self._is_initialized = False
        self._torn_down = asyncio.Event()

    async def load(self) -> Resource:
        """Raises AppError."""
        params = {"uri": self.activity.get("resourceUri")}
        reply = await self._host.forward({"method": "resources/read", "params": params})
        self._allowed = {name for name in reply.auto_approved if isinstance(name, str)}
        return resource_of(reply.result)

    def follow(self, activity: JsonObject) -> None:
        before, self.activity = self.activity, activity
        if activity.get("result") != before.get("result"):
            self._send_result()

    def notify(self, method: str, params: Json) -> None:
        if self._is_initialized:
            self._host.post({"jsonrpc": "2.0", "method": method, "params": params})

    async def tear_down(self) -> None:
        """Gives the app a moment to finish, before its frame goes."""
        if self._is_initialized:
            self._torn_down.clear()
            request = {"id": "teardown", "method": "ui/resource-teardown", "params": {}}
            self._host.post({"jsonrpc": "2.0", **request})
            answered = asyncio.ensure_future(self._torn_down.wait())
            await asyncio.wait([answered], timeout=TEARDOWN_SECONDS)
            answered.cancel()
        self.end()

    def end(self) -> None:
        """The frame has gone. What it asked for is not allowed."""
        self._is_initialized = False
        for question in [*self.questions]:
            self.answer(question, "deny")

    def answer(self, question: Question, answer: Answer) -> None:
        if answer == "always":
            self._allowed.add(question.subject)
        alike = [q for q in self.questions if (q.kind, q.subject) == ("call", question.subject)]
        for each in alike if answer == "always" else [question]:
            self.questions.remove(each)
            each.answer.set_result(answer)
        self._host.on_change()

    async def receive(self, text: str) -> None:
        """One message from the app, which may hold anything."""
        try:
            message = from_json(text, allow_inf_nan=False)
        except ValueError:
            return
        match message:
            case {"id": str(name) | int(name), "method": str(method)}:
                outcome = await self._outcome(method, message.get("params") or {}, len(text))
                self._host.post({"jsonrpc": "2.0", "id": name, **outcome})
            case {"id": "teardown"}:
                self._torn_down.set()
            case {"method": "ui/notifications/initialized"} if not self._is_initialized:
                self._is_initialized = True
                arguments = self.activity.get("toolInput") or {}
                self.notify("ui/notifications/tool-input", {"arguments": arguments})
                self._send_result()
            case {
                "method": "ui/notifications/size-changed",
                "params": {"height": int(height) | float(height)},
            }:
                self._host.resize(min(max(height, 0), MAX_HEIGHT))

    def _send_result(self) -> None:
        if result := self.activity.get("result"):
            self.notify("ui/notifications/tool-result", result)

    async def _outcome(self, method: str, params: Json, size: int) -> JsonObject:
        self._open_requests += 1
        try:
            if size > MAX_MESSAGE:
                raise AppError(f"A request may have at most {MAX_MESSAGE} characters.")
            if self._open_requests > MAX_OPEN_REQUESTS:
                raise AppError(f"At most {MAX_OPEN_REQUESTS} requests may be open at once.")
            return {"result": await self._result(method, params)}
        except AppError as error:
            code = error.code if isinstance(error, _BadRequest) else REFUSED
            return {"error": {"code": code, "message": str(error)}}
        finally:
            self._open_requests -= 1

    async def _result(self, method: str, params: Any) -> JsonObject:
        match method, params:
            case "ui/initialize", _:
                self.end()  # a frame that reloads begins again
                return {
                    "protocolVersion": PROTOCOL_VERSION,
                    "hostInfo": {"name": "Booth", "version": "1"},
                    "hostCapabilities": CAPABILITIES,
                    "hostContext": self._host.context(),
                }
            case "ping", _:
                return {}
            case "ui/request-display-mode", _:
                return {"mode": "inline"}
            case "tools/call", {"name": str(name)} if isinstance(params.get("arguments", {}), dict):
                return await self._call(name, params.get("arguments", {}))
            case "resources/read", {"uri": str(uri)}:
                return (await self._host.forward({"method": method, "params": {"uri": uri}})).result
            case "ui/message", {"content": content} if (text := _text_of(content)).strip():
                await self._ask(Question("message", _short(text)))
                self._host.send(text)
                return {}
            case "ui/open-link", {"url": str(url)} if LINK.fullmatch(url):
                await self._ask(Question("link", url))  # the press that allows it opens it
                return {}
            case "ui/update-model-context", dict():
                data = params.get("structuredContent")
                parts = _text_of(params.get("content")), dump_json(data) if data else ""
                self.record.context = _short("\n".join(filter(None, parts)))
                self._host.on_change()
                return {}
        if method in _TAKE_PARAMS:
            raise _BadRequest(INVALID_PARAMS, f"{method} takes {_TAKE_PARAMS[method]}.")
        raise _BadRequest(UNKNOWN_METHOD, f"This host has no method {method[:100]}.")

    async def _ask(self, question: Question) -> None:
        self.questions.append(question)
        self._host.on_change()
        if await question.answer == "deny":
            raise AppError("The person did not allow this.")

    async def _call(self, name: str, arguments: JsonObject) -> JsonObject:
        call = {"name": name[:200], "arguments": dump_json(arguments)[:KEPT_ARGUMENTS]}
        try:
            if name not in self._allowed:
                await self._ask(Question("call", name, arguments))
        except AppError:
            self._note(call, "denied")
            raise
        self._note(call, "running")
        request = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        try:
            result = (await self._host.forward(request | {"approved": True})).result
        except AppError as error:
            self._note(call, "unknown" if isinstance(error, NoAnswer) else "failed")
            raise
        self._note(call, "failed" if result.get("isError") else "done")
        return result

    def _note(self, call: dict[str, str], status: str) -> None:
        if "status" not in call:
            self.record.calls = [*self.record.calls, call][-KEPT_CALLS:]
        call["status"] = status
        self._host.on_change()


class NoAnswer(AppError):
    """The request may or may not have reached the server."""


class _BadRequest(AppError):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


_TAKE_PARAMS = {
    "tools/call": "a name, and arguments as an object",
    "resources/read": "a uri",
    "ui/message": "content with some text",
    "ui/open-link": "an http or https url",
    "ui/update-model-context": "an object",
}


def _text_of(content: Json) -> str:
    """The SDK sends a list of blocks, and the specification shows a single one."""
    blocks = content if isinstance(content, list) else [content]
    texts = (block.get("text") for block in blocks if isinstance(block, dict))
    return "\n".join(text for text in texts if isinstance(text, str))


def _short(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise AppError(f"This text may have at most {MAX_TEXT} characters.")
    return text
