"""Requests to the server's history."""

import json
from dataclasses import replace
from urllib.parse import urlencode

from booth.browser.net.agents import parse_url
from booth.browser.net.requests import Client, RequestFailed
from booth.browser.shell.page import Page
from booth.chat.problems import Problem
from booth.storage import sync
from booth.storage.store import Conflict, Erased, RecordsMissing, ServerFailed, StorageFailed
from booth.wire.gateway import OWNER_HEADER
from booth.wire.tolerance import Json

NOT_UNDERSTOOD = Problem("The server's answer was not understood: {said}", said="HTML")
_ERRORS = {
    str(sync.CONFLICT): Conflict,
    str(sync.ERASED_ELSEWHERE): Erased,
    str(sync.RECORDS_MISSING): RecordsMissing,
}
_FINAL = ("400", "404", "413", "422", "507")


class Unreachable(ServerFailed):
    """It may work later: the network or the server is down, or the session has expired."""


class Api:
    def __init__(self, page: Page) -> None:
        self._page = page
        self.folder = str(parse_url(page.settings["history"]).href)

    async def __call__(self, method: str, path: str, body: Json = None, **query: object) -> Json:
        """Raises StorageFailed."""
        if not self._page.site_agents:
            raise ServerFailed(NOT_UNDERSTOOD)
        url = f"{self.folder}{path}?{urlencode(query)}"
        endpoint = replace(self._page.site_agents[0], url=url, home=self.folder, id="")
        try:
            return json.loads(await Client(endpoint, self._headers).send(method, url, body))
        except RequestFailed as failure:
            raise _error_of(failure.problem) from None
        except ValueError:  # a proxy's sign-in page must not pass for a stored write
            raise Unreachable(NOT_UNDERSTOOD) from None

    async def _headers(self) -> dict[str, str]:
        return await self._page.tools.headers() | {OWNER_HEADER: self._page.settings["owner"]}


def _error_of(problem: Problem) -> StorageFailed:
    if kind := _ERRORS.get(problem.code):
        return kind(problem.code)
    if problem.code in _FINAL:
        return ServerFailed(problem._replace(message="{said}") if problem.said else problem)
    return Unreachable(problem)
