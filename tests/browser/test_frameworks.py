"""The page against live servers, where what counts is whether the tool ran."""

import pytest
from playwright.sync_api import expect

from support.frameworks import serve_framework
from support.servers import BoothProcess

pytestmark = pytest.mark.slow

ASKING = 'interrupt({"message": f"Refund {order}?", "responseSchema": YES_OR_NO})'
APPROVED = '{"type": "object", "properties": {"approved": {"type": "boolean"}}}'
SERVERS = {
    "pydantic-ai": ("Pydantic AI", {}),
    "langgraph": ("LangGraph", {}),
    "langgraph-object": (
        "LangGraph",
        {ASKING: ASKING + '["approved"]', '{"type": "boolean"}': APPROVED},
    ),
    "langgraph-no-schema": ("LangGraph", {ASKING: 'interrupt(f"Refund {order}?")'}),
    "agno": ("Agno", {}),
}


def decide(chat, order, choice):
    chat.send(f"Refund {order}").wait_for("waiting")
    chat.button(choice).click()
    return chat.wait_for("idle").thread()


@pytest.mark.parametrize("server", SERVERS)
def test_a_tool_runs_only_when_it_is_allowed(visit, booth, server):
    name, changes = SERVERS[server]
    with serve_framework(name, booth.url, changes) as agent:
        chat = visit(agent=agent.url)
        cards = chat.page.locator('[data-role="tool"]')
        assert chat.ask("Hi")["outcome"] == "success"
        expect(chat.answers.locator("strong")).to_have_text("the model")

        assert decide(chat, "A-1", "Deny")["outcome"] == "success"
        assert agent.refunded == []
        expect(cards).to_have_count(1)
        expect(cards.last).to_have_attribute("data-status", "denied")

        assert decide(chat, "B-2", "Allow")["outcome"] == "success"
        assert agent.refunded == ["B-2"]
        expect(cards).to_have_count(2)
        expect(cards.last).to_have_attribute("data-status", "done")
        expect(chat.answers.last).to_have_text("The tool said: Refunded B-2")

        chat.send("Refund C-3").wait_for("waiting")
        chat.send("Never mind")  # writing instead of answering is no consent either
        expect(chat.answers.last).to_have_text("Hello from the model.")
        assert chat.settled()["outcome"] == "success"
        assert agent.refunded == ["B-2"]


def test_edited_arguments_and_a_reason_reach_pydantic_ai_through_the_relay(visit):
    with (
        serve_framework("Pydantic AI", "") as agent,
        BoothProcess("--agent", agent.url) as relay,
    ):
        chat = visit(relay.url)
        chat.send("Refund A-1 and B-2").wait_for("waiting")
        first, second = chat.page.get_by_role("form", name="Approval needed").all()
        first.get_by_role("button", name="Edit arguments").click()
        first.get_by_role("textbox", name="Arguments").fill('{"order": "Z-9"}')
        first.get_by_role("button", name="Allow").click()
        second.get_by_label("Reason").fill("Too late")
        assert agent.refunded == []
        second.get_by_role("button", name="Deny").click()
        assert chat.wait_for("idle").thread()["outcome"] == "success"
        assert agent.refunded == ["Z-9"]
        expect(chat.answers.last).to_contain_text("Too late")
