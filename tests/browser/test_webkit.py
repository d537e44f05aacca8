"""Safari's engine."""

import json

import pytest

from support.puppet import FINISHED, STARTED, called, closing, delta, opening, returned, said
from support.servers import BoothProcess
from support.webdriver import ENTER, IDLE, text_of
from support.webkit import launch_webkit

pytestmark = pytest.mark.slow

HIGHLIGHTED = "[...document.querySelectorAll('pre span')].some((s) => s.textContent === 'import')"
SCHEMA = {"type": "object", "properties": {"approved": {"type": "boolean"}}}
QUESTION = {"id": "i1", "reason": "tool_call", "toolCallId": "c", "responseSchema": SCHEMA}


def test_webkit_starts_streams_approves_and_restores(puppet, built_site):
    with (
        BoothProcess("--agent", puppet.url) as server,
        launch_webkit() as webkit,
    ):
        webkit.open(server.url)
        webkit.started()
        reply = puppet.reply().send(STARTED, opening(), delta("Your **order"))
        webkit.type("#message", f"Refund order 7{ENTER}")
        assert webkit.until(text_of("[data-role=assistant] strong")) == "order"
        asking = {**FINISHED, "outcome": {"type": "interrupt", "interrupts": [QUESTION]}}
        reply.send(delta("** 订单:\n```python\nimport this\n```"), closing())
        reply.send(*called("refund", {"order": 7}), asking).end()
        webkit.until(HIGHLIGHTED)

        puppet.run(returned("refunded"), *said("It is refunded.", "m2"))
        webkit.press("Allow")
        transcript = f"{IDLE} && {text_of('#transcript')}"
        webkit.until(f"{transcript}.includes('It is refunded.')")
        (answer,) = puppet.requests[1]["resume"]
        assert (answer["interruptId"], answer["payload"]["approved"]) == ("i1", True)

        before = json.loads(webkit.until("window.booth.thread()"))
        webkit.reload()
        webkit.started()
        webkit.until(f"{transcript}.includes('It is refunded.')")
        assert json.loads(webkit.until("window.booth.thread()")) == before
        assert before["outcome"] == "success"
