"""`booth chat`: what the model server is sent, how its failures end, and MCP."""

import json
import sys

import pytest

from booth.server import SetupError
from booth.server.agents.plain_chat import chat_targets
from server.rig import error_code, events_of, run_input, said, thread_of
from support import mcp_server
from support.model_server import STALL, calls, ends, says
from support.servers import serve_asgi


@pytest.fixture
def chat(serve, model, tmp_path):
    def start(*models, system=None, servers=None):
        file = tmp_path / "mcp.json"
        file.write_text(json.dumps({"mcpServers": servers}))
        return serve(chat_targets(models or ["small"], system, file if servers else None))

    return start


def test_one_system_message_goes_first_and_no_tool_that_was_not_asked_for(chat, model):
    visitor = chat(system="Be brief.")
    assert said(events_of(visitor)) == "Heard: Hello"
    assert model.requests[0]["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hello"},
    ]
    assert not model.requests[0].get("tools")
    history = [
        {"id": str(at), "role": role, "content": role}
        for at, role in enumerate(["user", "assistant", "system", "user"])
    ]
    context = [{"description": "page", "value": "/cart"}]
    events_of(visitor, messages=history, context=context, state={"items": 3})
    first, *rest = model.requests[1]["messages"]
    assert first["role"] == "system" and "system" not in [each["role"] for each in rest]
    assert all(words in first["content"] for words in ("Be brief.", "/cart", '"items": 3'))


def test_each_model_is_listed_and_signs_its_answers(chat, model):
    visitor = chat("small", "qwen3:8b")
    for agent, name in zip(
        visitor.get("settings.json").json()["agents"], ["small", "qwen3:8b"], strict=True
    ):
        assert (agent["name"], agent["switchable"]) == (name, True)
        assert [each["model"] for each in events_of(visitor, path=agent["url"])[-1]["usage"]] == [
            name
        ]
        assert model.requests[-1]["model"] == name
        assert model.requests[-1]["messages"] == [{"role": "user", "content": "Hello"}]


def test_an_answer_that_is_cut_short_keeps_its_text_and_is_no_success(chat, model):
    visitor = chat()
    for reason in ("length", "content_filter", "abort", None):
        model.answers = [[says("The refund is $12,0"), ends(reason)]]
        thread = thread_of(events_of(visitor))
        assert (thread["outcome"], thread["messages"][0]["content"]) == (
            "error",
            "The refund is $12,0",
        )
        assert thread["error"]["code"] == (reason or "model_error")


@pytest.mark.parametrize("before", [[], [says("Half")]])
def test_a_model_that_falls_silent_is_given_up_on(chat, model, monkeypatch, before):
    monkeypatch.setenv("BOOTH_LIMITS", '{"model_silence_seconds": 1.5}')
    model.answers = [[*before, STALL]]
    events = events_of(chat())
    assert events[-1]["message"] == "The model sent nothing for 1.5 seconds."
    assert said(events) == ("Half" if before else "")
    assert model.hung_up.wait(10)


def test_stop_reaches_the_model_server(chat, model):
    visitor = chat()
    model.answers = [[says("Half"), STALL]]
    with visitor.watch() as frames:
        assert any("Half" in frame.data for frame in frames)
        visitor.stop()
        assert error_code(frames) == "booth.stopped"
    assert model.hung_up.wait(10)


def test_a_refusal_is_worded_without_the_providers_text(chat, model):
    model.answers = [401]
    ending = events_of(chat())[-1]
    assert ending["message"] == "The model provider answered 401. It refused the server's key."


def resume(visitor, events, approved):
    messages = run_input()["messages"] + thread_of(events)["messages"]
    answers = [
        {"interruptId": each["id"], "status": "resolved", "payload": {"approved": approved}}
        for each in events[-1]["outcome"]["interrupts"]
    ]
    return events_of(
        visitor, messages=[m for m in messages if m["role"] != "activity"], resume=answers
    )


def test_mcp_calls_follow_the_file_and_outlive_their_servers(
    chat, model, tmp_path, caplog, monkeypatch
):
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
    trusted = {"command": sys.executable, "args": [mcp_server.__file__, "${NOTES}"]}
    visitor = chat(
        servers={
            "my notes": trusted | {"autoApprove": ["write"]},
            "broken": {"command": str(tmp_path / "no-such-program")},
            "unset": {"command": "${NO_SUCH_VARIABLE}"},
            "off": {"command": "never", "disabled": True},
        }
    )
    assert "broken did not start" in caplog.text and "no NO_SUCH_VARIABLE" in caplog.text

    model.answers = [[calls("my_notes_write", text="cut"), ends("length")]]
    cut = events_of(visitor)
    assert cut[-1]["code"] == "length" and not (tmp_path / "notes").exists()
    assert cut[1]["content"] == {"servers": "broken, unset"}

    model.answers = [[calls("my_notes_crash"), ends("tool_calls")]]
    asked = events_of(visitor)
    assert asked[-1]["outcome"]["type"] == "interrupt"
    assert resume(visitor, asked, True)[-1]["type"] in ("RUN_FINISHED", "RUN_ERROR")

    model.answers = [[calls("my_notes_write", text="again"), ends("tool_calls")]]
    assert "Wrote again" in said(events_of(visitor))
    assert (tmp_path / "notes").read_text() == "again\n"


def test_an_mcp_server_that_never_answers_is_given_up_on(chat, monkeypatch, caplog):
    monkeypatch.setattr("booth.server.agents.mcp.START_SECONDS", 0.5)
    mute = {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]}
    assert said(events_of(chat(servers={"mute": mute}))) == "Heard: Hello"
    assert "mute did not start" in caplog.text


def test_an_mcp_server_over_http(chat, model, tmp_path, monkeypatch, stack):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "notes")])
    url = stack.enter_context(serve_asgi(mcp_server.server.streamable_http_app()))
    visitor = chat(servers={"web": {"url": f"{url}/mcp"}})
    for text, approved in [("denied", False), ("allowed", True)]:
        model.answers = [[calls("web_write", text=text), ends("tool_calls")]]
        assert resume(visitor, events_of(visitor), approved)[-1]["type"] == "RUN_FINISHED"
    assert (tmp_path / "notes").read_text() == "allowed\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [("{", "JSON"), ("{}", "mcpServers"), ('{"mcpServers": {"a": {}}}', "a needs a command")],
)
def test_a_wrong_mcp_file_is_named(tmp_path, text, words):
    (tmp_path / "mcp.json").write_text(text)
    with pytest.raises(SetupError, match=f"mcp.json.*{words}"):
        chat_targets(["small"], None, tmp_path / "mcp.json")
