from contextlib import ExitStack

import pytest

from booth.server import Limits, create_app
from server.rig import Upstream, Visitor
from support.model_server import serve_model
from support.servers import serve_asgi, serve_redis


@pytest.fixture
def redis_server(tmp_path):
    with serve_redis(tmp_path) as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    return redis_server[0]


@pytest.fixture(params=["embedded", "redis"])
def store(request):
    return request.getfixturevalue("redis_url") if request.param == "redis" else None


@pytest.fixture(scope="module")
def new_upstream():
    """One server for every test's agent, since uvicorn sleeps on its way down."""
    agents = []

    async def newest(scope, receive, send):
        if scope["type"] == "http":
            await agents[-1](scope, receive, send)

    def make():
        agents[:] = [Upstream(url)]
        return agents[-1]

    with serve_asgi(newest) as url:
        yield make


@pytest.fixture
def upstream(new_upstream):
    return new_upstream()


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def gateway(upstream, stack):
    """Starts a gateway, and gives a visitor who has its cookie."""

    def start(store=None, agent=None, **limits):
        app = create_app(agent or upstream.url, identify=None, redis=store, limits=Limits(**limits))
        visitor = stack.enter_context(Visitor(stack.enter_context(serve_asgi(app))))
        visitor.get("settings.json")
        return visitor

    return start


@pytest.fixture
def serve(stack):
    """Serves `create_app(...)`, and gives a visitor."""

    def start(agent, identify=None, **options):
        url = stack.enter_context(serve_asgi(create_app(agent, identify=identify, **options)))
        return stack.enter_context(Visitor(url))

    return start


@pytest.fixture
def model(monkeypatch):
    """A chat-completions server, at OPENAI_BASE_URL."""
    with serve_model() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
