"""Streams from real servers, through the page's own fetch, decoder, reducer and view."""

import json

import pytest
from playwright.sync_api import expect

from support.shared import SHARED, assert_as_recorded, beside

# Its request holds a decision as a tool message, and no snapshot can say that it is one.
ALLOWED = SHARED / "recordings" / "agno-approve-2.sse"

pytestmark = pytest.mark.skipif(not ALLOWED.exists(), reason="../shared/recordings is not here")


def play(chat, puppet, recording):
    """Snapshots, slipped in after its first frame, bring the history of the recorded request."""
    request = beside(recording, "request")
    first, end, rest = recording.read_bytes().partition(b"\n\n")
    reply = puppet.reply().write(first + end)
    reply.send({"type": "MESSAGES_SNAPSHOT", "messages": request["messages"]})
    reply.send({"type": "STATE_SNAPSHOT", "snapshot": request.get("state", {})})
    reply.write(rest).end()
    return chat.ask(recording.name)


def test_recordings_give_the_expected_thread_in_the_page(chat, puppet):
    for recording in sorted(set(ALLOWED.parent.glob("*.sse")) - {ALLOWED}):
        print(recording.name)
        assert_as_recorded(play(chat, puppet, recording), recording)
        chat.button("New chat").click()
        expect(chat.transcript.locator("[data-role]")).to_have_count(0)


def test_the_recording_that_follows_a_click_on_allow(chat, puppet):
    play(chat, puppet, ALLOWED.with_name("agno-approve-1.sse"))
    puppet.reply().write(ALLOWED.read_bytes()).end()
    chat.button("Allow").click()
    thread, recorded = chat.wait_for("idle").thread(), beside(ALLOWED, "request")["messages"][2]
    decision = thread["messages"][2]
    assert json.loads(decision["content"]) == json.loads(recorded["content"])
    decision.update(id=recorded["id"], content=recorded["content"])
    assert_as_recorded(thread, ALLOWED)
