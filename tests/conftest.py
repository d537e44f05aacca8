import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def browser(playwright):
    path = os.environ.get("BOOTH_CHROMIUM") or shutil.which("chromium")
    # Optimising WebAssembly costs each page over a second of processor time, and tests are short.
    flags = [*QUIET, "--disable-gpu", "--js-flags=--liftoff-only"]
    chromium = playwright.chromium.launch(executable_path=path, args=flags)
    yield chromium
    chromium.close()
