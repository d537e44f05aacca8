import json
from pathlib import Path

import pytest

from support.firefox import launch_firefox
from support.puppet import FINISHED, STARTED, called, closing, delta, opening
from support.servers import BoothProcess
from support.webdriver import ENTER, IDLE, text_of

pytestmark = pytest.mark.slow

APP = Path(__file__).parents[2] / "docs/examples/bill/app.py"


def test_firefox_streams_runs_a_python_tool_and_keeps_the_thread(puppet, tmp_path):
    with (
        BoothProcess("--agent", puppet.url, "--app", APP) as server,
        launch_firefox(tmp_path) as firefox,
    ):
        firefox.open(server.url)
        firefox.started()
        start, arguments, end = called("split_bill", {})
        call = puppet.reply().send(STARTED, start, {**arguments, "delta": '{"total": 84, '})
        reply = puppet.reply().send(STARTED, opening(), delta("You **each"))
        firefox.type("#message", f"Split it{ENTER}")
        assert firefox.until(text_of(".card p")) == "Total: 84"
        call.send({**arguments, "delta": '"people": 3}'}, end, FINISHED).end()
        assert firefox.until(text_of("[data-role=assistant] strong")) == "each"
        reply.send(delta("** pay 二十八."), closing(), FINISHED).end()
        thread = json.loads(firefox.until(f"{IDLE} && window.booth.thread()"))
        assert thread["outcome"] == "success"
        assert puppet.requests[1]["messages"][-1]["content"] == "$28.00 each"

        firefox.reload()
        answer = firefox.until(f"{IDLE} && {text_of('[data-role=assistant]')}")
        assert answer == "You each pay 二十八."
        assert firefox.until(text_of(".card button")) == "Add a 15% tip"
