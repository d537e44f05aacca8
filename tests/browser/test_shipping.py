"""Booth as its users get it: installed elsewhere, and built into a folder."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

import httpx
import pytest
from playwright.sync_api import expect

from support.puppet import FINISHED, STARTED, called, closing, delta, opening, returned, said
from support.servers import BoothProcess
from support.wheel import built_wheel

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
NO_CHECKOUT = {"PYTHONPATH": ""}
NOT_IN_THE_CORE = {"pydantic-ai-slim", "openai", "pypdf", "python-multipart", "redis"}
NOT_IN_THE_CORE |= {"deno", "playwright", "pytest"}
PIP = sys.executable, "-m", "pip"


def run(*command, cwd, env=None):
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def file_host(folder):
    command = sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", "0"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as server:
        try:
            yield re.search(r"http://[\d.]+:\d+", server.stdout.readline())[0]
        finally:
            server.terminate()


def streams_an_answer(chat, puppet):
    reply = puppet.reply().send(STARTED, opening(), delta("On its"))
    expect(chat.send("Where is it?").answers).to_have_text("On its")
    reply.send(delta(" way:\n```python\nimport this\n```"), closing(), FINISHED).end()
    assert chat.settled()["outcome"] == "success"
    expect(chat.answers.locator("pre span").get_by_text("import", exact=True)).to_be_visible()


@pytest.fixture
def source(tmp_path):
    """A repository of the project as it stands, committed or not."""
    folder = tmp_path / "source"
    shutil.copytree(ROOT / "py", folder / "py")
    for file in filter(Path.is_file, ROOT.iterdir()):
        if file.name != ".git":
            shutil.copy(file, folder)
    git = "git", "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.fixture
def wheel(tmp_path_factory):
    return built_wheel(tmp_path_factory)


def test_pip_makes_the_same_small_wheel_from_a_git_url(source, wheel, tmp_path):
    # selftest_on.py covers a build in isolation, which downloads the build's tools again.
    options = "--no-deps", "--no-build-isolation"
    run(*PIP, "wheel", *options, f"git+{source.as_uri()}", cwd=tmp_path, env=NO_CHECKOUT)
    with ZipFile(wheel) as ours, ZipFile(tmp_path / wheel.name) as theirs:
        assert sorted(theirs.namelist()) == sorted(ours.namelist())
        assert "booth/site/built/licenses.txt" in ours.namelist()
    assert wheel.stat().st_size < 25_000_000


def test_a_clean_install_serves_and_builds(wheel, tmp_path, visit, puppet):
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    pip = *PIP, "--python", tmp_path / "venv"
    run(*pip, "install", "--no-compile", wheel, cwd=tmp_path, env=NO_CHECKOUT)
    installed = json.loads(run(*pip, "list", "--format=json", cwd=tmp_path, env=NO_CHECKOUT))
    names = {each["name"].lower().replace("_", "-") for each in installed}
    assert "booth" in names and not names & NOT_IN_THE_CORE

    booth, cache = tmp_path / "venv/bin/booth", tmp_path / "cache"
    alone = {**NO_CHECKOUT, "BOOTH_CACHE": str(cache)}
    with BoothProcess(command=(booth, "serve"), env=alone) as server:
        chat = visit(f"{server.url}/")
        assert chat.ask("Hello")["outcome"] == "success"
        expect(chat.answers.last).to_contain_text(re.compile(r"\w"))
        # The wheel has this file only compressed.
        script = re.search(r"assets/loader[\w.]+", chat.page.content())[0]
        plain = httpx.get(f"{server.url}/{script}", headers={"Accept-Encoding": "identity"})
        assert "handOver" in plain.text and "Content-Encoding" not in plain.headers
        # And this one only as .zst, which Safari before 26 does not take.
        binary = re.search(r"assets/python[\w.]+wasm", chat.page.content())[0]
        packed = httpx.get(
            f"{server.url}/{binary}", headers={"Accept-Encoding": "gzip"}, timeout=60
        )
        assert packed.headers["Content-Encoding"] == "gzip" and packed.content.startswith(b"\0asm")
    options = "--agent", puppet.url, "--package", "humanize"
    run(booth, "build", "public/chat", *options, cwd=tmp_path, env=alone)
    with file_host(tmp_path / "public") as host:
        streams_an_answer(visit(f"{host}/chat/"), puppet)
    assert not cache.exists(), "an installed Booth built something"

    run(*pip, "install", "--no-compile", "pytest", cwd=tmp_path, env=NO_CHECKOUT)
    (tmp_path / "test_mine.py").write_text(WITHOUT_PLAYWRIGHT)
    run(tmp_path / "venv/bin/pytest", "test_mine.py", cwd=tmp_path, env=alone)


WITHOUT_PLAYWRIGHT = """
import sys, pytest

