"""Random sequences of all that a person can do. `Person` checks the rules after each step."""

import os
import random

import pytest

from booth.chat import actions, forms
from frameworks.person import NEVER_SENT, Person

LANGGRAPH = ["schema", "plain", "typed", "batched", "per-call"]
SERVERS = [
    "pydantic_ai/approval",
    *(f"langgraph/{way}{form}" for way in LANGGRAPH for form in ("", "-outcome")),
    "deepagents/approval",
    "agno/confirmation/agui",
    "agno/input/agui",
    "agent_framework/approval",
    "adk/confirmation",
    "adk/confirmation-outcome",
    "strands/approval",
    "strands/interrupt",
    "crewai/feedback",
    "crewai/feedback-outcome",
    *(f"{name}-in-booth/api/agent" for name in ("pydantic_ai", "langgraph", "agno")),
]
SEEDS = int(os.environ.get("BOOTH_SEEDS", 4))
STEPS = 16


def act(rng, person):
    thread, orders = person.thread, rng.choice([0, 1, 1, 2])
    if rng.random() < 0.15:
        person.stop_after = rng.choice([NEVER_SENT, 0, rng.random(), 1])
    choices = [lambda: person.write(orders)] * 2 + [person.reload]
    if keys := person.editable():
        key = rng.choice(keys)
        choices += [lambda: person.edit(key, orders), lambda: person.step(actions.Retried(key))]
    if thread.ending and thread.ending.outcome == "cancelled" and not thread.unconfirmed:
        choices += [lambda: person.step(actions.Retried())] * 2
    if forked := [entry.key for entry in person.entries("user") if entry.key in thread.forks]:
        fork = rng.choice(forked)
        way = -1 if thread.forks[fork].earlier else 1
        choices += [lambda: person.step(actions.BranchChosen(fork, way))] * 2
    if asked := person.open_questions():
        question = rng.choice(asked)
        choices += [lambda: person.accept(question)] * 4 + [lambda: person.refuse(question)] * 2
        if forms.form_of(question).editable:
            edited = {"order": f"Z-{rng.randrange(10**6)}", "notify": False}
            choices += [lambda: person.accept(question, edited)] * 2
    rng.choice(choices)()


@pytest.mark.parametrize("name", SERVERS)
def test_only_what_is_allowed_runs_and_the_model_sees_the_branch_on_screen(server_at, name):
    ran = []
    for seed in range(SEEDS):
        rng, person = random.Random(f"{name} {seed}"), Person(server_at(name))
        for _ in range(STEPS):
            act(rng, person)
        ran += person.ran
    assert ran, "these seeds never allow anything"
