"""One request opens at most one ticket, whatever the person then does."""

import random
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from desk.harness import answer, reply, results, said, user


@pytest.mark.parametrize("seed", range(12))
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
