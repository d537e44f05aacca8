"""The README's commands, from the wheel in an environment of its own, through a browser."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from starlette.staticfiles import StaticFiles

from support import mcp_server
from support.model_server import STALL, calls, ends, says, serve_model
from support.real_model import serve_real_model
from support.servers import BoothProcess, serve_asgi
from support.wheel import built_wheel

pytestmark = pytest.mark.slow

MANUAL = (Path(__file__).parents[2] / "docs/agents.md").read_text("utf-8")
NO_CHECKOUT = {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
AGENTS = {
    "Pydantic AI": MANUAL.split("```python\n")[1].partition("```")[0],
    "LangGraph": '''
from langchain.agents import create_agent
from langgraph.types import interrupt

def refund(order: str) -> str:
    """Refunds an order."""
    allowed = interrupt({"message": f"Refund {order}?", "responseSchema": {"type": "boolean"}})
    return f"Refunded {order}" if allowed else "The user said no."

agent = create_agent("openai:small", [refund])
''',
    "Agno": '''
from agno.agent import Agent
from agno.models.openai import OpenAIChat
from agno.tools import tool

@tool(requires_confirmation=True)
def refund(order: str) -> str:
    """Refunds an order."""
    return f"Refunded {order}"

agent = Agent(model=OpenAIChat("small"), tools=[refund], telemetry=False)
''',
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `booth` command, with the chat extra and what docs/agents.md says to install."""
    venv = tmp_path_factory.mktemp("installed")
    wanted = [f"{built_wheel(tmp_path_factory)}[chat]", "agno[os,agui]"]
    wanted += ["ag-ui-langgraph", "fastapi", "langchain[openai]"]
    uv = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
    subprocess.run([*uv, "venv", "--python", sys.executable, venv], check=True)
    subprocess.run([*uv, "pip", "install", "--python", venv, *wanted], check=True)
    return venv / "bin/booth"


@pytest.fixture
def model():
    with serve_model() as server:
        yield server


@pytest.fixture
def run(installed, model, tmp_path):
    def start(command, *arguments, env=None):
        env = NO_CHECKOUT | (env or model.env)
        return BoothProcess(*arguments, command=(installed, command), cwd=tmp_path, env=env)

    return start


def approve(chat, model, button, tool, **arguments):
    model.answers = [[calls(tool, f"call_{button}", **arguments), ends("tool_calls")]]
    chat.send("Do it").wait_for("waiting").button(button).click()
    assert chat.wait_for("idle").thread()["outcome"] == "success"
    return chat.thread()["messages"][-1]["content"]


@pytest.mark.parametrize("framework", AGENTS)
def test_an_agent_object_answers_and_asks_for_approval(run, model, visit, tmp_path, framework):
    (tmp_path / "mine.py").write_text(AGENTS[framework])
    with run("serve", "mine.py:agent") as booth:
        chat = visit(booth.url)
        expect(chat.send("Hello").answers).to_have_text("Heard: Hello")
        chat.settled()
        assert approve(chat, model, "Allow", "refund", order="A-1") == "Heard: Refunded A-1"
        assert "Refunded" not in approve(chat, model, "Deny", "refund", order="B-2")
        if framework == "Agno":  # over a URL it cannot follow a branch
            chat.button("Regenerate").last.click()
            chat.settled()
            shown = json.dumps(model.requests[-1]["messages"])
            assert "Heard: Refunded A-1" in shown and "B-2" not in shown


def test_after_an_edit_the_page_carries_on_with_the_new_code(run, visit, tmp_path):
    def edit(code):
        restarts = "".join(booth.output).count("Booth is at")
        (tmp_path / "mine.py").write_text(code)
        while "".join(booth.output).count("Booth is at") == restarts:
            assert booth.process.poll() is None
            chat.page.wait_for_timeout(50)

    code = 'def agent(request): return f"one, after {len(request["messages"])}"'
    (tmp_path / "mine.py").write_text(code)
    with run("serve", "mine:agent", "--reload") as booth:
        chat = visit(booth.url)
        expect(chat.send("Hi").answers).to_have_text("one, after 1")
        edit(code.replace("one", "two"))
        expect(chat.send("Hi").answers.last).to_have_text("two, after 3")
        edit("def (")
        expect(chat.send("Hi").alerts).to_contain_text("mine.py, line 1: invalid syntax")
        edit(code)
        chat.button("Retry").click()
        expect(chat.answers.last).to_have_text("one, after 5")


def test_a_real_model_answers_through_booth_chat_and_from_a_folder(installed, run, visit, tmp_path):
    with (
        serve_real_model() as real,
        run(
            "chat",
            real.name,
            "--system",
            "Answer in one sentence.",
            env={"OPENAI_BASE_URL": real.url},
        ) as booth,
    ):
        chat = visit(booth.url)
        assert chat.ask("What is the capital of France?")["outcome"] == "success"
        expect(chat.answers).to_contain_text("Paris")
        cut = chat.ask("Write a long story about a dragon.")
        assert (cut["outcome"], cut["error"]["code"]) == ("error", "length")

        build = [installed, "build", tmp_path / "site", "--agent", real.url, "--model", real.name]
        subprocess.run(build, env=os.environ | NO_CHECKOUT, check=True)
        with serve_asgi(StaticFiles(directory=tmp_path / "site", html=True)) as url:
            expect(visit(url).send("What is the capital of France?").answers).to_contain_text(
                "Paris"
            )


def test_an_mcp_tool_runs_after_allow_and_not_after_deny(run, model, visit, tmp_path):
    notes = tmp_path / "notes"
    servers = {
        "notes": {"command": sys.executable, "args": [mcp_server.__file__, str(notes)]},
        "broken": {"command": sys.executable, "args": ["-c", "pass"]},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    with run("chat", "small", "--mcp", "mcp.json") as booth:
        assert "The MCP server broken did not start" in "".join(booth.output)
        chat = visit(booth.url)
        approve(chat, model, "Deny", "notes_write", text="no")
        assert not notes.exists()
        expect(chat.transcript).to_contain_text("MCP server unavailable: broken")
        assert "Wrote yes" in approve(chat, model, "Allow", "notes_write", text="yes")
        assert notes.read_text() == "yes\n"


def test_a_person_switches_models_within_a_conversation(run, model, visit):
    with run("chat", "small", "large") as booth:
        chat = visit(booth.url)
        chat.ask("One")
        chat.page.get_by_role("combobox", name="Agent").select_option(label="large")
        model.answers = [[says("Half"), STALL]]
        expect(chat.send("Two").answers.last).to_have_text("Half")
        chat.button("Stop").click()
        assert [(each["model"], len(each["messages"])) for each in model.requests] == [
            ("small", 1),
            ("large", 3),
        ]
        expect(chat.wait_for("idle").page.locator(".usage")).to_have_text(["small", "large"])
