"""What runs is what was allowed, and a status is true. tests/frameworks has the real servers."""

from datetime import UTC, datetime

import pytest

from booth.chat import actions, branches, forms
from booth.chat.effects import Disconnect
from booth.chat.items import Ending, Entry
from booth.chat.plain_text import words_of
from booth.chat.thread import Question
from booth.storage import exports
from booth.view.speech import Speech
from booth.view.status import Status, status_of
from booth.view.words import Words
from chat.driver import (
    AGNO,
    APPROVAL,
    FINISHED,
    STARTED,
    Page,
    approval,
    call,
    contents,
    event,
    interrupted,
    offering,
    result,
    text,
)

LANGGRAPH = event("STATE_SNAPSHOT", snapshot={"messages": [{"type": "human"}]})


def asking(*call_ids, **fields):
    calls = [each for call_id in call_ids for each in call(call_id)]
    return Page().say().reply(*calls, end=interrupted(*(approval(c, **fields) for c in call_ids)))


def iso(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def thread_ids(page):
    return [request["threadId"] for request in page.requests]


def test_an_emptied_editor_does_not_allow_the_original_arguments():
    question = Question(approval("a"), "resume")
    with pytest.raises(forms.BadAnswer, match="must be a JSON object"):
        forms.acceptance(question, {"arguments": [" "]}, '{"a": 1}')


def test_an_optional_box_that_was_left_alone_is_not_sent_with_an_approval():
    schema = {"properties": APPROVAL["properties"] | {"dry_run": {"type": "boolean"}}}
    question = Question(approval("a", responseSchema=schema), "resume")
    assert forms.acceptance(question, {}, "{}")[1] == {"approved": True}
    assert forms.acceptance(question, {"field:dry_run": ["on"]}, "{}")[1]["dry_run"] is True


def test_a_message_withdraws_a_yes_that_waited_for_another_answer():
    page = asking("a", "b").allow(0).reload().say("stop")
    assert [each["status"] for each in page.requests[-1]["resume"]] == ["cancelled"] * 2
    assert [page.thread.call(each).status for each in "ab"] == ["cancelled"] * 2


def test_a_call_that_was_allowed_and_then_stopped_may_have_run_whatever_closes_it():
    page = asking("a").allow().do(actions.Stopped()).reload()
    assert page.thread.call("a").status == "unknown"
    page.say("Did it?").reply(result("a", "Cancelled by user."))
    assert page.stored().call("a").status == "unknown"


def test_the_model_is_told_that_a_stopped_call_may_have_run():
    page = Page().say().hear(STARTED, *call("a"), *call("b")[:2]).do(actions.Stopped()).say()
    assert [page.stored().call(each).status for each in "ab"] == ["unknown", "cancelled"]
    assert "may or may not have run" in contents(page.requests[-1])[1]


@pytest.mark.parametrize("is_agno", [False, True])
@pytest.mark.parametrize(
    "ending",
    [
        actions.Stopped(),
        actions.Refused("run-3", 502, ""),
        *(
            actions.Closed("run-3", cause)
            for cause in ("dropped", "offline", "unreachable", "cors")
        ),
    ],
)
def test_retry_asks_again_before_it_repeats_a_yes_that_may_have_arrived(ending, is_agno):
    page = Page().say().reply(AGNO, *call("a")) if is_agno else asking("a")
    page.allow().do(ending).reload().do(actions.Retried())
    assert (len(page.requests), page.thread.call("a").status) == (2, "unknown")
    page.allow()
    first, second = page.requests[1:]
    assert (contents(second), second.get("resume")) == (contents(first), first.get("resume"))
    assert page.reply(result("a")).thread.call("a").status == "done"


def test_retry_after_the_deadline_does_not_send_the_yes():
    page = asking("a", expiresAt=iso(Page().now + 60)).allow()
    page.do(actions.Refused("run-3", 429, "Too many"))
    page.now += 60
    assert page.do(actions.Retried()).requests[-1]["resume"][0]["status"] == "cancelled"
    assert page.thread.call("a").decision == "expired"


def test_the_servers_word_that_a_yes_came_late_stands():
    late = event("RUN_ERROR", message="Too late", code="INTERRUPT_EXPIRED")
    held = asking("a").allow().reply(end=late).thread.call("a")
    assert (held.status, held.decision) == ("denied", "expired")


def test_a_replayed_run_does_not_move_the_deadline():
    page = Page().say()
    began, page.now = page.now, page.now + 45
    asked = interrupted(approval("a", expiresAt=iso(began + 60)))
    page.hear(STARTED | {"timestamp": began * 1000 + 100}, asked)
    assert page.thread.questions[0].expires == began + 60


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("length", "The answer is incomplete: the model reached its length limit."),
        ("content_filter", "The answer is incomplete: the model's content filter stopped it."),
        ("abort", "The answer is incomplete: the model's server broke it off."),
        ("booth.lost", "The answer is incomplete: the server was stopped or restarted."),
        ("booth.abandoned", "The server stopped this run, because no page was connected"),
        ("booth.log_limit", "The server stopped this run, because it sent more data"),
        ("booth.frame_limit", "The server stopped this run, because one event was larger"),
    ],
)
def test_an_ending_that_is_not_the_agents_error_names_its_cause(code, said):
    page = Page().say().reply(*text("m", "Half"), end=event("RUN_ERROR", message="x", code=code))
    assert page.shown["error"]["message"].startswith(said)
    assert (page.shown["error"]["code"], page.said[-1]) == (code, "Half")
    assert not any(map(str.isascii, Words("zh").problem(page.stored().ending.problem)))


