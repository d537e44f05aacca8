"""The canvas against a real LangGraph graph. Only the model's words are scripted."""

import json

from langchain.agents import AgentState, create_agent
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.types import Command

from booth.canvas.prediction import predicted, rules_in
from booth.canvas.versions import versions_of
from booth.chat.actions import StateEdited
from booth.chat.items import Signal
from booth.server import create_app
from chat.driver import Page
from server.rig import Visitor, frames_of
from support.model_server import ends, says, serve_model
from support.servers import serve_asgi

RULE = {"state_key": "document", "tool": "write", "tool_argument": "text"}


class State(AgentState):
    document: str


def write(text: str, runtime: ToolRuntime) -> Command:
    """Adds to the document."""
    result = ToolMessage("Written.", tool_call_id=runtime.tool_call_id)
    document = runtime.state.get("document", "") + text
    return Command(update={"document": document, "messages": [result]})


def writing(call_id, *pieces):
    start = {"id": call_id, "type": "function", "function": {"name": "write", "arguments": ""}}
    rest = [{"function": {"arguments": each}} for each in ('{"text": "', *pieces, '"}')]
    chunks = [{"delta": {"tool_calls": [{"index": 0, **each}]}} for each in (start, *rest)]
    return [[*chunks, ends("tool_calls")], [says("Done."), ends()]]


def test_the_canvas_fills_from_a_graphs_arguments_and_the_graph_gets_an_edit(monkeypatch):
    page = Page({"signals": ["PredictState"]})

    def run():
        """Each text that the canvas shows on the way."""
        shown = []
        for frame in frames_of(visitor.post("api/agent", json=page.say().requests[-1])):
            thread = page.hear(json.loads(frame.data)).thread
            rules = rules_in(i for i in thread.timeline.forward() if isinstance(i, Signal))
            coming = predicted(thread, rules).get("document")
            text = coming.text if coming else thread.state.get("document", "")
            shown += [text] * (shown[-1:] != [text])
        page.close()
        return shown

    with serve_model() as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        writer = ChatOpenAI(model="small", metadata={"predict_state": [RULE]})
        graph = create_agent(writer, [write], state_schema=State)
        with serve_asgi(create_app(graph, identify=None)) as url, Visitor(url) as visitor:
            model.answers = [*writing("call_1", "A ", "fox"), *writing("call_2", " ran")]
            assert run() == ["", "A ", "A fox"]
            page.do(StateEdited({**page.thread.state, "document": "A red fox"}))
            assert run()[-1] == "A red fox ran"
    assert [(each.text, by_person) for each, by_person in versions_of(page.thread, "document")] == [
        ("A fox", False),
        ("A red fox", True),
        ("A red fox ran", False),
    ]
