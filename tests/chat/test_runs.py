import json

import pytest

from booth.chat import actions
from booth.chat.effects import Connect, Disconnect, RunTool
from booth.chat.reducer import MAX_ROUNDS
from chat.driver import FINISHED, STARTED, Page, call, contents, event, offering, result, text

# What servers on ag-ui-protocol 0.1.9 answer, less the input that they quote.
NO_VERSION = {
    "type": "extra_forbidden",
    "loc": ["protocolVersion"],
    "msg": "Extra inputs are not permitted",
}
NO_REASONING = {
    "type": "union_tag_invalid",
    "loc": ["messages", 1],
    "msg": "Input tag 'reasoning' found using 'role' does not match any of the expected tags: "
    "'developer', 'system', 'assistant', 'user', 'tool'",
}
NO_PARTS = {
    "type": "string_type",
    "loc": ["messages", 0, "user", "content"],
    "msg": "Input should be a valid string",
}


def fastapi(*faults):
    return json.dumps({"detail": [each | {"loc": ["body", *each["loc"]]} for each in faults]})


def old_pydantic_ai(*faults):
    return json.dumps(json.dumps(faults))


def refuse(page, *refusal):
    return page.do(actions.Refused(page.thread.run.id, *refusal))


def give(page, call_id, content="painted", error=""):
    return page.do(actions.ToolReturned(call_id, content, error, page.now))


def test_a_stream_that_just_ends_is_incomplete_and_retry_keeps_it_as_a_branch():
    page = Page().say().hear(STARTED, *text("m", "The refund is $12,0")[:2]).close()
    assert (page.shown["outcome"], page.said[1]) == ("truncated", "The refund is $12,0")
    assert len(page.requests) == 1
    page.do(actions.Retried())
    assert contents(page.requests[1]) == ["Hello"]
    page.reply().do(actions.BranchChosen("user-1", -1))
    assert (page.shown["outcome"], page.said[1]) == ("truncated", "The refund is $12,0")


def test_the_agents_error_outlasts_a_dropped_connection():
    page = Page().say().hear(STARTED, event("RUN_ERROR", message="No {code}")).close("dropped")
    assert page.shown["error"]["message"] == "No {code}"


def test_a_run_with_no_message_is_idle_and_says_that_there_was_no_reply():
    page = Page().say().reply()
    assert (page.thread.busy, page.thread.ending.replied) == (False, False)
    assert page.say().reply(*text("m", "Hi")).thread.ending.replied


@pytest.mark.parametrize(
    ("action", "details", "cause", "advice"),
    [
        (actions.Closed, ["page"], "web page", "sign in"),
        (actions.Closed, ["cors", "https://a.example"], "a.example", "allows this origin"),
        (actions.Refused, [401, ""], "HTTP 401", "Sign in"),
        (actions.Refused, [422, fastapi(NO_PARTS)], "messages.0.user.content", "AG-UI"),
        (actions.Refused, [429, "", "30"], "HTTP 429", "Retry in 30 seconds"),
        (actions.Refused, [502, "<html>nginx</html>"], "answered HTTP 502.", "is down"),
    ],
)
def test_a_failed_request_names_its_cause_and_keeps_the_message(action, details, cause, advice):
    page = Page().say()
    error = page.do(action(page.thread.run.id, *details)).shown["error"]
    assert cause in error["message"]
    assert advice in error["hint"]
    assert [contents(each) for each in page.do(actions.Retried()).requests] == [["Hello"]] * 2
    assert not page.thread.forks


def test_retrying_many_times_is_not_taken_for_a_tool_loop():
    page = Page().say()
    for _ in range(MAX_ROUNDS + 1):
        page.close("offline").do(actions.Retried())
    assert page.thread.busy


@pytest.mark.parametrize("body", [fastapi, old_pydantic_ai])
def test_an_old_server_is_asked_again_without_what_it_named(body):
    page = refuse(Page().say(), 422, body(NO_VERSION))
    page.reply(event("REASONING_MESSAGE_CHUNK", messageId="why", delta="hm")).reload().say("More")
    refuse(page, 422, body(NO_REASONING)).reply().say("Last")
    assert ["protocolVersion" in each for each in page.requests] == [True] + [False] * 4
    assert ["hm" in contents(each) for each in page.requests[2:]] == [True, False, False]
    assert len({each["runId"] for each in page.requests}) == 5
    assert "hm" in page.said


def test_a_422_is_retried_only_once():
    page = refuse(refuse(Page().say(), 422, fastapi(NO_VERSION)), 422, fastapi(NO_REASONING))
    assert (len(page.requests), page.shown["outcome"]) == (2, "error")


def test_a_refused_reconnection_does_not_undo_a_finished_run():
    assert refuse(Page().say().hear(STARTED, FINISHED), 404, "").shown["outcome"] == "success"


def test_stop_during_a_call_leaves_a_history_that_servers_accept():
    page = Page().say().hear(STARTED, *call("c", arguments='{"path": "no')[:2])
    page.do(actions.Stopped()).do(actions.Stopped())
    assert (page.shown["outcome"], page.shown["error"]) == ("cancelled", None)
    assert len(page.asked_for(Disconnect)) == 1
    _, caller, answer, last = page.say("Instead").requests[-1]["messages"]
    assert caller["toolCalls"][0]["function"]["arguments"] == '{"path":"no"}'
    assert (answer["toolCallId"], answer["error"], last["content"]) == ("c", "cancelled", "Instead")


