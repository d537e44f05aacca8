from pathlib import Path

from agent import agent
from playwright.sync_api import expect


def test_a_tip_raises_each_share(booth_chat):
    chat = booth_chat(agent, app=Path(__file__).with_name("app.py"))
    thread = chat.ask("Split 84 between 3")
    assert thread["outcome"] == "success"
    expect(chat.answers).to_contain_text(["$28.00 each"])

    chat.button("Add a 15% tip").click()
    expect(chat.answers.last).to_contain_text("$32.20 each", timeout=30_000)
