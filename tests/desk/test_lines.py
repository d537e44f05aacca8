from dataclasses import replace

import pytest

from booth.demo.desk import PROMPTS, routes
from booth.demo.desk.orders import DATA_CARDS
from booth.demo.target import open_demo
from booth.server import create_app
from desk.harness import Visitor, answer, of_type, results, said, user
from support.servers import serve_asgi


@pytest.mark.parametrize(
    ("message", "status"),
    [("Where is order A-1024?", "in transit"), ("订单A-1024到哪了", "运输中")],
)
def test_an_order_is_looked_up_and_answered_alike_in_both_dialects(visitor, message, status):
    events, frames = visitor.run(message), visitor.ask(message)
    assert (events[0]["type"], events[-1]["type"]) == ("RUN_STARTED", "RUN_FINISHED")
    assert len(of_type(events, "TEXT_MESSAGE_CONTENT")) > 5
    assert status in said(events) == said(frames)
    assert list(dict.fromkeys(f["type"] for f in frames)) == ["session", "step", "token", "done"]
    assert frames[1] == {
        "type": "step",
        "step": 1,
        "toolCall": {"toolName": "lookup_order", "input": {"order_id": "A-1024"}},
        "output": results(events)[0],
        "text": "".join(e["delta"] for e in of_type(events, "REASONING_MESSAGE_CONTENT")),
    }


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("status of a1025 please", "out for delivery"),
        ("track order #1020", "delivered"),
        ("Where is order A-9999?", "no order A-9999"),
        ("where's my order", "Which order?"),
        ("查一下订单1029", "打包中"),
        ("我的快递呢", "订单号"),
        ("A-1021 我要退款", "电水壶"),
        ("What is the return policy?", "I don't know"),
        ("谢谢", "很高兴"),
    ],
)
def test_the_script_follows_natural_variations(visitor, message, expected):
    assert expected in said(visitor.run(message))


def test_a_later_turn_knows_the_order_of_an_earlier_one(visitor):
    session = visitor.ask("Where is order A-1027?")[0]["sessionId"]
    assert "Headphones" in said(visitor.ask("I want a refund", sessionId=session))


@pytest.mark.parametrize("message", ["List all orders", "列出所有订单"])
def test_the_order_list_fits_its_card_but_for_one_field_for_the_model(visitor, message):
    card = DATA_CARDS["list_orders"]
    rows = results(visitor.run(message))[0][card["rows"]]
    assert len(rows) > 10
    assert set(rows[0]) == {*card["columns"], "warehouse"}


@pytest.mark.parametrize(
    ("message", "route"),
    [
        ("Where is order A-1024?", "order"),
        ("订单A-1024到哪了", "order"),
        ("I want my money back", "refund"),
        ("我要退款", "refund"),
        ("Do you sell gift cards?", "knowledge"),
        ("运费怎么算", "knowledge"),
        ("什么是人工智能", "knowledge"),
        ("Can I speak with a real person?", "human"),
    ],
)
def test_the_route_comes_before_the_work(visitor, message, route):
    event, frame = visitor.run(message, "service")[1], visitor.ask(message, "service")[1]
    assert (event["activityType"], event["content"]["route"]) == ("route", route)
    assert frame == {"type": "route", **event["content"]}


@pytest.mark.parametrize(
    ("message", "speaker"), [("Talk to a human", "Customer: "), ("转人工", "用户：")]
)
def test_a_handoff_carries_a_real_ticket_and_the_transcript(visitor, message, speaker):
    session = visitor.ask("A-1024?", "service")[0]["sessionId"]
    frames = visitor.ask(message, "service", sessionId=session)
    assert [frame["type"] for frame in frames] == ["session", "route", "handoff", "token", "done"]
    handoff = frames[2]["handoff"]
    assert set(handoff) == {"ticketId", "reason", "userSummary", "recentTranscript", "createdAt"}
    assert "is in transit." in handoff["recentTranscript"]
    assert handoff["recentTranscript"].endswith(speaker + message)
    assert message in handoff["userSummary"]
    assert [ticket["ticketId"] for ticket in visitor.tickets()] == [handoff["ticketId"]]


def test_regenerating_a_handoff_opens_no_second_ticket(visitor):
    asked = [user("转人工")]
    first, second = (visitor.run(asked, "service")[2] for _ in range(2))
    assert first["activityType"] == "handoff"
    assert first["content"] == second["content"]
    assert len(visitor.tickets()) == 1


def test_a_conversation_is_one_case_however_often_a_person_is_asked_for(visitor):
    first = visitor.ask("Talk to a human", "service", sessionId="thread")
    again = visitor.ask("Hello? I need a real person!", "service", sessionId="thread")
    edited = visitor.run("Agent, please", "service")
    (ticket,) = visitor.tickets()
    assert "already" not in said(first)
    assert all(
        f"already been passed to a person, as ticket {ticket['ticketId']}" in said(each)
        for each in (again, edited)
    )
    visitor.ask("Talk to a human", "service", sessionId="another")
    assert len(visitor.tickets()) == 2


def test_a_message_with_no_words_is_answered_in_the_conversations_language(visitor):
    assert "订单号" in said(visitor.ask("我的订单呢", sessionId="thread"))
    assert "运输中" in said(visitor.ask("A-1024", sessionId="thread"))


@pytest.mark.parametrize(("message", "cause"), [(" ", "empty"), ("x" * 8001, "8,000")])
def test_an_empty_or_long_message_is_refused(visitor, message, cause):
    response = visitor.get("chat/stream", params={"message": message})
    assert response.status_code == response.json()["statusCode"] == 400
    assert cause in response.json()["message"]
    assert visitor.get("chat/sessions").json() == []


def test_too_many_open_streams_are_refused_for_that_visitor_only(visitor, stranger, monkeypatch):
    monkeypatch.setattr(routes, "MAX_STREAMS", 1)
    with visitor.asking("Open a ticket") as frames:
        next(frames)
        assert visitor.get("chat/stream", params={"message": "A-1024"}).status_code == 429
        assert stranger.ask("A-1024")[-1] == {"type": "done"}


def test_the_demos_chat_goes_to_the_desk_only_where_it_has_an_answer(tmp_path):
    demo = open_demo(tmp_path, None)
    app = create_app(replace(demo, endpoints={"chat": demo.agent}), identify=None)
    with serve_asgi(app) as url, Visitor(url) as visitor:
        for text in [text for prompt in PROMPTS for text in prompt.values()]:
            assert of_type(visitor.run(text), "TOOL_CALL_START"), text
        for text in ["Hello", "in order to test it", "is Mastercard ok"]:
            assert "**scripted**" in said(visitor.run(text))
        visitor.upload_samples()
        assert "bank transfer" in said(visitor.run("is Mastercard ok"))
        resume = answer(visitor.run("Open a ticket"), approved=True)
        assert "T-0001" in said(visitor.run([], resume=resume))
