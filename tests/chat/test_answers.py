from datetime import UTC, datetime

import pytest

from booth.chat import actions, forms
from booth.chat.effects import RunTool
from booth.chat.thread import Question
from chat.driver import (
    AGNO,
    APPROVAL,
    STARTED,
    Page,
    approval,
    call,
    contents,
    event,
    interrupted,
    offering,
    result,
)

CANCELLED = [{"interruptId": "ask-a", "status": "cancelled"}]
LANGGRAPH = {"metadata": {"langgraph": {}}, "responseSchema": {}}


def asking(*call_ids, **fields):
    calls = [each for call_id in call_ids for each in call(call_id)]
    return Page().say().reply(*calls, end=interrupted(*(approval(c, **fields) for c in call_ids)))


def pause(**raw):
    return event("CUSTOM", name="on_interrupt", value='{"message": "Sure?"}', rawEvent=raw)


def command(page):
    return page.requests[-1]["forwardedProps"]["command"]["resume"]


def iso(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def question(schema):
    return Question({"id": "q", "reason": "", "responseSchema": schema}, "resume")


def test_two_interrupts_are_answered_by_id_once_and_in_one_resume():
    page = asking("a", "b").deny(1, reason="Keep it").allow(1).reload()
    assert len(page.do(actions.Launched("early", 0, {})).requests) == 1
    page.allow(0, arguments='{"path": "x"}')
    page.do(actions.Answered("ask-a", "allowed", True, page.now))
    (request,) = page.requests[1:]
    assert [(e["interruptId"], e["status"], e["payload"]) for e in request["resume"]] == [
        ("ask-a", "resolved", {"approved": True, "editedArgs": {"path": "x"}}),
        ("ask-b", "resolved", {"approved": False, "reason": "Keep it"}),
    ]
    page.reply(result("b"), result("a")).say()
    assert [page.thread.call(each).status for each in "ab"] == ["done", "denied"]
    assert "resume" not in page.requests[-1]


def test_a_call_streamed_again_after_its_approval_is_one_call():
    page = asking("a").allow().reply(*call("a", parentMessageId="other"), result("a"))
    calls = [c for each in page.shown["messages"] for c in each.get("toolCalls", [])]
    assert [each["function"]["arguments"] for each in calls] == ["{}"]


def test_a_call_that_is_asked_about_again_waits_again():
    held = asking("a").allow().reply(end=interrupted(approval("a"))).thread.call("a")
    assert (held.status, held.decision) == ("waiting", "")


@pytest.mark.parametrize("answer", [Page.allow, Page.deny])
def test_an_answer_about_a_finished_call_leaves_it_done(answer):
    page = Page().say().reply(*call("a"), result("a"), end=interrupted(approval("a")))
    assert answer(page).reply().stored().call("a").status == "done"


def test_a_message_instead_of_an_answer_cancels_the_question():
    request = asking("a").say("Never mind").requests[-1]
    assert (request["resume"], contents(request)) == (CANCELLED, ["Hello", "Never mind"])


def test_a_queued_message_does_not_ride_with_an_approval():
    page = Page().say().say("Next").reply(*call("a"), end=interrupted(approval("a"))).allow()
    assert contents(page.requests[-1]) == ["Hello"]
    assert contents(page.reply(result("a")).requests[-1]) == ["Hello", "ok", "Next"]


def test_retry_repeats_an_answer_that_the_agent_refused_to_start_on():
    page = asking("a").allow().hear(event("RUN_ERROR", message="The agent is down")).close()
    assert page.thread.call("a").status == "cancelled"
    page.reload().do(actions.Retried())
    assert page.requests[2]["resume"] == page.requests[1]["resume"]


def test_a_yes_that_was_stopped_does_not_go_with_the_next_message():
    page = asking("a").allow().do(actions.Stopped()).reload().say("No, wait")
    assert page.requests[-1]["resume"] == CANCELLED
    page.do(actions.Refused(page.thread.run.id, 400, "Nothing is pending")).say("Again")
    assert "resume" not in page.requests[-1]
    assert contents(page.requests[-1])[-2:] == ["No, wait", "Again"]


def test_a_yes_to_langgraph_that_was_refused_becomes_a_plain_no():
    page = Page().say().reply(pause(response_schema={"type": "boolean"})).allow()
    page.do(actions.Refused(page.thread.run.id, 429, "Too many"))
    assert command(page.say("No, wait")) is False
    assert contents(page.reply().requests[-1]) == ["Hello", "No, wait"]
    assert {request["threadId"] for request in page.requests} == {"t"}


@pytest.mark.parametrize("late", [0, 1])
def test_an_expired_question_is_cancelled_and_holds_no_other_up(late):
    page = Page().say()
    page.reply(end=interrupted(approval("a", expiresAt=iso(page.now + 5)), approval("b")))
    if late:
        page.allow(0)
    page.now += 5
    first, second = page.allow(1).requests[1]["resume"]
    assert ([first], second["payload"]) == (CANCELLED, {"approved": True})


def test_a_fast_clock_does_not_expire_a_question():
    page = Page().say()
    theirs = page.now - 3600
    asked = interrupted(approval("a", expiresAt=iso(theirs + 60)))
    page.hear(STARTED | {"timestamp": theirs * 1000}, asked)
    assert page.allow().requests[1]["resume"][0]["status"] == "resolved"


def test_langgraph_is_answered_in_a_command_and_never_denied_with_a_truthy_value():
    assert command(Page().say().reply(*call("a"), pause()).allow()) == {"approved": True}
    assert command(Page().say().reply(pause()).allow(allow="yes")) == "yes"
    assert command(Page().say().reply(pause()).deny()) is False
    resume = asking("a", **LANGGRAPH).deny().requests[-1]["resume"]
    assert resume == [{"interruptId": "ask-a", "status": "resolved", "payload": False}]


def test_several_langgraph_answers_go_by_id():
    page = Page().say().reply(pause(id="a" * 32), pause(id="b" * 32)).allow(0).deny(1)
    assert command(page) == {"a" * 32: {"approved": True}, "b" * 32: False}


def test_questions_that_cannot_be_told_apart_are_not_put_to_the_person():
    twins = interrupted(approval("a", id="same"), approval("b", id="same"))
    calls = *call("a"), *call("b")
    for page in Page().say().reply(*calls, pause(), pause()), Page().say().reply(*calls, end=twins):
        assert "no ids to tell them apart" in page.shown["error"]["message"]
        assert (page.thread.questions, page.thread.call("a").status) == ((), "cancelled")


def test_both_forms_of_a_langgraph_pause_are_one_question():
    page = Page().say().reply(pause(), end=interrupted(approval("a", **LANGGRAPH)))
    assert [each.channel for each in page.thread.questions] == ["resume"]


def test_a_page_tool_does_not_run_while_langgraph_asks_about_it():
    page = Page(offering("paint")).say().reply(*call("a", "paint"), pause())
    assert not page.asked_for(RunTool)
    assert page.allow().reply().asked_for(RunTool) == [RunTool("a")]


def test_agno_is_answered_in_a_tool_message():
    page = Page().say().reply(AGNO, *call("a"), *call("b")).allow(0).deny(1, reason="No")
    assert contents(page.requests[1])[1:] == ['{"accepted":true}', '{"accepted":false,"note":"No"}']
    page.reply(*call("a", parentMessageId="other"), result("a", "deleted"))
    assert [page.thread.call(each).status for each in "ab"] == ["done", "denied"]
    assert (page.thread.call("a").result, page.thread.questions) == ("deleted", ())


@pytest.mark.parametrize("heard", [[], [STARTED, *call("a")[:2]]])
def test_a_call_allowed_to_agno_does_not_spin_after_a_failure(heard):
    page = Page().say().reply(AGNO, *call("a")).allow().hear(*heard).close("dropped")
    assert page.thread.call("a").status == "unknown"


BOOKING = question(
    {
        "$defs": {"Seat": {"enum": ["aisle", "window"]}},
        "required": ["name", "seat"],
        "properties": {
            "name": {"type": "string", "title": "Name"},
            "seat": {"$ref": "#/$defs/Seat"},
            "bags": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
            "tip": {"type": ["number", "null"]},
            "meals": {"type": "array", "items": {"enum": ["tea", "rice"]}},
            "urgent": {"type": "boolean"},
            "more": {},
        },
    }
)
FILLED = {"field:name": [" Li "], "field:seat": ["1"]}


def test_a_form_is_read_by_its_schema():
    values = {"field:bags": ["9" * 400], "field:tip": ["1.5"], "field:meals": ["0", "1"]}
    decision, payload = forms.acceptance(BOOKING, FILLED | values | {"field:more": ["[1]"]}, "")
    assert (decision, payload.pop("bags")) == ("answered", 10**400 - 1)
    assert list(payload.values()) == ["Li", "window", 1.5, ["tea", "rice"], False, [1]]
    assert forms.refusal(BOOKING, FILLED) == ("dismissed", None)


@pytest.mark.parametrize(
    ("name", "given", "said"),
    [
        ("name", " ", "Name is required"),
        ("bags", "1.5", "bags is not a valid number"),
        ("tip", "nan", "tip is not a valid number"),
        ("more", "{", "more is not valid JSON"),
    ],
)
def test_a_bad_value_names_its_field(name, given, said):
    with pytest.raises(forms.BadAnswer, match=said):
        forms.acceptance(BOOKING, FILLED | {f"field:{name}": [given]}, "")


def test_a_schema_that_is_no_object_is_answered_with_a_bare_value():
    assert forms.acceptance(question({"type": "boolean"}), {}, "") == ("allowed", True)
    assert forms.refusal(question({"type": "boolean"}), {}) == ("denied", False)
    words = forms.acceptance(question({"type": "string"}), {"field:$": ["Paris"]}, "")
    assert words == ("answered", "Paris")


def test_a_boolean_that_may_mean_no_is_not_taken_for_consent():
    assert not forms.form_of(question({"properties": {"cancel": {"type": "boolean"}}})).consent


def test_arguments_are_sent_only_if_edited_and_never_block_a_denial():
    def allow(edited):
        return forms.acceptance(question(APPROVAL), {"arguments": [edited]}, '{"a":1}')[1]

    assert allow('{ "a": 1 }') == {"approved": True}
    assert allow('{"a": true}')["editedArgs"]["a"] is True
    with pytest.raises(forms.BadAnswer, match="JSON object"):
        allow("[]")
    assert forms.refusal(question(APPROVAL), {"arguments": ["{"]})[1] == {"approved": False}


@pytest.mark.parametrize(("calls", "decision"), [("a", "denied"), ("ab", "")])
def test_a_pause_that_names_no_call_is_about_the_open_one_if_there_is_only_one(calls, decision):
    page = Page().say().reply(*(each for name in calls for each in call(name)), pause()).deny()
    assert page.thread.call("a").decision == decision