def test_the_plugin_stays_out_of_the_way(request):
    assert "starlette" not in sys.modules
    import booth.app
    with pytest.raises(pytest.fail.Exception, match="needs an extra"):
        request.getfixturevalue("booth_chat")
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder built with no agent, and its URL under a sub-path of a plain file host."""
    root = tmp_path_factory.mktemp("host")
    (root / "mine.py").write_text(WITH_A_PACKAGE)
    options = "--app", "mine.py", "--package", "humanize"
    run(sys.executable, "-m", "booth", "build", "deep/in side", *options, cwd=root)
    folder = root / "deep/in side"
    original = json.loads((folder / "settings.json").read_text())

    def with_settings(**settings):
        (folder / "settings.json").write_text(json.dumps(original | settings))
        return f"{host}/deep/in%20side/"

    with_settings.folder = folder
    with file_host(root) as host:
        yield with_settings


WITH_A_PACKAGE = """
import humanize
from booth.app import App

app = App()
app.context("Visitors")(lambda: humanize.intcomma(12345))
app.headers(lambda: {"X-Token": "the app's own"})
"""


def test_a_built_folder_asks_nothing_of_any_host_but_the_agent(built, visit, puppet):
    url = built(agents=[{"url": puppet.url}])
    chat = visit(url)
    requested = []
    chat.page.context.on("request", lambda request: requested.append(request.url))
    streams_an_answer(chat.reload(), puppet)
    on_the_web = {each for each in requested if urlsplit(each).scheme in ("http", "https")}
    assert {each for each in on_the_web if not each.startswith(url)} == {puppet.url}
    assert any("/memory." in each for each in on_the_web)
    assert puppet.requests[0]["context"] == [{"description": "Visitors", "value": "12,345"}]
    assert puppet.headers[0]["X-Token"] == "the app's own"


def test_settings_take_effect_with_no_rebuild(built, visit, puppet):
    url = built()
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>'
    (built.folder / "logo.svg").write_text(picture)
    built(
        title="Acme",
        logo="logo.svg",
        colors={"accent": "#aa0000"},
        prompts=["List my orders"],
        agents=[{"url": "unused", "name": "First"}, {"url": puppet.url, "name": "Second"}],
        imageHosts=["127.0.0.1"],
        dataCards={"orders": {"title": "Your orders", "columns": {"id": "Number"}}},
    )
    chat = visit(url)
    page = chat.page
    with page.expect_navigation():
        page.get_by_label("Agent", exact=True).select_option(label="Second")
    chat.wait_for("idle")
    expect(page).to_have_title("Acme")
    expect(page.locator(".welcome img")).to_have_js_property("naturalWidth", 7)
    elsewhere = url.replace("127.0.0.1", "localhost")
    images = f"![allowed]({url}logo.svg) ![other]({elsewhere}logo.svg) [link]({url})"
    puppet.run(*called("orders", {}), returned('[{"id": "A-1", "cost": 2}]'), *said(images))
    chat.button("List my orders").click()
    expect(page.get_by_role("table", name="Your orders").locator("th, td")).to_have_text(
        ["Number", "A-1"]
    )
    expect(chat.answers.get_by_role("link", name="link")).to_have_css("color", "rgb(170, 0, 0)")
    expect(chat.answers.locator("img")).to_have_js_property("naturalWidth", 7)
    expect(chat.answers.locator("img")).to_have_attribute("alt", "allowed")


def test_with_no_agent_it_asks_for_the_url_and_headers(built, visit, puppet):
    chat = visit(built())
    chat.page.get_by_label("Agent URL").fill(puppet.url)
    chat.page.get_by_label("Headers (optional)").fill("Authorization: Bearer typed")
    with chat.page.expect_navigation():
        chat.button("Connect").click()
    streams_an_answer(chat.wait_for("idle"), puppet)
    assert puppet.headers[0]["Authorization"] == "Bearer typed"
