import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from booth.testing import ChatPage
from support.puppet import FINISHED, STARTED, called, closing, delta, opening
from support.servers import BoothProcess

APP = Path(__file__).parents[2] / "docs/examples/bill/app.py"
# Playwright's defaults for these need a BiDi command that Firefox lacks.
NO_EMULATION = dict.fromkeys(
    ("color_scheme", "contrast", "forced_colors", "reduced_motion"), "null"
)


@pytest.fixture
def firefox(playwright):
    program = os.environ.get("BOOTH_FIREFOX") or shutil.which("firefox-esr")
    if not program:
        pytest.skip("needs Firefox: set BOOTH_FIREFOX")
    # A stock build speaks WebDriver BiDi; Playwright's own patched one needs no channel.
    channel = None if program == playwright.firefox.executable_path else "moz-firefox"
    with playwright.firefox.launch(channel=channel, executable_path=program) as browser:
        yield browser


def test_firefox_streams_runs_a_python_tool_and_keeps_the_thread(firefox, puppet):
    page = firefox.new_page(**NO_EMULATION)
    page.set_default_timeout(90_000)
    crashes = []
    page.on("pageerror", lambda error: crashes.append(error.message))
    with BoothProcess("--agent", puppet.url, "--app", APP) as server:
        chat = ChatPage(page).open(server.url)
        assert "Firefox" in page.evaluate("navigator.userAgent")
        puppet.run(*called("split_bill", {"total": 84, "people": 3}))
        reply = puppet.reply().send(STARTED, opening(), delta("You **each"))
        chat.send("Split it")
        expect(chat.answers.locator("strong")).to_have_text("each")
        reply.send(delta("** pay 二十八."), closing(), FINISHED).end()
        thread = chat.settled()
        assert thread["outcome"] == "success"
        assert puppet.requests[1]["messages"][-1]["content"] == "$28.00 each"
        chat.reload()
        expect(chat.answers).to_have_text("You each pay 二十八.")
        expect(chat.button("Add a 15% tip")).to_be_visible()
    assert crashes == []
