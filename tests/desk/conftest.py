import pytest

from booth.demo.scenes import turn
from desk.harness import Visitor, serve_desk


@pytest.fixture(autouse=True)
def script_without_pauses(monkeypatch):
    monkeypatch.setattr(turn, "PACE", 0)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serve_desk(tmp_path_factory.mktemp("desk")) as url:
        yield url


@pytest.fixture
def visitor(url):
    with Visitor(url) as visitor:
        yield visitor


@pytest.fixture
def stranger(url):
    with Visitor(url) as visitor:
        yield visitor
