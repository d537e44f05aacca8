import runpy
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pytest
from playwright.sync_api import expect
from starlette.staticfiles import StaticFiles

from booth.server.faults import DELTAS_BEFORE_FAULT
from booth.testing import ChatPage
from support.puppet import FINISHED, STARTED, called, closing, delta, opening, returned, said
from support.servers import BoothProcess, serve_asgi

SERVE_PY = Path(__file__).parents[2] / "serve.py"
TOUR = "Show me some Markdown"


def test_text_appears_piece_by_piece_before_the_run_ends(chat, puppet):
    reply = puppet.reply().send(STARTED, opening(), delta("The refund"))
    chat.send("Where is my refund?")
    expect(chat.answers).to_have_text("The refund")
    reply.send(delta(" is on its way."))
    expect(chat.answers).to_have_text("The refund is on its way.")
    expect(chat.page.locator("html")).to_have_attribute("data-run", "running")
    reply.send(closing(), FINISHED).end()
    assert chat.settled()["outcome"] == "success"


def test_the_status_line_says_what_is_going_on_and_for_how_long(visit, puppet):
    chat = visit(agent=puppet.url)
    status, clock = chat.page.locator("#status"), chat.page.clock
    clock.set_fixed_time(1_800_000_000)
    chat.send("Hello")
    expect(status).to_have_text("Connecting…0 s")
    reply = puppet.reply().send(STARTED)
    expect(status).to_have_text("Thinking…0 s")
    start, *rest = called("look_up", {})
    reply.send(start)
    expect(status).to_contain_text("Preparing look_up")
    reply.send(*rest)
    expect(status).to_contain_text("Running look_up")
    clock.set_fixed_time(1_800_000_019)
    expect(status).to_have_text("Running look_up19 s")
    clock.set_fixed_time(1_800_000_021)
    expect(status).to_have_text("Running look_up. The agent has been silent for21 s")
    reply.send(returned("found"), opening(), delta("Here"))
    expect(status).to_have_text("Writing…21 s")
    chat.button("Stop").click()
    assert chat.settled()["outcome"] == "cancelled"
    expect(status).to_be_empty()
    expect(chat.answers).to_have_text("Here")
    expect(chat.alerts).to_have_count(0)


def listen_to_console(chat):
    lines = []
    chat.page.on("console", lambda message: lines.append(message.text))
    return lines


def test_the_debug_console_lists_each_event_and_an_invented_one_once(visit, puppet):
    chat = visit(agent=puppet.url, debug=1)
    lines, invented = listen_to_console(chat), {"type": "INVENTED", "delta": "x"}
    puppet.run(opening(), invented, delta("Hi"), invented, closing())
    thread = chat.ask("Hello")
    assert (thread["outcome"], thread["messages"][-1]["content"]) == ("success", "Hi")
    assert [line.split()[1] for line in lines if '{"type"' in line] == [
        "RUN_STARTED",
        "TEXT_MESSAGE_START",
        "TEXT_MESSAGE_CONTENT",
        "TEXT_MESSAGE_END",
        "RUN_FINISHED",
    ]
    assert sum("INVENTED" in line for line in lines) == 1


def test_a_built_site_is_silent_and_holds_its_policy_on_a_plain_host(browser, puppet, tmp_path):
    subprocess.run([sys.executable, "-m", "booth", "build", tmp_path / "site"], check=True)
    files = StaticFiles(directory=tmp_path, html=True)
    with serve_asgi(files) as url, browser.new_context() as context:
        chat = ChatPage(context.new_page())
        lines = listen_to_console(chat)
        chat.open(f"{url}/site/?agent={puppet.url}")
        puppet.run({"type": "INVENTED"}, *said("$x^2$\n\n```python\nimport this\n```"))
        assert chat.ask("Hello")["outcome"] == "success"
        expect(chat.answers.locator("math, .k")).to_have_count(2)
        assert lines == ["[pyscript/main] PyScript Ready"]  # PyScript's own, at the debug level
        violated = chat.page.evaluate("""() => new Promise((told) => {
            addEventListener("securitypolicyviolation", (event) => told(event.effectiveDirective));
            document.body.appendChild(document.createElement("script")).text = "ran = 1";
            if (window.ran) told("nothing");
        })""")
        assert violated == "script-src-elem"


@pytest.mark.parametrize(
    ("fault", "outcome", "alert"),
    [
        ("error", "error", "The agent failed.This fault was asked for with INJECT."),
        ("malformed", "rejected", "TEXT_MESSAGE_CONTENT"),
        ("truncate", "truncated", "The answer is incomplete"),
        ("http500", "error", "HTTP 500: The agent's server failed."),
    ],
)
def test_an_injected_fault_ends_in_an_error_and_not_a_spinner(visit, fault, outcome, alert):
    with BoothProcess(env={"INJECT": fault}) as server:
        chat = visit(server.url)
        assert chat.ask(TOUR)["outcome"] == outcome
        expect(chat.alerts).to_contain_text(alert)
        expect(chat.button("Retry")).to_be_visible()
        expect(chat.page.locator("#status")).to_be_empty()
        expect(chat.answers).to_have_count(0 if fault == "http500" else 1)


@pytest.mark.parametrize("fault", ["unknown", "split"])
def test_an_injected_oddity_changes_nothing(visit, fault):
    with BoothProcess(env={"INJECT": fault}) as server:
        chat = visit(server.url)
        assert chat.ask("帮我订个餐位")["outcome"] == "interrupt"
        expect(chat.answers).to_have_text("我需要先了解几项信息。")
        expect(chat.alerts).to_have_count(0)


def nth_delta(n):
    seen = count(1)
    return lambda message: "TEXT_MESSAGE_CONTENT" in message.text and next(seen) == n


def test_a_stall_is_told_and_a_killed_server_leaves_the_text_an_error_and_retry(visit):
    as_serve_py = sys.executable, "-c", runpy.run_path(str(SERVE_PY))["SERVE"]
    with BoothProcess(env={"INJECT": "stall"}, command=as_serve_py) as server:
        chat = visit(server.url)  # which lists events with no ?debug=1
        with chat.page.expect_console_message(nth_delta(DELTAS_BEFORE_FAULT)):
            chat.send(TOUR)
        expect(chat.answers).to_contain_text("A short")
        chat.page.clock.set_fixed_time(time.time() + 25)
        expect(chat.page.locator("#status")).to_contain_text("silent")
        server.kill()
        expect(chat.alerts).to_contain_text("the connection was lost")
        expect(chat.button("Retry")).to_be_visible()
        expect(chat.answers).to_contain_text("A short")
        assert chat.settled()["outcome"] == "truncated"
