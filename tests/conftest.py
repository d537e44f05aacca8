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
    chromium = playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])
    yield chromium
    chromium.close()
