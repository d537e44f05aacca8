"""The examples, and the fixture that users test with."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from booth.testing.servers import serve_asgi
from support import programs
from support.listings import listings

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "docs/examples"

# The first ends in an error, as it should; the second shows that Playwright has let go.
OF_A_USER = """
import asyncio
from my_agent import api

def test_a_mistake_in_the_app_fails_the_test(booth_chat, tmp_path):
    (tmp_path / "broken.py").write_text("1 / 0")
    booth_chat(api, path="/run", app=tmp_path / "broken.py")

def test_asyncio_still_works():
    asyncio.run(asyncio.sleep(0))
"""
USERS_AGENT = """
from fastapi import FastAPI
from fastapi.responses import Response
from support.puppet import FINISHED, STARTED, said, sse

api = FastAPI()

@api.post("/run")
def run():
    return Response(sse(STARTED, *said("Order A-1024 has shipped."), FINISHED),
                    media_type="text/event-stream")
"""
OWN_BROWSER = """
import os, shutil, pytest
from playwright.sync_api import sync_playwright

@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as driver:
        path = os.environ.get("BOOTH_CHROMIUM") or shutil.which("chromium")
        yield driver.chromium.launch(executable_path=path)
"""


def pytest_in(folder):
    programs.chromium()  # sets BOOTH_CHROMIUM for the child
    command = sys.executable, "-m", "pytest", "-q", "-p", "booth.testing.plugin"
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True).stdout


def test_the_bill_is_under_sixty_lines_and_runs_as_written(visit):
    files = [EXAMPLES / "bill" / name for name in ("agent.py", "app.py")]
    assert sum(len(file.read_text("utf-8").splitlines()) for file in files) < 60
    with serve_asgi(runpy.run_path(str(files[0]))["server"]) as url:
        chat = visit(f"{url}/")
        assert chat.ask("Split 90 between 4")["outcome"] == "success"
        expect(chat.transcript.locator(".card")).to_contain_text("Total: 90People: 4")
        expect(chat.answers).to_contain_text(["So: $22.50 each"])


def test_the_bills_own_test_passes_beside_a_projects_browser_fixture(tmp_path):
    shutil.copytree(EXAMPLES / "bill", tmp_path, dirs_exist_ok=True)
    (tmp_path / "conftest.py").write_text(OWN_BROWSER)
    output = pytest_in(tmp_path)
    assert output.splitlines()[-1].startswith("1 passed in"), output


def test_the_fixture_serves_an_asgi_agent_and_reports_mistakes(tmp_path):
    (tmp_path / "my_agent.py").write_text(USERS_AGENT)
    (tmp_path / "test_documented.py").write_text(listings("testing.md", "python")[0])
    (tmp_path / "test_more.py").write_text(OF_A_USER)
    output = pytest_in(tmp_path)
    assert output.splitlines()[-1].startswith("3 passed, 1 error"), output
    assert 'File "broken.py", line 1' in output


def test_the_shop_lets_only_its_own_users_in(visit, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "sesame")
    with serve_asgi(runpy.run_path(str(EXAMPLES / "mounted/shop.py"))["app"]) as url:
        with httpx.Client(base_url=url, trust_env=False) as stranger:
            assert stranger.get("/", auth=("ada", "wrong")).status_code == 401
            assert stranger.post("/chat/api/agent", json={"runId": "r"}).status_code == 401
        credentials = {"username": "ada", "password": "sesame"}
        chat = visit(f"{url}/", context={"http_credentials": credentials})
        expect(chat.send("Who am I?").answers).to_contain_text("You are user:ada.")