def test_what_comes_from_an_earlier_run_changes_nothing():
    page = Page().say()
    old = page.thread.run.id
    thread = page.do(actions.Stopped()).say().thread
    page.do(actions.Received(old, 0, [STARTED])).do(actions.Closed(old, "ended"))
    assert page.thread is thread


def test_queued_messages_go_in_turn_unless_withdrawn():
    page = Page().say("1").say("2").say("3").say("4")
    page.do(actions.Withdrawn(page.thread.queued[1]["id"])).reply().reply().reply()
    assert [contents(each) for each in page.requests] == [["1"], ["1", "2"], ["1", "2", "4"]]
    assert not page.thread.busy


def test_after_a_failure_a_queued_message_waits_for_the_retry():
    page = Page().say("1").say("2").close("offline").reload()
    assert len(page.requests) == 1
    page.do(actions.Retried()).reply()
    assert [contents(each) for each in page.requests[1:]] == [["1"], ["1", "2"]]


def test_a_launch_with_nothing_to_send_starts_no_run():
    page = Page().say().reply().do(actions.Launched("extra", 0, {}))
    assert len(page.requests) == 1


@pytest.mark.parametrize("heard", [True, False])
@pytest.mark.parametrize("gateway", [True, False])
def test_a_reload_joins_a_run_only_at_a_gateway(gateway, heard):
    page = Page({"gateway": gateway}).say()
    if heard:
        page.hear(STARTED)
    assert page.reload().asked_for(Connect) == [Connect("run-2")] * (1 + gateway)
    assert page.shown["outcome"] == (None if gateway else "truncated")


@pytest.mark.parametrize("last", [actions.Closed("run-2", "bug"), actions.Stopped()])
def test_a_run_that_the_page_gives_up_on_is_not_left_going_at_the_gateway(last):
    page = Page({"gateway": True}).say().hear(STARTED)
    page.do(actions.LinkChanged("run-2", "lost")).do(last)
    assert (page.asked_for(Disconnect), page.thread.run) == ([Disconnect("run-2", True)], None)


def test_page_tools_all_return_before_the_turn_goes_on_ahead_of_the_queue():
    page = Page(offering("paint")).say().say("Next").reply(*call("a", "paint"), *call("b", "paint"))
    assert page.asked_for(RunTool) == [RunTool("a"), RunTool("b")]
    assert len(give(page, "b", "Boom", "Boom").requests) == 1
    give(give(page, "a"), "a", "twice")
    assert [contents(each) for each in page.requests[1:]] == [["Hello", "painted", "Boom"]]
    assert [page.thread.call(each).status for each in "ab"] == ["done", "failed"]
    assert contents(page.reply().requests[-1])[-1] == "Next"


def test_a_tools_result_survives_a_checkpoint_taken_while_it_ran():
    page = give(Page(offering("paint")).say().reply(*call("a", "paint")), "a")
    assert page.reload().said == ["Hello", "painted"]


def test_a_tool_cut_off_by_a_reload_is_not_run_again():
    page = Page(offering("paint")).say().reply(*call("a", "paint")).reload()
    assert "result is unknown" in page.shown["error"]["message"]
    assert len(page.say().reply().asked_for(RunTool)) == 1


def test_a_tool_is_not_run_again_when_a_snapshot_drops_its_result():
    page = give(Page(offering("paint")).say().reply(*call("a", "paint")), "a")
    page.reply(event("MESSAGES_SNAPSHOT", messages=page.shown["messages"][:2]))
    assert (len(page.asked_for(RunTool)), page.thread.busy) == (1, False)


def test_a_tool_that_the_server_answered_is_not_run():
    assert not Page(offering("paint")).say().reply(*call("a", "paint"), result("a")).thread.busy


def test_a_result_that_comes_during_a_second_run_of_the_response_is_still_sent():
    page = Page(offering("paint")).say().hear(STARTED, *call("a", "paint"), FINISHED, STARTED)
    assert contents(give(page, "a").hear(FINISHED).requests[1]) == ["Hello", "painted"]


def test_a_loop_of_page_tools_is_bounded_even_if_every_call_has_one_id():
    page = Page(offering("paint")).say()
    for number in range(MAX_ROUNDS):
        give(page.reply(*call("0", "paint", parentMessageId=f"m{number}")), "0")
    assert (len(page.requests), page.thread.busy) == (MAX_ROUNDS, False)
    assert "25 times in a row" in page.shown["error"]["message"]
    assert page.say().thread.busy


def test_a_page_tool_that_asks_first_runs_only_if_allowed():
    page = Page(offering("pay", confirm=["pay"])).say().reply(*call("a", "pay"), *call("b", "pay"))
    assert not page.asked_for(RunTool)
    give(page.allow(0).allow(0).deny(1, reason="Too much"), "a", "paid")
    assert page.asked_for(RunTool) == [RunTool("a")]
    assert contents(page.requests[1])[1:] == ["paid", "The user denied this call. Too much"]
