"""One request opens at most one ticket, whatever the person then does."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from uuid import uuid4

import pytest

from booth.chat import actions
from booth.chat.thread import Thread
from chat.driver import Page
from desk.harness import answer, of_type, reply, results, said, user


class Tab(Page):
    """The page's own reducer and stored format, against the real desk."""

    def __init__(self, visitor, line, thread):
        super().__init__({"desk": True}, thread)
        self.visitor, self.line, self.posted = visitor, line, 0
        self.now = time.time()  # the desk's approvals expire by the real clock

    def new_id(self, _):
        return str(uuid4())

    def exchange(self, interruption=None, share=0):
        """The desk always finishes. With an interruption, the page hears only a share of it."""
        while self.posted < len(self.requests):
            request = self.requests[self.posted]
            self.posted += 1
            events = self.visitor.run(line=self.line, **request)
            if not interruption:
                self.hear(*events).do(actions.Closed(request["runId"], "ended"))
                continue
            if heard := events[: int(len(events) * share)]:
                self.hear(*heard)
            interruption()


@pytest.mark.parametrize("seed", range(6))
def test_nothing_that_the_page_offers_doubles_a_ticket_or_a_conversation(visitor, seed):
    draw = random.Random(seed)
    line = draw.choice(["chat", "service"])
    tabs = [Tab(visitor, line, Thread(str(uuid4())))]
    tabs[0].say(draw.choice(["Open a ticket", "帮我建个工单"])).exchange()
    key = tabs[0].thread.turn

    def allow(tab):
        return tab.thread.questions and tab.allow()

    def deny(tab):
        return tab.thread.questions and tab.deny()

    def retry(tab):
        tab.do(actions.Retried())

    def regenerate(tab):
        tab.do(actions.Retried(key))

    def switch_version(tab):
        tab.do(actions.BranchChosen(key, draw.choice([-1, 1])))

    def open_second_tab(tab):
        tabs.append(Tab(visitor, line, tab.stored()))

    steps = [allow, allow, allow, deny, retry, retry, regenerate, switch_version, open_second_tab]
    for step in draw.choices(steps, k=20):
        step(tab := draw.choice(tabs))
        cuts = [partial(tab.do, actions.Stopped()), partial(tab.close, "dropped"), tab.reload]
        tab.exchange(draw.choice([None, None, None, *cuts]), draw.choice([0, 0.2, 0.9]))
    for step in (regenerate, allow):
        step(tab)
        tab.exchange()
    assert len(visitor.get(f"{line}/sessions").json()) == 1
    (ticket,) = visitor.tickets()
    assert ticket["ticketId"] in tab.said[-1]


def test_a_simple_dialect_retry_of_an_answer_whose_end_was_not_heard_opens_no_second(visitor):
    def ask(message):
        with visitor.asking(message, sessionId="retried") as frames:
            for frame in frames:
                if frame["type"] == "approval":
                    decision = {"sessionId": "retried", "approvalId": frame["approvalId"]}
                    visitor.post("chat/approve", json={**decision, "approved": True})
                yield frame

    def ticket(message):
        return of_type(ask(message), "step")[0]["output"]["ticketId"]

    assert ticket("Open a ticket") == ticket("Open a ticket") == ticket("Open a ticket")
    ticket("Open a ticket for the lamp")
    assert len(visitor.tickets()) == 2


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_actions_doubles_a_ticket(visitor, seed):
    draw, asked = random.Random(seed), [user("Open a ticket")]
    line = draw.choice(["chat", "service"])
    paused, numbers = [visitor.run(asked, line)], set()

    def resume(events, approved=True, **fields):
        events = visitor.run(asked, line, resume=answer(events, approved=approved), **fields)
        numbers.update(each["ticketId"] for each in results(events) if "ticketId" in each)

    def allow_in_two_tabs():
        with ThreadPoolExecutor() as pool:
            list(pool.map(resume, paused[-1:] * 2))

    def allow_and_stop():
        run = uuid4().hex
        with visitor.running(asked, line, resume=answer(paused[-1], approved=True), runId=run) as e:
            next(e)
            visitor.post(f"{line}/agent/stop", json={"runId": run})

    def allow_and_reload():
        run = uuid4().hex
        resume(paused[-1], runId=run)
        resume(paused[-1], runId=run)

    def regenerate():
        paused.append(visitor.run(asked, line))

    actions = [
        lambda: resume(paused[-1]),
        lambda: resume(paused[-1], approved=False),
        lambda: resume(draw.choice(paused)),  # from a tab that fell behind
        allow_in_two_tabs,
        allow_and_stop,
        allow_and_reload,
        *[regenerate] * 3,
    ]
    for action in [*draw.choices(actions, k=10), regenerate, actions[0]]:
        action()
    assert [ticket["ticketId"] for ticket in visitor.tickets()] == list(numbers)
    assert len(numbers) == 1


def test_a_regenerated_answer_names_the_open_ticket_and_a_new_request_gets_its_own(visitor):
    def allow(messages):
        return visitor.run([], resume=answer(visitor.run(messages), approved=True))

    asked = [user("Open a ticket")]
    first, again = allow(asked), allow(asked)
    number = results(first)[0]["ticketId"]
    assert said(again) == f"Ticket **{number}** is already open for this request."
    assert "I opened" in said(allow([*asked, reply(again), user("Open a ticket")]))
    assert len(visitor.tickets()) == 2
