"""Whose conversation it is, and with which agent."""

import pytest
from playwright.sync_api import expect

from booth.server import create_app
from booth.testing.servers import serve_asgi
from support.keeping import (
    holds,
    set_settings,
    settings,
    switch,
    titles,
    until,
    wait_until_saved,
)
from support.puppet import called, said

APPROVAL = {"id": "ask", "reason": "tool_call", "toolCallId": "c"}


@pytest.fixture
def shop(puppet):
    app = create_app(puppet.url, identify=lambda request: request.cookies.get("user"))
    with serve_asgi(app) as url:
        yield url


def cookie(url, user):
    return {"name": "user", "value": user, "url": url}


def start(chat, puppet, question):
    puppet.run(*said(f"About {question}", f"answer-{len(puppet.requests)}"))
    chat.ask(question)
    return wait_until_saved(chat)


def test_two_users_of_one_browser_see_nothing_of_each_other(visit, puppet, shop):
    ann = {"name": "user", "value": "ann", "domain": "127.0.0.1", "path": "/"}
    chat = visit(shop, context={"storage_state": {"cookies": [ann]}})
    address = start(chat, puppet, "Salary").page.url
    chat.composer.fill("Private")
    until(lambda: holds(chat, "Private", "drafts"))

    chat.page.context.add_cookies([cookie(shop, "bob")])
    with chat.page.expect_event("load"):  # Ann's tab reloads, since another starts as Bob
        other = visit(address, beside=chat)
    start(other, puppet, "Lunch")
    for tab in (chat, other):
        expect(titles(tab)).to_have_text(["Lunch"])
        expect(tab.composer).to_have_value("")
        expect(tab.transcript).not_to_contain_text("Salary")
    other.page.close()

    chat.page.context.add_cookies([cookie(shop, "ann")])
    with chat.page.expect_event("load"):
        chat.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(titles(chat)).to_have_text(["Salary"])
    expect(switch(chat, "Salary").composer).to_have_value("Private")


def test_another_agent_at_the_same_url_gets_nothing_of_the_first(visit, puppet):
    first, second = ([{"url": puppet.url, "id": name}] for name in ("first", "second"))
    chat = visit(script=settings(agents=first))
    puppet.run(*called("pay", {}), outcome={"type": "interrupt", "interrupts": [APPROVAL]})
    chat.ask("Pay")
    set_settings(wait_until_saved(chat), agents=second).reload()
    expect(titles(start(chat, puppet, "Other"))).to_have_text(["Other"])
    assert [each["content"] for each in puppet.requests[1]["messages"]] == ["Other"]
    expect(titles(set_settings(chat, agents=first).reload())).to_have_text(["Pay"])
    expect(switch(chat, "Pay").button("Allow")).to_be_visible()
