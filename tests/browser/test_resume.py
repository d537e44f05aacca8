"""Runs through `booth serve --agent`, with a proxy on each side of the gateway."""

import json
import random
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from booth.chat.replay import replay
from support.keeping import (
    CLOCK,
    holds,
    new_chat,
    stored,
    switch,
    titles,
    until,
    wait_for_words,
    wait_until_saved,
    words,
)
from support.proxy import serve_proxy
from support.puppet import (
    FINISHED,
    STARTED,
    called,
    closing,
    delta,
    opening,
    returned,
    said,
    serve_puppet,
    sse,
)
from support.servers import BoothProcess

STREAM = sse(
    STARTED,
    {"type": "STATE_SNAPSHOT", "snapshot": {"seen": []}},
    *said("先查一下 🙂", "first"),
    *called("lookup", {"order": "订单 A-1024"}),
    returned('{"status": "已发货"}'),
    opening(),
    *(
        event
        for n in range(12)
        for event in (
            delta(f"第{n}段 🚚 "),
            {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/seen/-", "value": n}]},
        )
    ),
    closing(),
    FINISHED,
)
FAULTS = ("cut", "reload", "close", "offline", "cut")


@pytest.fixture(scope="module")
def servers():
    with (
        serve_puppet() as agent,
        serve_proxy(agent.url) as back,
        BoothProcess("--agent", back.url) as gateway,
        serve_proxy(f"{gateway.url}/") as front,
    ):
        yield SimpleNamespace(agent=agent, back=back, front=front)


@pytest.fixture
def relay(servers):
    servers.agent.requests.clear()
    servers.front.is_down, servers.front.cuts = False, []
    yield servers
    servers.back.drop_all()


def begin(chat, relay, text="Go"):
    reply = relay.agent.reply().send(STARTED, opening(), delta("Half"))
    wait_for_words(chat.send(text), text, "Half")
    return reply


def finish(reply):
    reply.send(delta(" and half"), closing(), FINISHED).end()


def go_offline(chat, relay):
    chat.page.context.set_offline(True)
    relay.front.drop_all()
    chat.wait_for("reconnecting")


@pytest.mark.parametrize("first", range(0, 50, 10))
@pytest.mark.slow
def test_fifty_seeded_faults_each_end_with_the_uninterrupted_thread(visit, relay, first):
    agent, front = relay.agent, relay.front
    whole = json.loads(replay(STREAM))
    chat = visit(front.url)
    agent.reply().write(STREAM).end()
    uninterrupted = chat.ask("Go")
    assert uninterrupted == whole | {"messages": [uninterrupted["messages"][0], *whole["messages"]]}

    for seed in range(first, first + 10):
        chance, fault = random.Random(seed), FAULTS[seed % len(FAULTS)]
        is_early = seed % 7 == 0  # before the agent has sent even its status line
        at = 0 if is_early else chance.randrange(STREAM.rindex(b"data:"))
        if fault == "cut":
            front.cuts = [chance.randrange(1, len(STREAM)), chance.randrange(1, 400)]
        reply = None if is_early else agent.reply().write(STREAM[:at])
        agent.requests.clear()
        new_chat(wait_until_saved(chat)).send(f"Fault {seed}")
        until(lambda: agent.requests)
        if fault != "cut" and chance.random() < 0.7:  # or else, whatever has arrived by now
            part = json.loads(replay(STREAM[: STREAM.rfind(b"\n\n", 0, at) + 1]))["messages"]
            until(lambda chat=chat, part=part: chat.thread()["messages"][1:] == part)
        if fault == "reload":
            chat.reload()
        elif fault == "close":
            url = chance.choice([chat.page.url, front.url])
            chat.page.close()
            chat = visit(url, beside=chat).wait_for("running", "reconnecting")
        elif fault == "offline":
            go_offline(chat, relay)
        (reply or agent.reply()).write(STREAM[at:]).end()
        chat.page.context.set_offline(False)

        thread = chat.settled()
        [request] = agent.requests
        assert thread == whole | {"messages": request["messages"] + whole["messages"]}, seed
        assert request["messages"][0]["content"] == f"Fault {seed}"
        expect(chat.answers.last).to_contain_text(whole["messages"][-1]["content"])
        expect(chat.alerts).to_have_count(0)
        until(lambda: not front.cuts)
    assert wait_until_saved(chat).reload().thread() == thread


def test_a_response_that_is_cut_anywhere_in_its_headers_is_asked_for_again(visit, relay):
    chat = visit(relay.front.url)
    for cuts in ([5, 10, 13, 60], [100, 140, 170, 200]):
        relay.front.cuts = cuts
        relay.agent.run(*said("Here"))
        wait_for_words(new_chat(chat).send("Go"), "Go", "Here")
    assert len(relay.agent.requests) == 2


def test_frames_that_a_resumed_stream_repeats_are_not_shown_twice(chat, puppet):
    events = [STARTED, opening(), delta("One "), delta("two"), closing(), FINISHED]
    frames = [b"id: %d\n" % (n + 1) + sse(event) for n, event in enumerate(events)]
    first = puppet.reply(headers={"Booth-Gateway": "1"}).write(b"".join(frames[:3]))
    wait_for_words(chat.send("Go"), "Go", "One ")
    puppet.reply(headers={"Booth-Gateway": "1"}).write(b"".join(frames)).end()
    first.drop()
    wait_for_words(chat, "Go", "One two")
    assert (chat.settled()["outcome"], puppet.headers[1]["Last-Event-ID"]) == ("success", "3")


def test_a_direct_run_that_is_dropped_or_reloaded_is_incomplete_and_not_sent_again(chat, puppet):
    for count, interrupt in enumerate([lambda reply: reply.drop(), lambda _: chat.reload()], 1):
        reply = puppet.reply().send(STARTED, opening(), delta("The refund is $12,0"))
        wait_for_words(new_chat(chat).send("Go"), "Go", "The refund is $12,0")
        interrupt(reply)
        expect(chat.alerts).to_contain_text("The answer is incomplete")
        assert wait_until_saved(chat).reload().settled()["outcome"] == "truncated"
        assert (words(chat), len(puppet.requests)) == (["Go", "The refund is $12,0"], count)
    puppet.run(*said("$12,000"))
    chat.button("Retry").click()
    wait_for_words(chat, "Go", "$12,000")


def test_stop_cancels_the_agent_from_either_tab(visit, relay):
    chat = visit(relay.front.url)
    for is_second in (False, True):
        begin(new_chat(chat), relay)
        until(lambda: holds(chat, "Half"))
        stopper = visit(chat.page.url, beside=chat) if is_second else chat
        assert relay.back.links
        stopper.button("Stop").click()
        until(lambda: not relay.back.links)
        for tab in (chat, stopper):
            expect(tab.transcript).to_contain_text("Stopped.")
    reply = begin(new_chat(chat), relay, "Again")  # the old Stop must not fire a second time
    finish(reply)
    wait_for_words(chat, "Again", "Half and half")


def test_a_stop_pressed_offline_is_delivered_by_the_next_page(visit, relay):
    chat = visit(relay.front.url)
    begin(chat, relay)
    go_offline(chat, relay)
    chat.button("Stop").click()
    wait_until_saved(chat).page.close()
    chat.page.context.set_offline(False)
    assert relay.back.links
    chat = visit(relay.front.url, beside=chat)
    until(lambda: not relay.back.links and not stored(chat)["stops"])


def test_another_tab_takes_over_a_run_that_it_never_opened(visit, relay):
    chat = visit(relay.front.url)
    other = visit(relay.front.url, beside=chat)
    reply = begin(chat, relay)
    expect(other.page.get_by_role("img", name="In progress")).to_be_visible()
    chat.page.close()
    finish(reply)
    wait_for_words(switch(wait_until_saved(other), "Go"), "Go", "Half and half")
    assert len(relay.agent.requests) == 1


def test_more_runs_than_streams_all_go_on_and_can_be_stopped(visit, relay):
    chat = visit(relay.front.url)
    replies = [begin(new_chat(chat), relay, f"Run {n}") for n in range(7)]
    chat.button("Stop").click()
    until(lambda: len(relay.back.links) == 6)
    for reply in replies[:6]:
        finish(reply)
    expect(titles(chat).get_by_role("img")).to_have_count(0)
    for n in range(6):
        assert words(switch(chat, f"Run {n}")) == [f"Run {n}", "Half and half"]
    assert len(relay.agent.requests) == 7


def test_a_request_that_hangs_on_a_dead_link_is_made_again_and_starts_nothing(visit, relay):
    chat = visit(relay.front.url, script=CLOCK)
    chat.page.evaluate("hurry = [19, 22]")
    relay.front.stalls = 1
    relay.agent.run(*said("Here"))
    wait_for_words(chat.send("Go"), "Go", "Here")
    assert (relay.front.stalls, len(relay.agent.requests)) == (0, 1)


def test_a_request_that_never_got_through_is_not_sent_minutes_later(visit, relay):
    chat = visit(relay.front.url, script=CLOCK)
    chat.page.context.set_offline(True)
    chat.send("Go").wait_for("reconnecting")
    chat.page.evaluate("ahead = 121")
    chat.page.context.set_offline(False)
    expect(chat.alerts).to_contain_text("could not be reached")
    assert relay.agent.requests == []
    relay.agent.run(*said("Here"))
    chat.button("Retry").click()
    wait_for_words(chat, "Go", "Here")


def test_a_long_outage_is_told_and_the_run_is_still_joined_after_it(visit, relay):
    chat = visit(relay.front.url)
    reply = begin(chat, relay)
    relay.front.is_down = True
    relay.front.drop_all()
    expect(chat.alerts).to_contain_text("the connection was lost")
    finish(reply)
    relay.front.is_down = False
    wait_for_words(chat, "Go", "Half and half")
    expect(chat.alerts).to_have_count(0)


HIDING = """{
  const frame = requestAnimationFrame, wait = setTimeout, held = [];
  let hidden = false;
  Object.defineProperty(document, "hidden", { get: () => hidden });
  const when = (f) => (...given) => (hidden ? held.push(() => f(...given)) : f(...given));
  window.requestAnimationFrame = (f) => frame(when(f));
  window.setTimeout = (f, ...rest) => wait(when(f), ...rest);
  window.hide = (now) => {
    hidden = now;
    document.dispatchEvent(new Event("visibilitychange"));
    if (!now) held.splice(0).forEach((f) => f());
  };
}"""


def test_a_hidden_tab_with_no_frames_and_no_timers_goes_on_and_saves(visit, relay):
    chat = visit(relay.front.url, script=HIDING)
    reply = begin(chat, relay)
    chat.send("Next").page.evaluate("hide(true)")
    relay.agent.run(*said("Second", "second"))
    finish(reply)
    until(lambda: holds(chat, "Second"))
    wait_until_saved(chat).page.evaluate("hide(false)")
    expect(chat.answers).to_have_text(["Half and half", "Second"])
    assert words(chat.reload()) == ["Go", "Half and half", "Next", "Second"]
