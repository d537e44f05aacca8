from playwright.sync_api import expect

from support.puppet import FINISHED, STARTED, closing, delta, opening


def test_text_appears_piece_by_piece_before_the_run_ends(chat, puppet):
    reply = puppet.reply().send(STARTED, opening(), delta("The refund"))
    chat.send("Where is my refund?")
    expect(chat.answers).to_have_text("The refund")
    reply.send(delta(" is on its way."))
    expect(chat.answers).to_have_text("The refund is on its way.")
    expect(chat.page.locator("html")).to_have_attribute("data-run", "running")
    reply.send(closing(), FINISHED).end()
    assert chat.settled()["outcome"] == "success"
