"""Streams from real servers, through the page's own fetch, decoder, reducer and view."""

import pytest
from playwright.sync_api import expect

from support.shared import SHARED, assert_as_recorded, beside


def history_of(recording):
    """Events that leave the thread as it stood when the recorded request went out."""
    request = beside(recording, "request")
    return (
        {"type": "MESSAGES_SNAPSHOT", "messages": request["messages"]},
        {"type": "STATE_SNAPSHOT", "snapshot": request.get("state", {})},
    )


@pytest.mark.parametrize("server", ["pydantic-ai", "langgraph", "agno", "old"])
def test_recordings_give_the_expected_thread_in_the_page(visit, puppet, server):
    if not (recordings := sorted(SHARED.glob(f"recordings/{server}-*.sse"))):
        pytest.skip("../shared/recordings is not here")
    chat = visit(agent=puppet.url)
    for recording in recordings:
        print(recording.name)
        first, _, rest = recording.read_bytes().partition(b"\n\n")
        puppet.reply().write(first + b"\n\n").send(*history_of(recording)).write(rest).end()
        assert_as_recorded(chat.ask("The snapshot replaces this."), recording)
        chat.button("New chat").click()
        expect(chat.transcript.locator("[data-role]")).to_have_count(0)
