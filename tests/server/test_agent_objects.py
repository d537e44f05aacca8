"""Each framework's agent, as its user wrote it, with nothing set for Booth."""

import json
from dataclasses import dataclass

import pytest
from pydantic import BaseModel

from booth.server import SetupError, create_app, current_user
from server.rig import events_of, run_input, said, thread_of
from support.model_server import calls, ends, says

PAGE = {
    "context": [{"description": "page", "value": "/cart"}],
    "tools": [
        {
            "name": "paint",
            "description": "Paints.",
            "parameters": {"type": "object", "properties": {}},
        }
    ],
}


def whoami() -> str:
    """Names the user."""
    return f"You are {current_user()}"


def pydantic_ai_agent(model):
    from pydantic_ai import Agent

    return Agent("openai-chat:small", tools=[whoami])


def agno_agent(model):
    from agno.agent import Agent
    from agno.models.openai import OpenAIChat

    return Agent(
        model=OpenAIChat("small", base_url=model.env["OPENAI_BASE_URL"]),
        tools=[whoami],
        telemetry=False,
    )


def langgraph_agent(model):
    from langchain.agents import create_agent

    from booth.server.agents.for_langchain import PageMiddleware

    return create_agent("openai:small", [whoami], middleware=[PageMiddleware()])


@pytest.mark.parametrize("make", [pydantic_ai_agent, agno_agent, langgraph_agent])
def test_the_user_the_context_page_tools_and_history_reach_the_agent(serve, model, make):
    visitor = serve(make(model), lambda _: "ada")
    messages = run_input()["messages"]

    def run(*added):
        messages.extend(added)
        events = events_of(visitor, messages=messages, **PAGE)
        assert events[-1]["type"] == "RUN_FINISHED", events[-1]
        known = {each["id"] for each in messages}
        messages.extend(each for each in thread_of(events)["messages"] if each["id"] not in known)
        return events

    model.answers = [[calls("whoami"), ends("tool_calls")]]
    assert said(run()) == "Heard: You are ada"
    assert "/cart" in json.dumps(model.requests[0]["messages"])
    assert {each["function"]["name"] for each in model.requests[0]["tools"]} == {"whoami", "paint"}

    model.answers = [[calls("paint", "call_2"), ends("tool_calls")]]
    run({"id": "u2", "role": "user", "content": "Paint it"})
    assert len(model.requests) == 3
    assert json.dumps(model.requests[2]["messages"]).count("Heard: You are ada") == 1
    result = {"id": "t2", "role": "tool", "toolCallId": "call_2", "content": "Painted"}
    assert said(run(result)) == "Heard: Painted"

    model.answers = [401]
    messages.append({"id": "u3", "role": "user", "content": "Again"})
    failed = events_of(visitor, messages=messages)
    assert failed[-1]["type"] == "RUN_ERROR"
    assert not [each for each in failed if "sk-12" in json.dumps(each)], failed[-3:]


@pytest.mark.parametrize("make", [pydantic_ai_agent, agno_agent, langgraph_agent])
def test_an_answer_that_the_model_cut_short_is_no_success(serve, model, make):
    visitor = serve(make(model))
    for reason in ("length", "content_filter", "abort", "stop"):
        model.answers = [[says("Half"), ends(reason)]]
        thread = thread_of(events_of(visitor, threadId=reason))
        assert (thread["error"] or {"code": "stop"})["code"] == reason
        assert thread["messages"][-1]["content"] == "Half"


def test_a_graphs_own_tool_runs_beside_one_of_the_pages(serve, model):
    visitor, paint = serve(langgraph_agent(model), lambda _: "ada"), calls("paint", "call_2")
    paint["delta"]["tool_calls"][0]["index"] = 1
    model.answers = [[calls("whoami"), paint, ends("tool_calls")]]
    messages = thread_of(events_of(visitor, **PAGE))["messages"]
    assert [each["content"] for each in messages if each["role"] == "tool"] == ["You are ada"]
    messages.append({"id": "t", "role": "tool", "toolCallId": "call_2", "content": "Painted"})
    assert said(events_of(visitor, messages=messages, **PAGE)) == "Heard: Painted"
    assert len(model.requests) == 2


def test_a_graph_that_ignores_the_pages_tools_is_named_in_the_log_once(serve, model, caplog):
    from langchain.agents import create_agent

    for graph, warnings in [(langgraph_agent(model), 0), (create_agent("openai:small"), 1)]:
        visitor = serve(graph)
        for thread in "ab":
            events_of(visitor, threadId=thread, **PAGE)
        assert caplog.text.count("PageMiddleware") == warnings


def test_an_answer_to_a_graph_that_was_restarted_does_not_reach_the_model(serve, model):
    answer = {"command": {"resume": {"a" * 32: True}}}
    events = events_of(serve(langgraph_agent(model)), forwardedProps=answer)
    assert (events[-1]["code"], model.requests) == ("INTERRUPT_EXPIRED", [])


def test_agno_gets_as_many_turns_as_it_asks_for_with_their_files_and_one_result_a_call(
    serve, model
):
    agent = agno_agent(model)
    agent.add_history_to_context, agent.num_history_runs = True, 1
    picture = {
        "type": "image",
        "source": {"type": "data", "value": "aGk=", "mimeType": "image/png"},
    }
    asking = {"id": "c", "type": "function", "function": {"name": "whoami", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Too old"},
        {"role": "user", "content": [{"type": "text", "text": "Look"}, picture]},
        {"role": "assistant", "toolCalls": [asking]},
        {"role": "tool", "toolCallId": "c", "content": '{"accepted":true}'},
        {"role": "tool", "toolCallId": "c", "content": "Ada"},
        {"role": "user", "content": "Now"},
    ]
    events_of(serve(agent), messages=[each | {"id": str(at)} for at, each in enumerate(messages)])
    looked, _, *rest = model.requests[0]["messages"]
    assert "data:image/png;base64,aGk=" in json.dumps(looked)
    assert [each["content"] for each in rest] == ["Ada", "Now"]


class Cart(BaseModel):
    items: int = 0


def test_pydantic_ai_gets_the_pages_state_in_its_deps(serve, model):
    from pydantic_ai import Agent, RunContext
    from pydantic_ai.ui import StateDeps

    agent = Agent("openai-chat:small", deps_type=StateDeps[Cart])

    @agent.tool
    def count(context: RunContext[StateDeps[Cart]]) -> int:
        return context.deps.state.items

    visitor = serve(agent)
    for state, expected in [({"items": 3}, "Heard: 3"), ({}, "Heard: 0")]:
        model.answers = [[calls("count"), ends("tool_calls")]]
        assert said(events_of(visitor, state=state)) == expected
    model.answers = [[says("Cut"), ends("length")]]
    assert events_of(visitor)[-1]["code"] == "length"


def test_deps_that_booth_cannot_make_are_named(model):
    from pydantic_ai import Agent

    @dataclass
    class Shop:
        database: str

    with pytest.raises(SetupError, match=r"deps \(Shop\).*run_agent"):
        create_app(Agent("openai-chat:small", deps_type=Shop), identify=None)


def test_a_graph_gets_the_pages_state_and_must_be_compiled(serve):
    from langgraph.graph import START, MessagesState, StateGraph

    class State(MessagesState):
        items: int

    graph = StateGraph(State).add_node("add", lambda state: {"items": state["items"] + 1})
    graph.add_edge(START, "add")
    assert thread_of(events_of(serve(graph.compile()), state={"items": 3}))["state"]["items"] == 4
    with pytest.raises(SetupError, match="not compiled"):
        create_app(graph, identify=None)
