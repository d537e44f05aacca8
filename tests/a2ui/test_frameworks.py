"""Real frameworks, with no middleware. Only the model's words are scripted."""

import json

import pytest
from ag_ui_a2ui_toolkit import BASIC_CATALOG_ID, assemble_ops, wrap_as_operations_envelope

from a2ui.surfaces import FORM, Screen
from booth.a2ui.catalog import offer
from booth.server import create_app
from chat.driver import Page
from server.rig import Visitor, frames_of
from support.model_server import calls, ends, says, serve_model
from support.servers import serve_asgi

RENDER = {"surfaceId": "s", "components": FORM, "data": {"name": "Ada"}}
REPORT = 'User performed action "save" on surface "s" (component: save). Context: {"who":"Bo"}'


def show_form() -> str:
    """Shows the form."""
    operations = assemble_ops(
        intent="create",
        surface_id="s",
        catalog_id=BASIC_CATALOG_ID,
        components=FORM,
        data={"name": "Ada"},
    )
    return wrap_as_operations_envelope(operations)


def form_as_dict() -> dict:
    """Shows the form."""
    return json.loads(show_form()) | {"shown": True}


TOOLS = [show_form, form_as_dict]


def pydantic_ai():
    from pydantic_ai import Agent

    return Agent("openai-chat:small", tools=TOOLS)


def agno():
    from agno.agent import Agent
    from agno.models.openai import OpenAIChat

    return Agent(model=OpenAIChat("small"), tools=TOOLS, telemetry=False)


def langgraph():
    from ag_ui_langgraph import get_a2ui_tools
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    from booth.server.agents.for_langchain import PageMiddleware

    generate = get_a2ui_tools({"model": ChatOpenAI(model="small")})
    return create_agent("openai:small", [*TOOLS, generate], middleware=[PageMiddleware()])


def calling(tool, name="call_1", **arguments):
    return [calls(tool, name, **arguments), ends("tool_calls")]


SAID = [says("Here."), ends()]
SCRIPTS = {
    "result": [calling("show_form"), SAID],
    "dict": [calling("form_as_dict"), SAID],
    "render": [calling("render_a2ui", **RENDER)],
    "generate": [calling("generate_a2ui"), calling("render_a2ui", "call_2", **RENDER), SAID],
}
WAYS = [
    (make, way) for make in (pydantic_ai, agno, langgraph) for way in ("result", "dict", "render")
]


@pytest.mark.parametrize(("make", "way"), [*WAYS, (langgraph, "generate")])
def test_a_surface_makes_the_round_trip_of_an_action(make, way, monkeypatch):
    screen = Screen(Page(offer({}, is_invited=way == "render")).say("A form, please"))
    page = screen.page

    def run():
        frames = frames_of(visitor.post("api/agent", json=page.requests[-1]))
        page.hear(*(json.loads(frame.data) for frame in frames)).close()
        assert (page.shown["outcome"], page.thread.questions) == ("success", ())

    with serve_model() as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        with serve_asgi(create_app(make(), identify=None)) as url, Visitor(url) as visitor:
            model.answers = list(SCRIPTS[way])
            run()
            assert screen.words == ["Name", "Hello, Ada!", "Save"]
            screen.enter("name#value", "Bo").press("save#action")
            run()
    assert page.said[-1].startswith(f"Heard: Save\n\n{REPORT}")
    assert json.dumps(model.requests[-1]["messages"]).count("User performed") == 1
    assert screen.words == screen.reload().words == ["Name", "Hello, Bo!", "Save"]
