import json
import os
import re
import signal
import socket
import subprocess
import sys
from urllib.parse import quote

import pytest

from booth.cli import main
from server.rig import FINISHED, STARTED, Visitor, error_code, run_input
from support.servers import BoothProcess


def selftest(folder, *arguments, **env):
    command = [sys.executable, "-m", "booth", "serve", *arguments]
    env = {**os.environ, "SELFTEST": "1", **env}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_the_selftest_passes_and_fails_when_the_stream_is_broken(tmp_path, upstream):
    passed = selftest(tmp_path, "--model", "unused:model", MOCK="1")
    assert passed.returncode == 0, passed.stderr
    upstream.end(STARTED, FINISHED)
    failed = selftest(tmp_path, "--agent", upstream.url, INJECT="truncate")
    assert failed.returncode == 1 and "outcome is truncated" in failed.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_open_streams_and_no_query_is_ever_logged(upstream, stop):
    with BoothProcess("--agent", upstream.url) as booth, Visitor(booth.url) as visitor:
        visitor.get("api/chat/stream?message=private")
        upstream.send(STARTED)
        with visitor.watch() as frames:
            next(frames)
            booth.process.send_signal(stop)
            assert error_code(frames) == "booth.lost"
        booth.process.wait(5)
    assert booth.output[-1].startswith("Booth is at")


def test_ctrl_c_under_reload_ends_runs_and_prints_no_traceback(upstream):
    with BoothProcess(upstream.url, "--reload", start_new_session=True) as booth:
        upstream.send(STARTED)
        with Visitor(booth.url) as visitor, visitor.watch() as frames:
            next(frames)
            os.killpg(booth.process.pid, signal.SIGINT)  # as a terminal does
            assert error_code(frames) == "booth.lost"
        assert booth.process.wait(20) == 0
    assert "Traceback" not in "".join(booth.output)


def first_line_of_a_get(url, message):
    """In two parts, as over a network. httpx will not send a URL this long."""
    request = f"GET /api/chat/stream?message={quote(message)} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), 20) as connection:
        connection.sendall(request[:-2].encode())
        with Visitor(url) as other:
            other.get("api/health")  # by its answer, the server has met the unfinished head
        connection.sendall(b"\r\n")
        return connection.makefile("rb").readline()


def test_the_scripted_desk_and_the_showcase_share_one_endpoint():
    with BoothProcess() as booth, Visitor(booth.url) as visitor:
        settings = visitor.get("settings.json").json()
        assert settings["agents"] == [
            {
                "url": "api/agent",
                "id": "473826a368ab7f90",
                "gateway": True,
                "scripted": True,
                "desk": "api/",
            }
        ]
        assert "debug" not in settings

        def first_tool(path, text):
            with visitor.stream("POST", path, json=run_input(text, run=text)) as answer:
                line = next(line for line in answer.iter_lines() if "TOOL_CALL_START" in line)
            return json.loads(line.removeprefix("data: "))["toolCallName"]

        assert first_tool("api/agent", "List the stock in a table") == "list_stock"
        assert "order" in first_tool("api/agent", "Where is order A-1024?").lower()
        assert "order" in first_tool("api/service/agent", "Where is order A-1024?").lower()
        assert b"200 OK" in first_line_of_a_get(booth.url, "订单A-1024" + "𠮷" * 7992)
        with socket.create_connection(("127.0.0.1", visitor.base_url.port), 20) as endless:
            endless.sendall(b"GET / HTTP/1.1\r\nX: ".ljust(256 * 1024 + 1, b"x"))
            assert b"over 256 kB" in endless.makefile("rb").read()
        foreign = {"Sec-Fetch-Site": "cross-site"}
        assert visitor.get("api/chat/stream?message=hi", headers=foreign).status_code == 403
        proxied = {"X-Forwarded-For": "192.0.2.7"}
        assert visitor.get("api/kb/documents", headers=proxied).status_code == 200
        assert visitor.delete("api/kb/documents/1", headers=proxied).status_code == 403


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("serve --port 0 --app missing.py", "no file missing.py"),
        ("serve --port 0 --settings missing.json", "Cannot read missing.json"),
        ("serve --port 0 --agent localhost:9", "must be a URL"),
        ("serve --port 0 --redis nowhere", "must be a URL"),
        ("serve --port 70000", "Cannot listen"),
        ("build out --agent https://me:secret@agent.example", "password"),
        ("build out --agent localhost:9000/run", "must be a URL"),
        ("build out --agent 127.0.0.1:9000", "must be a URL"),
        ("build out --agent example.com/agent", "must be a URL"),
        ("build out --agent localhost/agent", "must be a URL"),
        ("build out --agent //example.com/agent", "must be a URL"),
        ("build out --model small", "need --agent"),
        ("build out --agent /run --dialect agiu", "must be one of"),
        ("chat small --port 0 --mcp missing.json", "missing.json: No such file"),
        ("build out --agent http://[", "must be a URL"),
        (f"serve --port 0 --data {os.devnull}", "--data"),
        ("replay missing.sse", "missing.sse: No such file"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(arguments, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 1
    assert words in capsys.readouterr().err


def test_a_model_without_the_desk_names_the_extra(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    assert main(["serve", "--port", "0", "--model", "any"]) == 1
    assert ".[desk]" in capsys.readouterr().err


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--port", str(port)]) == 1
    assert f"Port {port} is in use" in capsys.readouterr().err


def test_build_writes_the_site_with_its_settings(tmp_path):
    (tmp_path / "mine.json").write_text('{"title": "Mine"}')
    options = ["--agent", "https://agent.example/run", "--settings", str(tmp_path / "mine.json")]
    assert main(["build", str(tmp_path / "out"), *options]) == 0
    settings = json.loads((tmp_path / "out/settings.json").read_text())
    assert settings == {"title": "Mine", "agents": [{"url": "https://agent.example/run"}]}
    assert (tmp_path / "out/index.html").is_file()


def test_build_lists_each_model_of_an_endpoint(tmp_path):
    url = "http://127.0.0.1:8080/v1"
    assert main(["build", str(tmp_path), "--agent", url, "--model", "a", "--model", "b"]) == 0
    assert json.loads((tmp_path / "settings.json").read_text())["agents"] == [
        {"url": url, "dialect": "openai", "switchable": True, "model": name} for name in "ab"
    ]


def test_build_refuses_a_password_in_the_settings(tmp_path, capsys):
    (tmp_path / "mine.json").write_text('{"agents": [{"url": "https://me:secret@agent.example"}]}')
    assert main(["build", str(tmp_path / "out"), "--settings", str(tmp_path / "mine.json")]) == 1
    assert "password" in capsys.readouterr().err


def test_serving_a_function_imports_no_framework_and_no_demo(tmp_path):
    (tmp_path / "mine.py").write_text("def agent(request): return 'Hi'")
    done = selftest(tmp_path, "mine:agent", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0, done.stderr
    assert not re.findall(r"\| +(pydantic_ai|ag_ui|booth.demo)\b", done.stderr)


def test_replay_exits_0_whatever_the_outcome_and_loads_no_server(tmp_path):
    (tmp_path / "run.sse").write_text(f"data: {STARTED}\n\ndata: {FINISHED[:9]}")
    command = [sys.executable, "-X", "importtime", "-m", "booth", "replay", tmp_path / "run.sse"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["outcome"] == "truncated"
    assert "starlette" not in done.stderr
