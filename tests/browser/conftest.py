import textwrap
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from booth.testing import ChatPage
from support.puppet import serve_puppet
from support.servers import BoothProcess

PATIENCE = 30_000  # ms; the machine may be busy with other tests
expect.set_options(timeout=PATIENCE)

APP_HEAD = """\
import asyncio
from functools import partial
import js
from pydantic import BaseModel
from booth.app import App, Chat, Markup, ToolCall, ToolError, h
app = App()
"""


@pytest.fixture(scope="session")
def booth():
    """One `booth serve` with default settings, for the tests that need nothing else."""
    with BoothProcess() as server:
        yield server


@pytest.fixture
def puppet():
    with serve_puppet() as agent:
        yield agent


@pytest.fixture
def visit(browser, booth):
    """Opens the page as a new visitor, or in another tab `beside` one; options go in the URL.

    The test fails if Python raised anything that it did not handle.
    """
    contexts, crashes = [], []

    def note(message):
        if message.type == "error" and "Traceback" in message.text:
            crashes.append(message.text)

    def open_page(url=None, *, beside=None, context=None, script=None, route="", **options):
        if not beside:
            contexts.append(browser.new_context(**{"service_workers": "block", **(context or {})}))
        page = (beside.page.context if beside else contexts[-1]).new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: crashes.append(error.message))
        page.on("console", note)
        if script:
            page.add_init_script(script)
        query = f"?{urlencode(options)}" if options else ""
        return ChatPage(page).open(f"{url or booth.url + '/'}{query}{route}")

    open_page.crashes = crashes
    yield open_page
    for context in contexts:
        context.close()
    assert crashes == []


@pytest.fixture
def chat(visit, puppet):
    """The page, talking directly to the puppet."""
    return visit(agent=puppet.url)


@pytest.fixture(scope="session")
def app_site(tmp_path_factory):
    file = tmp_path_factory.mktemp("app") / "my_app.py"
    file.touch()
    with BoothProcess("--app", file) as server:
        server.file = file
        yield server


@pytest.fixture
def open_app(app_site, visit, puppet):
    """Opens the page with this source as its `--app` file."""

    def open_with(source, head=APP_HEAD, **options):
        app_site.file.write_text(head + textwrap.dedent(source), "utf-8")
        return visit(f"{app_site.url}/", **{"agent": puppet.url, **options})

    return open_with
