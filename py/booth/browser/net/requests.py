"""Requests to one agent, with the credentials that belong to it."""

from collections.abc import Awaitable, Callable
from urllib.parse import quote

import js
from pydantic import TypeAdapter, ValidationError
from pyodide.ffi import JsException, to_js

from booth.browser.net.agents import Endpoint, saved_headers, visitor_header
from booth.browser.platform.bridge import Js
from booth.chat import problems
from booth.chat.problems import Problem
from booth.wire.errors import describe
from booth.wire.gateway import AGENT_HEADER, OWNER_HEADER
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import Json

TIMEOUT = 120  # seconds, for anything but a stream


class RequestFailed(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.fill(problem.message))
        self.problem = problem


class Client:
    def __init__(
        self, endpoint: Endpoint, own_headers: Callable[[], Awaitable[dict[str, str]]]
    ) -> None:
        self.endpoint = endpoint
        self._own_headers = own_headers

    async def headers(self) -> dict[str, str]:
        endpoint = self.endpoint
        headers = {"Accept-Language": js.document.documentElement.lang}
        if endpoint.is_gateway and endpoint.is_foreign:
            headers |= visitor_header(endpoint.owner)
        if endpoint.id and not endpoint.is_foreign:
            # The server refuses the request if its agent or user has changed since the page loaded.
            headers[AGENT_HEADER] = quote(endpoint.id)
            if endpoint.owner:
                headers[OWNER_HEADER] = quote(endpoint.owner)
        # The app's headers are its user's token, which a link must not be able to collect.
        if endpoint.is_vouched_for:
            headers |= await self._own_headers()
        return headers | saved_headers(endpoint.home, endpoint.owner)

    async def fetch(self, url: str, headers: dict[str, str], **options: object) -> Js:
        """Raises JsException if no response comes."""
        return await js.fetch(url, headers=to_js([*headers.items()]), cache="no-store", **options)

    async def send(self, method: str, url: str, body: Json = None) -> str:
        """The response's text. Raises RequestFailed."""
        options: dict[str, object] = {"signal": js.AbortSignal.timeout(TIMEOUT * 1000)}
        headers = await self.headers() | {"Accept": "application/json"}
        if body is not None:
            headers["Content-Type"] = "application/json"
            written = dump_json(body)
            # Stop outlives the tab. Browsers refuse that for a body of over 64 kB.
            options |= {"body": written, "keepalive": len(written) < 2**12}
        try:
            response = await self.fetch(url, headers, method=method, **options)
            text: str = await response.text()
        except JsException:
            cause, detail = self.why_unreachable()
            raise RequestFailed(problems.FAILED[cause]._replace(said=detail)) from None
        return accepted(response.status, text)

    async def ask[T](self, shape: TypeAdapter[T], path: str, body: Json = None) -> T:
        """One of the desk's endpoints. Raises RequestFailed."""
        method = "GET" if body is None else "POST"
        return understood(shape, await self.send(method, self.endpoint.desk + path, body))

    def why_unreachable(self) -> tuple[str, str]:
        """A browser does not tell a refusal by CORS from a server that is down."""
        if not js.navigator.onLine:
            return "offline", ""
        if self.endpoint.is_foreign:
            return "cors", js.URL.new(self.endpoint.url).origin
        return "unreachable", ""


def accepted(status: int, text: str) -> str:
    if 200 <= status < 300:
        return text
    problem = problems.refusal(status, text)
    if problem.said and status in (400, 404, 413, 415, 422):  # the usual hints are about runs
        problem = problem._replace(message="{said}", hint="{advised}")
    raise RequestFailed(problem)


def understood[T](shape: TypeAdapter[T], text: str) -> T:
    try:
        return shape.validate_json(text)
    except ValidationError as error:
        unexpected = Problem("The server's answer was not understood: {said}", said=describe(error))
        raise RequestFailed(unexpected) from None
