"""The built-in desk, in both dialects and both languages."""

import re

import pytest
from playwright.sync_api import expect

from booth.view.words import Words
from support.keeping import new_chat, titles, wait_until_saved, words
from support.servers import BoothProcess

pytestmark = [
    pytest.mark.parametrize("dialect", ["agui", "simple"]),
    pytest.mark.parametrize("lang", ["en", "zh"]),
]
TICKETS = {"en": "Show my tickets", "zh": "我的工单"}
NO_TICKETS = {"en": "You have no tickets.", "zh": "您还没有工单。"}
# Notes the order in which things first appear. A busy machine may draw both in one frame, which
# counts as the order given.
WATCH = """(selectors) => {
  window.appeared = [];
  new MutationObserver(() => {
    appeared.push(...selectors.filter((s) => !appeared.includes(s) && document.querySelector(s)));
  }).observe(document.body, { subtree: true, childList: true });
}"""


@pytest.fixture(scope="module")
def impatient():
    with BoothProcess(env={"BOOTH_APPROVAL_SECONDS": "1"}) as server:
        yield server


def tickets(chat, lang):
    chat.ask(TICKETS[lang])
    return words(chat)[-1]


@pytest.mark.slow
def test_an_order_a_ticket_and_a_restored_session(visit, dialect, lang):
    chat, t = visit(dialect=dialect, lang=lang), Words(lang)
    chat.page.evaluate(WATCH, [".work", '[data-role="assistant"]'])
    chat.ask(t("Where is order A-1024?"))
    assert chat.page.evaluate("appeared") == [".work", '[data-role="assistant"]']
    expect(chat.answers.last).to_contain_text("A-1024")
    chat.ask(t("List all orders"))
    expect(chat.transcript.get_by_role("table")).to_contain_text("A-1024")

    chat.send(t("Open a ticket for me")).wait_for("waiting").button(t("Deny")).click()
    chat.wait_for("idle").send(t("Open a ticket for me")).wait_for("waiting")
    witness = new_chat(visit(dialect=dialect, lang=lang, beside=chat))
    assert tickets(witness, lang) == NO_TICKETS[lang]
    chat.button(t("Allow")).click()
    [number] = re.findall(r"\*\*(.+)\*\*", words(chat.wait_for("idle"))[-1])
    assert number in tickets(witness, lang)
    witness.page.close()

    before = chat.thread()
    assert wait_until_saved(chat).reload().thread() == before
    expect(titles(chat)).to_have_count(2)
    assert chat.thread() == before  # the server's record has added nothing

    cookies = {"cookies": chat.page.context.cookies(), "origins": []}
    emptied = visit(dialect=dialect, lang=lang, context={"storage_state": cookies})
    titles(emptied).filter(has_text="A-1024").click()
    expect(emptied.answers).to_have_text(chat.answers.all_text_contents())
    emptied.ask({"en": "Where is my order?", "zh": "我的订单呢"}[lang])
    assert "A-1024" in words(emptied)[-1].split("**")[0] and "**" in words(emptied)[-1]


def test_an_approval_with_no_decision_expires_and_a_person_can_be_had(
    visit, impatient, dialect, lang
):
    chat, t = visit(f"{impatient.url}/", dialect=dialect, lang=lang), Words(lang)
    chat.send(t("Open a ticket for me"))
    expect(chat.transcript).to_contain_text(t("Expired"))
    expect(chat.button(t("Allow"))).to_have_count(0)
    assert tickets(chat.wait_for("idle", "waiting"), lang) == NO_TICKETS[lang]

    chat.page.get_by_role("link", name=t("Customer service")).click()
    expect(chat.answers).to_have_count(0)
    chat.page.evaluate(WATCH, ['[data-route="human"]', ".ticket"])
    chat.ask(t("Talk to a human"))
    assert chat.page.evaluate("appeared") == ['[data-route="human"]', ".ticket"]
    badge, ticket = chat.transcript.locator("[data-route]"), chat.transcript.locator(".ticket")
    expect(badge).to_have_text(t("Human"))
    colour = badge.evaluate("(badge) => getComputedStyle(badge).color")
    red, green, blue = map(float, re.findall(r"[\d.]+", colour)[:3])
    assert red > green > blue  # amber
    for label in ("Reason", "Summary", "Recent conversation", "Talk to a human"):
        expect(ticket).to_contain_text(t(label))
    card = ticket.text_content()
    expect(wait_until_saved(chat).reload().transcript.locator(".ticket")).to_have_text(card)
