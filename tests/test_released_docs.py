"""The programs in the manual of Booth 0.1 run unchanged."""

import asyncio
import json
import runpy
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from fastapi import FastAPI, Response

from booth.app import Chat
from booth.app.source import MODULE, run_app
from booth.chat.items import Entry, Signal
from booth.settings import parse_settings
from support.frameworks import MODELS
from support.puppet import FINISHED, STARTED, said, serve_puppet, sse
from support.servers import serve_asgi

PROGRAMS = tomllib.loads((Path(__file__).parent / "fixtures/manual-0.1.toml").read_text("utf-8"))
RUN = {"threadId": "t", "runId": "r", "messages": [{"id": "u", "role": "user", "content": "Hi"}]}


def run(*listings, **names):
    names["__name__"] = "program"
    exec("\n".join(PROGRAMS[name] for name in listings), names)
    return SimpleNamespace(**names)


def test_the_app_file_and_its_unit_test(monkeypatch):
    source = "\n".join(PROGRAMS[f"extending-python-{n}"] for n in range(1, 6))
    app = run_app(source.encode(), "my_app.py")
    monkeypatch.setitem(sys.modules, "my_app", sys.modules[MODULE])
    run("testing-python-2").test_the_shopping_list()

    chat = Chat({"items": {"tea": "kg", "rice": "kg"}})
    asyncio.run(app.actions["remove_item"].run({"name": "tea"}, {}, chat))
    assert [each.call(chat) for each in app.contexts.values()] == [1]
    asyncio.run(app.call_tool("clear_list", {}, chat))
    asyncio.run(app.actions["set_budget"].run({}, {"amount": ["12"]}, chat))
    assert (chat.state, chat.sent) == ({"items": {}}, ["My budget is 12.00."])
    upload = Entry("u", "activity", {"content": {"done": 1, "total": 4}})
    assert 'value="1" max="4"' in app.activity_cards["upload"].draw(upload, chat)
    asked = Signal("s", "", "ask_budget", "How much?")
    assert "How much?" in app.event_cards["ask_budget"].draw(asked, chat)
    storage = SimpleNamespace(getItem={"token": "t"}.get)
    monkeypatch.setitem(sys.modules, "js", SimpleNamespace(localStorage=storage))
    assert asyncio.run(app.header_sources[0].finish(chat)) == {"Authorization": "Bearer t"}


def test_the_settings():
    written = PROGRAMS["extending-json-1"]
    assert parse_settings(written) == json.loads(written)


def test_the_bill_and_its_browser_test(booth_chat, tmp_path, monkeypatch):
    for name in ("agent.py", "app.py"):
        (tmp_path / name).write_text(PROGRAMS[f"bill/{name}"], "utf-8")
    agent = SimpleNamespace(**runpy.run_path(str(tmp_path / "agent.py")))
    monkeypatch.setitem(sys.modules, "agent", agent)
    program = run("bill/test_bill.py", __file__=str(tmp_path / "test_bill.py"))
    program.test_a_tip_raises_each_share(booth_chat)


def test_the_browser_test_of_an_asgi_agent(booth_chat, monkeypatch):
    api, answer = FastAPI(), sse(STARTED, *said("It has shipped."), FINISHED)
    api.post("/run")(lambda: Response(answer, media_type="text/event-stream"))
    monkeypatch.setitem(sys.modules, "my_agent", SimpleNamespace(api=api))
    run("testing-python-1").test_it_finds_the_order(booth_chat)


def test_the_shop(built_site, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "sesame")
    assert set(PROGRAMS["deploying-python-1"].splitlines()) <= set(
        PROGRAMS["mounted/shop.py"].splitlines()
    )
    with (
        serve_asgi(run("mounted/shop.py").app) as url,
        httpx.Client(base_url=url, trust_env=False, follow_redirects=True) as client,
    ):
        assert client.post("/chat/api/agent", json=RUN).status_code == 401
        assert "<title>" in client.get("/", auth=("ada", "sesame")).text
        assert "You are user:ada." in client.post("/chat/api/agent", json=RUN).text


def test_the_mount_that_reads_a_session(built_site):
    app, session = FastAPI(), {}

    async def with_session(scope, receive, send):
        await app(scope | {"session": session}, receive, send)

    with serve_puppet() as puppet:
        puppet.run(*said("Hello"))
        exec(
            PROGRAMS["gateway-python-1"].replace("http://127.0.0.1:9000/run", puppet.url),
            {"app": app},
        )
        with serve_asgi(with_session) as url, httpx.Client(base_url=url, trust_env=False) as client:
            assert client.post("/chat/api/agent", json=RUN).status_code == 401
            session["user_id"] = 7
            assert "Hello" in client.post("/chat/api/agent", json=RUN).text


@pytest.mark.parametrize(("number", "name"), [(1, "Pydantic AI"), (2, "LangGraph"), (3, "Agno")])
def test_a_frameworks_server_refunds_once_it_is_allowed(booth_chat, number, name):
    program = run(
        f"backends-python-{number}", "backends-python-4", model=MODELS[name](), page_origin=""
    )
    chat = booth_chat(program.app, path="/agui")
    chat.send("Refund A-1").wait_for("waiting")
    assert program.refunded == []
    chat.button("Allow").click()
    assert chat.wait_for("idle").thread()["outcome"] == "success"
    assert program.refunded == ["A-1"]
