"""Whose conversation it is, and with which agent."""

import json

import pytest
from playwright.sync_api import expect

from booth.server import create_app
from booth.testing.servers import serve_asgi
from support.keeping import (
    FORMAT_1,
    holds,
    set_settings,
    settings,
    store,
    stored,
    switch,
    titles,
    until,
    wait_for_words,
    wait_until_saved,
    words,
)
from support.puppet import called, said, serve_puppet

APPROVAL = {"id": "ask", "reason": "tool_call", "toolCallId": "c"}


@pytest.fixture
def shop(puppet):
    app = create_app(puppet.url, identify=lambda request: request.cookies.get("user"))
    with serve_asgi(app) as url:
        yield url


def cookie(url, user):
    return {"name": "user", "value": user, "url": url}


def start(chat, puppet, question):
    puppet.run(*said(f"About {question}", f"about-{question}"))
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


def test_what_was_stored_before_sign_in_is_listed_only_on_request(visit, puppet):
    agents = [{"url": puppet.url, "id": "one"}]
    chat = start(visit(script=settings(agents=agents)), puppet, "Anonymous")
    store(chat, puppet.url, **json.loads((FORMAT_1 / "stored.json").read_text("utf-8")))
    set_settings(chat, agents=agents, owner="ann").reload()
    chat.button("From before sign-in (2)").click()
    assert (titles(chat).count(), words(chat)) == (0, [])
    chat.button("Add to my list").click()
    expect(titles(chat)).to_have_count(2)
    until(lambda: len(stored(chat)["threads"]) == 2)
    assert words(switch(chat.reload(), "订单 42"))[-1] == "Done: 已退款。"
    expect(chat.composer).to_have_value("Thanks, and")
    assert words(switch(chat, "Anonymous")) == ["Anonymous", "About Anonymous"]
    set_settings(chat, agents=agents).reload()
    expect(titles(start(chat, puppet, "Signed out"))).to_have_text(["Signed out"])


def test_the_sites_agents_share_a_list_and_each_conversation_keeps_its_agent(visit, puppet):
    def asked(agent):
        return [[each["content"] for each in request["messages"]] for request in agent.requests]

    with serve_puppet() as other:
        script = settings(
            agents=[
                {"url": puppet.url, "name": "Small", "switchable": True},
                {"url": other.url, "name": "Large", "switchable": True},
                {"url": f"{other.url}/helper", "name": "Helper"},
            ]
        )
        chat = start(visit(script=script), puppet, "One")
        picker = chat.page.get_by_role("combobox", name="Agent")
        picker.select_option(label="Large")
        start(chat, other, "Two")
        picker.select_option(label="Helper")
        wait_for_words(chat)
        expect(titles(start(chat, other, "Help"))).to_have_text(["HelpHelper", "OneLarge"])

        again = switch(visit(script=script, beside=chat), "One")
        start(again, other, "Three")
        assert asked(puppet) == [["One"]]
        assert [each[::2] for each in asked(other)] == [
            ["One", "Two"],
            ["Help"],
            ["One", "Two", "Three"],
        ]
        linked = visit(script=script, beside=chat, agent=f"{puppet.url}/linked")
        expect(titles(start(linked, puppet, "Apart"))).to_have_text(["Apart"])
        expect(titles(chat.reload())).to_have_text(["OneLarge", "HelpHelper"])
