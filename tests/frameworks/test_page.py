"""The page itself, relayed to the frameworks whose cards need more than the call."""

import os
from contextlib import contextmanager

from playwright.sync_api import expect

from booth.testing import ChatPage
from frameworks.agents.script import HELD_ORDER
from support.servers import BoothProcess

expect.set_options(timeout=120_000)  # the framework may still be starting


@contextmanager
def page_for(server, browser, **options):
    with BoothProcess("--agent", server.url) as relay, browser.new_context(**options) as context:
        context.set_default_timeout(120_000)
        yield ChatPage(context.new_page()).open(relay.url)


def test_agent_framework_runs_the_arguments_on_the_card(server_at, browser):
    server = server_at("agent_framework/approval")
    with page_for(server, browser) as chat:
        chat.send("Refund P-1").wait_for("waiting")
        expect(chat.page.locator(".question input")).to_have_count(0)
        expect(chat.page.locator('[data-role="tool"]')).to_have_count(1)
        chat.button("Allow").click()
        expect(chat.answers.last).to_contain_text("Refunded P-1")
    assert '{"ran": {"order": "P-1", "notify": true}}' in server.log.read_text()


def test_langgraph_runs_the_call_of_the_version_on_screen(server_at, browser):
    with page_for(server_at("langgraph/schema"), browser) as chat:
        chat.send("Refund P-1").wait_for("waiting")
        chat.page.locator('[data-role="user"]').hover()
        chat.page.get_by_role("button", name="Edit", exact=True).click()
        chat.page.get_by_role("textbox", name="Edit message").fill("Refund P-999")
        chat.button("Save").click()
        expect(chat.page.locator(".question")).to_contain_text("Refund P-999?")
        chat.button("Previous version").click()
        expect(chat.page.locator(".question")).to_contain_text("Refund P-1?")
        chat.button("Allow").click()
        expect(chat.answers.last).to_contain_text("Refunded P-1")


def test_crewai_shows_the_output_under_review_and_decline_runs_nothing(server_at, browser):
    server = server_at("crewai/feedback")
    with page_for(server, browser) as chat:
        chat.send("Refund P-2").wait_for("waiting")
        expect(chat.page.locator(".question")).to_contain_text('"order": "P-2"')
        chat.button("Decline").click()
        chat.wait_for("idle").send("Never mind")
        expect(chat.answers.last).to_contain_text("Hello.")
        expect(chat.page.locator(".question")).to_contain_text('"order": "P-2"')
    assert '{"ran": {"order": "P-2"' not in server.log.read_text()


def test_two_questions_on_a_phone_through_a_double_press_a_second_tab_and_stop(server_at, browser):
    server = server_at("langgraph/batched")
    os.mkfifo(pipe := server.log.with_name("pipe"))
    with page_for(server, browser, viewport={"width": 375, "height": 700}) as chat:
        chat.send(f"Refund {HELD_ORDER} and P-3").wait_for("waiting")
        chat.button("Allow").first.dblclick()
        expect(chat.button("Allow")).to_have_count(1)
        other = ChatPage(chat.page.context.new_page()).open(chat.page.url)
        other.wait_for("waiting").reload().button("Deny").click()
        with pipe.open("wb"):  # opens once the tool has begun, and holds it until closed
            chat.button("Stop").click()
            for tab in (chat, other):
                expect(tab.page.locator(".tool .status")).to_have_text(["May have run", "Denied"])
        expect(chat.send("Never mind").answers.last).to_contain_text("Hello.")
    pipe.unlink()
    assert '{"ran": {"order": "P-3"' not in server.log.read_text()