def test_an_edit_saved_while_reconnecting_replaces_the_message():
    page = Page({"gateway": True}).say().hear(STARTED, *text("m", "Old"))
    page.do(actions.LinkChanged("run-2", "reconnecting"))
    page.do(actions.Edited("user-1", page.message("Edited")))
    assert (contents(page.requests[-1]), page.thread.queued) == (["Edited"], ())
    assert Disconnect("run-2", cancel=True) in page.effects


def test_each_branch_keeps_its_own_thread_on_a_server_that_keeps_history():
    page = Page().say().reply(LANGGRAPH, *text("a", "One"))
    page.do(actions.Retried("user-1")).reply(*text("b", "Two")).reload().say().reply()
    page.do(actions.BranchChosen("user-1", -1)).reload().say().reply()
    assert thread_ids(page) == ["t", "trun-3", "trun-3", "t"]
    page.do(actions.BranchChosen("user-1", 1))
    imported = exports.from_json(exports.to_json(page.thread, ""))[0]
    assert (page.thread.server_thread, imported.server_thread) == ("run-3", "")


def test_a_copy_of_a_conversation_shares_no_thread_with_it():
    page = Page().say().reply(LANGGRAPH).do(actions.Retried("user-1")).reply()
    assert thread_ids(Page(thread=page.thread._replace(id="copy")).say()) == ["copyrun-3"]


def test_what_is_known_of_one_agent_is_not_assumed_of_the_next():
    page = Page({"agent": "a"}).say().reply(AGNO).say().reply()
    assert not branches.can_restart(page.thread, page.thread.turn)
    page.offer = {"agent": "b"}
    assert branches.can_restart(page.reload().say().reply().thread, page.thread.turn)


def test_an_unknown_server_keeps_one_thread_id():
    page = Page().say().reply(*text("a", "One")).do(actions.Retried("user-1")).reply()
    assert thread_ids(page) == ["t", "t"]


@pytest.mark.parametrize(("desk", "second"), [(True, "t"), (False, "trun-3")])
def test_a_first_run_that_was_stopped_is_left_behind_except_on_the_desk(desk, second):
    page = Page({"desk": desk}).say().do(actions.Stopped()).do(actions.Retried("user-1"))
    assert thread_ids(page) == ["t", second]


def test_a_message_refused_over_an_unseen_question_goes_once_to_a_new_thread():
    refusal = event("RUN_ERROR", message="Pending", code="PENDING_INTERRUPTS")
    page = Page().say().reply(end=refusal).reply(end=refusal)
    assert (thread_ids(page), page.shown["outcome"]) == (["t", "trun-3"], "error")


def snapshot(*messages):
    listed = [dict(zip(("id", "role", "content"), each, strict=True)) for each in messages]
    return event("MESSAGES_SNAPSHOT", messages=listed)


def test_a_snapshot_puts_a_new_message_before_the_held_one_that_follows_it():
    listed = snapshot(("s", "system", "Rules"), ("x", "user", "Hi"), ("a", "assistant", "One"))
    assert Page().say().reply(*text("a", "One"), listed).said == ["Rules", "Hi", "One"]


def test_messages_that_a_snapshot_renames_keep_their_places_and_versions():
    page = Page().say().reply(*text("a", "Old")).do(actions.Retried("user-1"))
    page.reply(*text("b", "One")).say("More")
    said = [("user", "Hello"), ("assistant", "One"), ("user", "More"), ("assistant", "Two")]
    listed = snapshot(*((name, *each) for name, each in zip("xyzc", said, strict=True)))
    items = page.reply(*text("c", "Two"), listed).thread.timeline.forward()
    assert "".join(item.key if isinstance(item, Entry) else "." for item in items) == "xy.zc."
    assert page.do(actions.BranchChosen("x", -1)).said == ["Hello", "Old"]


