import asyncio
import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import booth.site
from booth.site import ensure_site
from booth.site.wording import compile_catalogue
from booth.view.words import CATALOGUES
from support import programs

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

collect_ignore = ["frameworks"]  # unless named, as by `tests/run --frameworks`


def pytest_configure():
    programs.terminal = os.fdopen(os.dup(2), "w")  # pytest is not capturing at this moment
    # As the page does for its own language.
    for file in Path(booth.site.__file__).with_name("locales").glob("*.po"):
        CATALOGUES[file.stem] = json.loads(compile_catalogue(file.name, file.read_bytes()))


@pytest.fixture(autouse=True)
def own_event_loop(request):
    """Playwright leaves its loop marked as running in this thread, where `asyncio.run` then fails.

    So the mark is taken off for each test that does not use Playwright.
    """
    if {"playwright", "booth_chat"} & {*request.fixturenames}:
        yield
        return
    loop = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    yield
    asyncio._set_running_loop(loop)


@pytest.fixture(scope="session")
def built_site():
    """Builds the site now, since a first build takes longer than a request may."""
    return ensure_site()


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def browser(playwright, built_site):
    # Optimising WebAssembly costs each page over a second of processor time, and tests are short.
    flags = [*QUIET, "--disable-gpu", "--js-flags=--liftoff-only"]
    chromium = playwright.chromium.launch(executable_path=programs.chromium(), args=flags)
    yield chromium
    chromium.close()
