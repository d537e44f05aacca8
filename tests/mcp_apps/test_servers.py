"""An app's requests, through Booth's server to a real MCP server."""

import asyncio
import json
import sys

import pytest
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.test import TestModel as Model

from booth.mcp_apps import proxy
from booth.mcp_apps.proxy import AppError
from booth.mcp_apps.resource import resource_of
from booth.server.agents.for_pydantic_ai import run_agent
from booth.server.agents.mcp import McpServers
from support import mcp_app_server
from support.mcp_app_server import URI, make_server

READ = {"method": "resources/read", "params": {"uri": URI}}


def call(name, approved=True, **arguments):
    params = {"name": name, "arguments": arguments}
    return {"method": "tools/call", "params": params, "approved": approved}


def events_of(agent, run):
    async def collect():
        return [event async for event in run_agent(agent, run)]

    return asyncio.run(collect())


def ask(agent, request, activity=None):
    run = proxy.run_for(activity or {"resourceUri": URI}, request, "r")
    return proxy.reply_in(events_of(agent, run)[-1])


@pytest.mark.parametrize("name", [None, "tea"])
def test_a_pydantic_ai_object_shows_its_app_and_serves_it_without_the_model(name):
    orders, model = [], Model(call_tools=["shop_order_form"])
    toolset = MCPToolset(make_server(orders), id=name).prefixed("shop")
    agent = Agent(model, toolsets=[toolset])
    hello = {"id": "u", "role": "user", "content": "Tea"}
    events = events_of(agent, {"threadId": "t", "runId": "r", "messages": [hello]})
    (activity,) = (each["content"] for each in events if each["type"] == "ACTIVITY_SNAPSHOT")
    model.last_model_request_parameters = None

    reply = ask(agent, READ, activity)
    assert "Tea order" in resource_of(reply.result).html
    assert reply.auto_approved == ()
    assert ask(agent, call("place_order", packs=3), activity).result["content"]
    assert (orders, model.last_model_request_parameters) == ([3], None)


def test_a_request_reaches_only_what_was_made_for_apps():
    orders = []
    toolset = MCPToolset(make_server(orders), id="tea")
    agent = Agent(Model(), toolsets=[toolset])
    for request, activity, cause in [
        (call("place_order", approved=False, packs=1), None, "approval"),
        (call("refund"), None, "not available"),
        (call("client_extensions"), None, "not available"),
        ({**READ, "params": {"uri": "notes://private"}}, None, "ui://"),
        ({"method": "prompts/list"}, None, "only call tools"),
        (READ, {"resourceUri": "ui://other"}, "no MCP server"),
        (READ, {"resourceUri": URI, "serverId": "other"}, "no MCP server"),
    ]:
        with pytest.raises(AppError, match=cause):
            ask(agent, request, activity)
    assert orders == []

    assert ask(agent, call("order_form", packs=1)).result["structuredContent"]
    filtered = Agent(Model(), toolsets=[toolset.filtered(lambda *_: False)])
    with pytest.raises(AppError, match="not available"):
        ask(filtered, call("order_form", packs=1))


def test_the_servers_of_booth_chat_follow_auto_approve_and_are_told_of_apps(tmp_path):
    entry = {"command": sys.executable, "args": [mcp_app_server.__file__]}
    config = {"mcpServers": {"tea": {**entry, "autoApprove": ["client_extensions"]}}}
    (file := tmp_path / "mcp.json").write_text(json.dumps(config))
    requests = READ, call("client_extensions", False), call("place_order", False), call("refund")

    async def answers():
        servers = McpServers(file)
        await servers.start()
        try:
            return [await servers.answer_app({"resourceUri": URI, **each}) for each in requests]
        finally:
            await servers.close()

    page, extensions, unapproved, hidden = asyncio.run(answers())
    assert page.auto_approved == ("client_extensions",)
    assert "text/html;profile=mcp-app" in extensions.result["content"][0]["text"]
    assert "approval" in unapproved.result["error"]
    assert "not available" in hidden.result["error"]
