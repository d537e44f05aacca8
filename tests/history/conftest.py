import pytest

from booth.server import Limits, create_app
from history.rig import Device, identify
from server.conftest import new_upstream, redis_server, redis_url, stack, upstream
from support.postgres import new_database
from support.servers import serve_asgi

__all__ = ["new_upstream", "redis_server", "redis_url", "stack", "upstream"]


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where a mount on PostgreSQL keeps its run logs
    return new_database() if request.param == "postgresql" else str(tmp_path / "history.db")


@pytest.fixture
def serve(database, upstream, stack):
    """Starts a server, and gives a function from a user's name to a new device of theirs."""

    def start(redis=None, **limits):
        limits = Limits(**{"heartbeat_seconds": 0.05, **limits})
        options = {"identify": identify, "database": database, "redis": redis, "limits": limits}
        url = stack.enter_context(serve_asgi(create_app(upstream.url, **options)))
        return lambda user="ann": stack.enter_context(Device(url, user))

    return start
