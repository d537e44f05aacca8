from itertools import pairwise

from playwright.sync_api import expect

from support.puppet import FINISHED, STARTED, closing, delta, opening

MESSAGES = [
    {"id": f"m{n}", "role": "assistant" if n % 2 else "user", "content": f"Message {n}."}
    for n in range(5000)
]
# Scrolls a screen at a time, and gives the number of the top message after each step.
SCROLL = """async (log, [way, steps]) => {
    const frame = () => new Promise(requestAnimationFrame), tops = [];
    const edge = log.getBoundingClientRect().top;
    while (steps--) {
        log.scrollTop += way * 600;
        await frame(), await frame(), await frame();
        const rows = [...log.querySelectorAll("[data-role]")];
        const top = rows.find((row) => row.getBoundingClientRect().bottom > edge);
        tops.push(+top.textContent.match(/\\d+/));
    }
    return tops;
}"""


def test_5000_messages_open_scroll_and_stream_with_few_in_the_page(visit, puppet):
    chat = visit(agent=puppet.url)
    message, rows = chat.transcript.get_by_text, chat.transcript.locator("[data-role]")
    puppet.run({"type": "MESSAGES_SNAPSHOT", "messages": MESSAGES})
    chat.ask("Load")
    expect(message("Message 4999.")).to_be_in_viewport()

    for way in (-1, 1):  # past several edges of the window: no jump, and no standstill
        tops = chat.transcript.evaluate(SCROLL, [way, 30 if way < 0 else 25])
        assert all(0 < (after - before) * way < 12 for before, after in pairwise(tops)), tops
        assert rows.count() <= 151

    chat.transcript.press("Home")
    expect(message("Message 0.")).to_be_in_viewport()
    chat.button("Jump to the end").click()
    expect(message("Message 4999.")).to_be_in_viewport()

    chat.transcript.press("Home")
    reply = puppet.reply().send(STARTED, opening(), delta("Still"))
    chat.send("More")
    expect(message("Still")).to_be_in_viewport()
    reply.send(delta(" light."), closing(), FINISHED).end()
    assert len(chat.settled()["messages"]) == 5002
    expect(message("Still light.")).to_be_in_viewport()
    assert rows.count() <= 151

    expect(chat.page.get_by_role("img", name="In progress")).to_have_count(0)
    expect(chat.reload().transcript.get_by_text("Message 4999.")).to_be_in_viewport()
