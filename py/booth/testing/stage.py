"""Puts an agent, the gateway and a browser together for one test."""

import inspect
import os
import shutil
from annotationlib import Format
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import cast

import pytest
from playwright.sync_api import Browser, ConsoleMessage, sync_playwright
from starlette.types import ASGIApp

from booth.server import create_app
from booth.settings import Settings
from booth.site import ensure_site
from booth.testing.chat import ChatPage
from booth.testing.servers import serve_asgi


class Stage:
    def __init__(self, browser: Browser, cleanup: ExitStack) -> None:
        self.errors: list[str] = []  # any that is left when the test ends fails it
        self._browser, self._cleanup = browser, cleanup

    def __call__(
        self,
        agent: object,
        *,
        path: str = "/",
        app: str | os.PathLike[str] | None = None,
        settings: Settings | str | os.PathLike[str] | None = None,
        packages: Sequence[str] = (),
    ) -> ChatPage:
        """`agent` is anything that `create_app` takes, or an ASGI app that answers at `path`."""
        if _is_asgi(agent):
            agent = self.serve(cast(ASGIApp, agent)) + "/" + path.lstrip("/")
        site = create_app(
            agent, identify=lambda _: "test", settings=settings, app=app, packages=packages
        )
        return self.open(self.serve(site))

    def serve(self, app: ASGIApp) -> str:
        """Serves an app until the test ends, and gives its URL."""
        return self._cleanup.enter_context(serve_asgi(app))

    def open(self, url: str) -> ChatPage:
        """A new visitor to a page that is already being served."""
        ensure_site()  # in a checkout, a build may outlast the browser's patience
        context = self._browser.new_context(locale="en-US", service_workers="block")
        page = self._cleanup.enter_context(context).new_page()
        page.on("pageerror", lambda error: self.errors.append(error.message))
        page.on("console", self._note)
        return ChatPage(page).open(url)

    def _note(self, message: ConsoleMessage) -> None:
        if message.type == "error" and message.text.startswith("[booth app] "):
            self.errors.append(message.text.removeprefix("[booth app] "))


def _is_asgi(agent: object) -> bool:
    """An agent function takes one or two arguments, and an ASGI app takes three."""
    if not callable(agent) or inspect.isasyncgenfunction(agent):
        return False
    return len(inspect.signature(agent, annotation_format=Format.FORWARDREF).parameters) == 3


def browser_for(request: pytest.FixtureRequest, cleanup: ExitStack) -> Browser:
    """The project's own, such as pytest-playwright's: a thread can run only one Playwright."""
    with suppress(pytest.FixtureLookupError):
        if isinstance(browser := request.getfixturevalue("browser"), Browser):
            return browser
    # For this test only: while Playwright runs, `asyncio.run` fails in every other test.
    chromium = cleanup.enter_context(sync_playwright()).chromium
    program = os.environ.get("BOOTH_CHROMIUM")
    if not program and not os.path.exists(chromium.executable_path):
        program = shutil.which("chromium") or shutil.which("google-chrome")
    return cleanup.enter_context(chromium.launch(executable_path=program))
