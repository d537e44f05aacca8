from playwright.sync_api import expect

from support.axe import axe_script, violations
from support.puppet import FINISHED, STARTED, said

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}
RETURNS = {"title": "Returns <b>", "url": "https://shop.example/r", "snippet": "Within 30 days."}


def custom(name, value):
    return {"type": "CUSTOM", "name": name, "value": value}


def test_citations_sources_and_follow_ups_belong_to_their_turn(visit, puppet):
    context = {**PHONE, "permissions": ["clipboard-read", "clipboard-write"]}
    chat = visit(agent=puppet.url, context=context, script=axe_script())
    page, citations = chat.page, chat.page.locator(".citation")
    reply = puppet.reply().send(STARTED, custom("followUps", ["And exchanges?", 3, " "]))
    reply.send(custom("sources", [RETURNS]), *said("Yes [1], [2, 3] but not [0], [4] or `[1]`."))
    chat.send("Can I return it?")
    expect(citations).to_have_text(["1"])
    late = [None, {"title": "Bad link", "url": "javascript:alert(1)"}]
    reply.send(custom("sources", late), custom("sources", "no list"), FINISHED).end()
    expect(citations).to_have_text(["1", "2", "3"])
    expect(chat.answers).to_contain_text("but not [0], [4] or [1].")

    chat.settled()
    chat.reload()
    listed = page.get_by_role("group", name="Sources").get_by_role("button")
    expect(listed).to_have_text(["1Returns <b>", "2Untitled", "3Bad link"])
    citations.first.press("Enter")
    preview = page.get_by_role("dialog", name="Source 1: Returns <b>")
    expect(preview).to_contain_text("shop.exampleWithin 30 days.")
    expect(preview.get_by_role("link")).to_have_attribute("href", RETURNS["url"])
    expect(preview).to_be_in_viewport(ratio=1)
    assert violations(page) == []
    page.keyboard.press("Escape")
    expect(citations.first).to_be_focused()
    listed.last.tap()
    expect(page.get_by_role("dialog")).to_have_text("Bad link")
    expect(page.get_by_role("dialog").get_by_role("link")).to_have_count(0)
    page.keyboard.press("Escape")

    page.locator("[data-action=copy-message]").last.tap()
    expect(page.locator(".copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.endswith("`[1]`.\n\n[1] Returns <b> https://shop.example/r\n[3] Bad link")

    prompts = page.get_by_role("group", name="Follow-up prompts").get_by_role("button")
    expect(prompts).to_have_text(["And exchanges?"])
    puppet.run(*said("Those too [1].", "m2"))
    prompts.tap()
    expect(chat.answers.last).to_contain_text("Those too [1].")
    assert puppet.requests[1]["messages"][-1]["content"] == "And exchanges?"
    expect(prompts).to_have_count(0)
    expect(citations).to_have_count(3)
