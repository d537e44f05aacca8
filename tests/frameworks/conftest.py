import inspect
from contextlib import ExitStack
from functools import cache

import httpx
import pytest

from frameworks.environments import FRAMEWORKS, serve, serve_in_booth
from frameworks.person import Server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist=loadgroup`, one worker takes all of a framework's tests, and starts it once."""
    for item in items:
        if "server_at" in item.fixturenames:
            source = item.name + inspect.getsource(item.function).partition("def ")[2]
            framework = min((name for name in FRAMEWORKS if name in source), key=source.index)
            item.add_marker(pytest.mark.xdist_group(framework))


@pytest.fixture(scope="session")
def server_at(tmp_path_factory):
    """Gives the server for a name such as "langgraph/batched". Each framework starts once."""
    with ExitStack() as stack:

        @cache
        def start(framework):
            folder = tmp_path_factory.mktemp(framework)
            server = serve_in_booth if framework.endswith("-in-booth") else serve
            url = stack.enter_context(server(framework.removesuffix("-in-booth"), folder))
            return url, folder / "log"

        def find(name):
            framework, _, path = name.partition("/")
            url, log = start(framework)
            return Server(name, f"{url}/{path}", log, client)

        client = stack.enter_context(httpx.Client(timeout=180, trust_env=False))
        yield find