@pytest.mark.parametrize(
    ("heard", "said"),
    [([], "Trying to reach the server…"), ([STARTED], "Reconnecting to the run…")],
)
def test_the_reconnecting_notice_claims_no_connection_that_never_was(heard, said):
    page = Page({"gateway": True}).say()
    page = page.hear(*heard) if heard else page
    status = status_of(page.reload().thread, page.now + 600, Words("en"))
    assert (status.run, status.text, status.since) == ("reconnecting", said, 0)


def test_a_think_tag_is_neither_spoken_nor_copied():
    page = Page().say()
    speech = Speech(page.thread, Words("en"))
    page.reply(*text("m", "<think>Hmm.</think>", "Press <kbd>F1</kbd> now."))
    assert speech.news(page.thread, Status("idle")) == ["Press F1 now.", "Done."]
    assert words_of(page.thread.timeline.items["m"]) == "Press <kbd>F1</kbd> now."


def test_a_message_brings_props_for_its_own_run_but_never_an_answer():
    props = {"a2uiAction": 1, "command": {"resume": True}}
    page = Page()
    page.do(actions.Sent(page.message("Press") | {"metadata": {"forwardedProps": props}}, 0))
    first, second = page.reply().say().requests
    assert (first["forwardedProps"], second["forwardedProps"]) == ({"a2uiAction": 1}, {})


def test_a_snapshot_that_rewords_the_closing_message_leaves_a_call_as_may_have_run():
    page = Page().say().hear(STARTED, *call("a")).do(actions.Stopped()).say()
    echoed = [m | {"error": "x"} if m["role"] == "tool" else m for m in page.shown["messages"]]
    page.reply(event("MESSAGES_SNAPSHOT", messages=echoed))
    assert page.stored().call("a").status == "unknown"


def test_a_yes_about_no_call_is_asked_again_too_if_it_may_have_arrived():
    page = Page().say().reply(end=interrupted(approval("none"))).allow()
    page.do(actions.Refused("run-3", 504, "")).do(actions.Retried())
    assert (len(page.requests), page.thread.questions[0].is_repeated) == (2, True)


@pytest.mark.parametrize(("pending", "status"), [([], "unknown"), (["a"], "cancelled")])
def test_only_agno_asks_by_leaving_a_call_with_no_result(pending, status):
    end = FINISHED | {"outcome": {"type": "success", "pendingToolCallIds": pending}}
    thread = Page().say().reply(*call("a"), end=end).stored()
    assert (thread.questions, thread.call("a").status) == ((), status)


def test_a_call_that_the_agent_left_open_is_closed_when_the_pages_results_go_back():
    page = Page(offering("paint", confirm=["paint"])).say().reply(*call("a"), *call("b", "paint"))
    messages = page.deny().requests[-1]["messages"]
    assert {each["toolCallId"] for each in messages if each["role"] == "tool"} == {"a", "b"}
    assert page.thread.call("a").status == "unknown"


def test_retry_makes_no_version_that_the_server_could_not_keep_apart():
    page = Page().say("One").reply(AGNO).say("Two").hear(STARTED, *text("m", "Half")).say("Held")
    page.do(actions.Stopped()).do(actions.Retried()).reload()
    assert (contents(page.requests[-1]), dict(page.thread.forks)) == (
        ["One", "Two", "Half", "Two"],
        {},
    )
    assert [each["content"] for each in page.thread.queued] == ["Held"]


def test_each_answer_names_its_model_however_its_run_ends():
    page = Page({"model": "a"}).say().reply(end=FINISHED | {"usage": [{"totalTokens": 3}]})
    page.offer = {"model": "b"}
    page.say().hear(STARTED, *text("m", "Half")).do(actions.Stopped())
    page.offer = {"model": "c"}
    items = page.say().hear(STARTED, *text("n", "Half")).reload().stored().timeline.forward()
    assert [each for item in items if isinstance(item, Ending) for each in item.usage] == [
        {"totalTokens": 3, "model": "a"},
        {"model": "b"},
        {"model": "c"},
    ]


def test_a_server_that_lost_a_paused_thread_does_not_empty_the_conversation():
    page = Page().say().reply(LANGGRAPH, *call("a"), end=interrupted(approval("a"))).allow()
    page.reply(snapshot(("m", "assistant", "What?")))
    assert page.said == ["Hello", "What?"]
    assert thread_ids(page.say()) == ["t", "t", "trun-5"]


def test_a_snapshot_does_not_make_a_result_of_the_message_that_closed_an_allowed_call():
    page = Page().say().reply(LANGGRAPH, *call("a"), end=interrupted(approval("a"))).allow()
    page.do(actions.Stopped()).say()
    echoed = [{k: v for k, v in m.items() if k != "error"} for m in page.shown["messages"]]
    page.reply(event("MESSAGES_SNAPSHOT", messages=echoed))
    assert page.stored().call("a").status == "unknown"
