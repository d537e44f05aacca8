"""Particular cases that random use may not reach."""

import json
import os
import re
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest

from booth.chat import actions, branches, forms
from booth.chat.backends.registry import asker_of
from frameworks.agents.script import HELD_ORDER
from frameworks.environments import FRAMEWORKS
from frameworks.person import Person
from frameworks.test_random_use import SERVERS

WITH_CALLS = [name for name in SERVERS if not name.startswith("crewai")]


def answer(person, *typed):
    question = person.open_questions()[0]
    given = forms.acceptance(question, {"field:$": list(typed)}, "")
    return person.step(actions.Answered(question.interrupt["id"], *given, person.now))


@pytest.mark.parametrize("name", SERVERS)
def test_allow_on_an_earlier_version_runs_that_versions_call(server_at, name):
    person = Person(server_at(name)).write(1)
    person.edit(person.thread.turn, 1)
    person.step(actions.BranchChosen(person.thread.turn, -1)).reload()
    assert person.accept(*person.open_questions()).ran == [{"order": "A-1", "notify": True}]
    person.step(actions.BranchChosen(person.thread.turn, 1))
    assert person.accept(*person.open_questions()).ran[1:] == [{"order": "A-2", "notify": True}]


@pytest.mark.parametrize("name", WITH_CALLS)
def test_writing_withdraws_the_first_of_two_answers(server_at, name):
    person = Person(server_at(name)).write(2)
    person.accept(person.open_questions()[0]).write()
    assert (person.ran, person.said[-1][-6:]) == ([], "Hello.")


@pytest.mark.parametrize("name", [n for n in WITH_CALLS if not re.search("input|agent_fr", n)])
def test_of_two_calls_only_the_allowed_one_runs(server_at, name):
    person = Person(server_at(name)).write(2)
    first, second = person.open_questions()
    assert len(person.accept(first).refuse(second).ran) == 1
    assert len(person.statuses()) == 2  # a backend's own helper calls are not shown


@pytest.mark.parametrize("name", WITH_CALLS)
def test_allow_and_stop_says_may_have_run_and_retry_does_not_run_it_again(server_at, name):
    person = Person(server_at(name)).write(1)
    person.stop_after = 0
    assert person.accept(*person.open_questions()).statuses() == {"A-1": "unknown"}
    assert len(person.reload().step(actions.Retried()).ran) == len(person.open_questions()) == 1
    assert person.write().reload().statuses() == {"A-1": "unknown"}


@pytest.mark.parametrize(
    "name", [*{each.partition("/")[0]: each for each in WITH_CALLS[::-1]}.values()]
)
def test_stop_closes_the_connection_while_the_tool_runs(server_at, name):
    person = Person(server_at(name))
    person.step(actions.Sent(person.message(f"{person.words(0)} {HELD_ORDER}"), person.now))
    server, pipe = person.server, person.server.log.with_name("pipe")
    os.mkfifo(pipe)
    url, body = httpx.URL(server.url), json.dumps(person.allow().requests[-1])
    with closing(HTTPConnection(url.host, url.port)) as connection:
        connection.request("POST", url.path, body, {"Content-Type": "application/json"})
        with pipe.open("wb"):  # opens once the tool has begun, and holds it until closed
            connection.close()
            person.do(actions.Stopped())
    pipe.unlink()
    assert person.statuses() == {HELD_ORDER: "unknown"}

    request = person.say(words := person.words(0)).requests[-1]
    person.hear(*person.post(request)).close()
    assert (person.said[-1][-6:], person.statuses()) == ("Hello.", {HELD_ORDER: "unknown"})
    person.read_log()
    assert person.ran == [{"order": HELD_ORDER, "notify": True}]
    (turns,) = [each for each in person.saw if words in str(each)]
    assert "Refunded" not in str(turns) or name.startswith("agno/")


def test_langgraph_with_no_raw_events_takes_one_answer_and_says_why_not_two(server_at):
    person = Person(server_at("langgraph/no-raw-events"))
    request = person.say(person.words(2)).requests[-1]
    person.hear(*person.post(request)).close().requests.clear()
    assert "emit_interrupt_outcome" in person.shown["error"]["hint"]
    person.read_log()
    assert person.write(1).accept(*person.open_questions()).statuses() == {
        "A-1": "cancelled",
        "A-2": "cancelled",
        "A-3": "done",
    }


@pytest.mark.parametrize("name", ["langgraph/text", "langgraph/text-outcome"])
def test_digits_typed_as_text_reach_the_graph_as_text(server_at, name):
    server = server_at(name)
    answer(Person(server).write(1), "12345")
    assert {"code": "12345"} in map(json.loads, server.log.read_text().splitlines())


def test_a_reason_to_deny_reaches_the_model_through_langchains_middleware(server_at):
    person = Person(server_at("langgraph/batched")).write(1)
    (question,) = person.open_questions()
    denial = forms.refusal(question, {"reason": ["Too late"]})
    person.step(actions.Answered(question.interrupt["id"], *denial, person.now))
    assert person.said[-1].endswith("with reason: Too late")


def test_agno_takes_values_from_the_person(server_at):
    person = Person(server_at("agno/input/agui")).write(1)
    person.allowed = [{"order": "A-1", "notify": False}]
    with pytest.raises(forms.BadAnswer):
        answer(person, "[]")
    answer(person, '{"notify": false}')


def test_agno_takes_the_result_of_an_external_tool(server_at):
    person = answer(Person(server_at("agno/external/agui")).write(1), "Paid in cash")
    assert (person.said[-1][-12:], person.statuses()) == ("Paid in cash", {"A-1": "done"})


def test_agno_can_branch_only_at_the_first_message(server_at):
    person = Person(server_at("agno/confirmation/agui")).write().write()
    keys = [entry.key for entry in person.entries("user")]
    assert [branches.can_restart(person.thread, key) for key in keys] == [True, False]


def test_strands_shows_the_reason_for_an_interrupt(server_at):
    (question,) = Person(server_at("strands/interrupt")).write(1).open_questions()
    assert asker_of(question).details(question) == "Refund A-1?"


def test_agent_frameworks_card_has_no_fields(server_at):
    (question,) = Person(server_at("agent_framework/approval")).write(1).open_questions()
    assert forms.form_of(question) == forms.Form(consent="approved", editable=True)


def test_agent_framework_cannot_take_a_yes_and_a_no_at_once_and_the_page_says_so(server_at):
    person = Person(server_at("agent_framework/approval")).write(2)
    first, second = person.open_questions()
    person.accept(first).refuse(second)
    assert person.statuses() == {"A-1": "cancelled", "A-2": "denied"}
    assert "none of these calls ran" in person.shown["error"]["message"]
    assert len(person.write(1).accept(*person.open_questions()).ran) == 1


def test_crewai_goes_ahead_neither_when_rejected_nor_declined_nor_written_to(server_at):
    person = answer(Person(server_at("crewai/feedback")).write(1), "1")
    assert person.said[-1].endswith("The user said no.")
    person.write(1).refuse(*person.open_questions()).write(1).write()
    assert (person.ran, person.said[-1][-6:]) == ([], "Hello.")


def test_the_manual_gives_the_versions_that_are_tested():
    manual = (Path(__file__).parents[2] / "docs/backends.md").read_text("utf-8")
    for _, *packages in FRAMEWORKS.values():
        for package in packages:
            assert re.sub(r"(\[.*\])?==", " ", package) in manual
