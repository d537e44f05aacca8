"""Plain functions as agents, and the targets of `booth serve`."""

import sys
import threading

import pytest
from ag_ui.core import StateSnapshotEvent

from booth.cli import main
from booth.server import SetupError, create_app, current_user
from booth.server.agents import adapters
from booth.server.agents.loading import load_targets, parse_target
from server.rig import error_code, events_of, said, thread_of


def returns(request, greeting="Hi"):
    return f"{greeting} {current_user()}"


async def awaits(request):
    return f"Hi {current_user()}"


def yields(request):
    yield from ("Hi ", None, "", current_user())


async def yields_async(request, visitor):
    yield "Hi "
    yield visitor.removeprefix("user:")


@pytest.mark.parametrize("agent", [returns, awaits, yields, yields_async])
def test_text_from_any_kind_of_function_is_one_whole_message(serve, agent):
    thread = thread_of(events_of(serve(agent, lambda _: "ada")))
    assert thread["outcome"] == "success"
    assert [each["content"] for each in thread["messages"]] == ["Hi ada"]


def test_text_and_events_mix_and_get_their_ids(serve):
    def agent(request):
        yield "Looking"
        yield StateSnapshotEvent(snapshot={"page": request["context"][0]["value"]})
        yield " it up."
        for city in ("Oslo", "Lima"):
            yield {"type": "TOOL_CALL_START", "toolCallName": "weather"}
            yield {"type": "TOOL_CALL_ARGS", "delta": f'"{city}"'}
            yield {"type": "TOOL_CALL_END"}
            yield {"type": "TOOL_CALL_RESULT", "content": f"Rain in {city}"}
        yield "Rain."
        yield {"type": "RUN_FINISHED"}

    events = events_of(serve(agent), context=[{"description": "page", "value": "/cart"}])
    thread = thread_of(events)
    assert (thread["outcome"], thread["state"]) == ("success", {"page": "/cart"})
    texts = [each["content"] for each in thread["messages"] if each.get("content")]
    assert texts == ["Looking it up.", "Rain in Oslo", "Rain in Lima", "Rain."]
    called = [call["id"] for each in thread["messages"] for call in each.get("toolCalls", [])]
    answered = [each["toolCallId"] for each in thread["messages"] if each["role"] == "tool"]
    assert called == answered and len(set(called)) == 2
    assert [each["type"] for each in events].count("RUN_FINISHED") == 1


def test_a_sync_function_blocks_nobody_and_is_closed_after_stop(serve):
    may_go_on, closed, threads = threading.Event(), threading.Event(), set()

    def agent(request):
        try:
            threads.add(threading.get_ident())
            yield "one"
            may_go_on.wait(20)
            yield "two"
            threads.add("it went on")
        finally:
            threads.add(threading.get_ident())
            closed.set()

    visitor = serve(agent)
    with visitor.watch() as frames:
        assert "one" in [next(frames) for _ in range(3)][-1].data
        assert visitor.stop().status_code == 204
        assert error_code(frames) == "booth.stopped"
    may_go_on.set()
    assert closed.wait(20) and len(threads) == 1


def test_an_output_of_another_kind_fails_the_run_and_is_logged(serve, caplog):
    assert events_of(serve(lambda request: 42))[-1]["code"] == "booth.failed"
    assert "this one gave 42" in caplog.text


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "mine.py").write_text(
        "def agent(request): return 'mine'\ndef other(): pass\nnumber = 3\nclass Kind: pass\n"
    )
    (tmp_path / "broken.py").write_text("x = 1\nimport not_installed\n")
    (tmp_path / "typo.py").write_text("def (\n")
    yield tmp_path
    for name in ("mine", "mine_"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("mine", "Give MODULE:NAME, FILE.py:NAME"),
        ("localhost:9000", "or a URL"),
        ("nope:agent", "no such module"),
        ("nope.py:agent", "no such file"),
        ("mine:agnet", "mine has no agnet"),
        ("mine:number", "type int is not an agent"),
        ("mine.py:Kind", "The class Kind is not an agent"),
        ("mine:other", "takes (request) or (request, visitor)"),
        ("broken:agent", "broken.py, line 2: ModuleNotFoundError: No module named 'not_installed'"),
        ("typo.py:agent", "typo.py, line 1: invalid syntax"),
        ("mine:agent mine.py:agent", "cannot be told apart"),
        ("mine:agent --model any", "cannot go with a target"),
    ],
)
def test_a_wrong_target_gets_one_line(folder, capsys, target, words):
    assert main(["serve", "--port", "0", *target.split()]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert words in line


def test_files_of_one_name_are_different_agents(folder, serve):
    (folder / "b").mkdir()
    (folder / "b/mine.py").write_text("def agent(request): return 'theirs'")
    given = ["mine:agent", "Sales=b/mine.py:agent", "http://me:secret@127.0.0.1:9/run?key=secret"]
    visitor = serve(load_targets([*map(parse_target, given)]))
    settings = visitor.get("settings.json")
    agents = settings.json()["agents"]
    assert [each["name"] for each in agents] == ["mine:agent", "Sales", "127.0.0.1:9"]
    assert [said(events_of(visitor, path=each["url"])) for each in agents[:2]] == ["mine", "theirs"]
    assert "secret" not in settings.text


def test_a_missing_adapter_is_named_with_the_python_that_it_needs(monkeypatch):
    graph = type("CompiledStateGraph", (), {"__module__": "langgraph.graph.state"})()
    monkeypatch.delitem(sys.modules, "booth.server.agents.for_langgraph", raising=False)
    monkeypatch.setitem(sys.modules, "ag_ui_langgraph", None)
    with pytest.raises(SetupError, match=r"\)\. pip install ag-ui-langgraph"):
        create_app(graph, identify=None)
    monkeypatch.setattr(adapters, "PYTHON", (3, 15))
    with pytest.raises(SetupError, match=r"needs Python 3\.14, and this is 3\.15"):
        create_app(graph, identify=None)
