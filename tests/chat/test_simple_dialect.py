import json

import pytest

from booth.chat import actions
from booth.chat.effects import PostDecision
from booth.chat.replay import replay
from booth.wire.dialects.simple import Translator
from booth.wire.simple import session_messages
from chat.driver import Page, contents, event

SESSION, DONE = event("session", sessionId="s"), event("done")


class Desk(Page):
    def __init__(self):
        super().__init__()
        self.translator = Translator(self.say().thread.run.id)
        self.frames(SESSION)

    def frames(self, *frames):
        return self.hear(*frames, decode=self.translator.decode)

    @property
    def calls(self):
        return [c for item in self.thread.timeline.forward() for c in getattr(item, "calls", ())]

    def fail(self, expired):
        return self.do(actions.AnswerFailed("ask-1", self.calls[0].id, expired))


def held(order=1):
    return event("approval", approvalId=f"ask-{order}", toolName="refund", input={"order": order})


def step(output, order=1, **more):
    called = {"toolName": "refund", "input": {"order": order}}
    return event("step", toolCall=called, output=output, **more)


def load(page, *turns):
    session = {"sessionId": "s", "turns": [{"role": r, "content": c} for r, c in turns]}
    return page.do(actions.SessionLoaded("s", session_messages(session)))


def test_every_frame_has_its_place_and_the_last_route_wins():
    routes = [event("route", route=each, reason="why") for each in ("order", "human")]
    tokens = [event("token", text=each) for each in ("Do", "ne")]
    handoff = event("handoff", handoff={"ticketId": "T"})
    page = Desk().frames(*routes, step([1], text="hm"), event("new"), *tokens, handoff, DONE)
    route = {"route": "human", "reason": "why"}
    assert page.said == ["Hello", route, "hm", "[1]", "Done", {"ticketId": "T"}]
    assert (page.shown["outcome"], page.thread.session_id) == ("success", "s")


def test_an_error_keeps_its_hint_and_may_be_followed_by_done():
    page = Desk().frames(event("error", message="No key", hint="Set one"), DONE)
    assert page.shown["error"] == {"message": "No key", "hint": "Set one"}


def test_replay_tells_the_dialect_by_itself():
    frames = (SESSION, event("token", text="Hi"))
    thread = json.loads(replay("".join(f"data: {json.dumps(f)}\n\n" for f in frames).encode()))
    assert (contents(thread), thread["outcome"]) == (["Hi"], "truncated")


def test_held_approvals_are_posted_once_and_matched_to_their_steps_by_input():
    page = Desk().frames(held(1), held(2)).allow(0).allow(0).deny(1)
    posted = [each.question for each in page.asked_for(PostDecision)]
    assert [(q.interrupt["id"], q.decision) for q in posted] == [
        ("ask-1", "allowed"),
        ("ask-2", "denied"),
    ]
    page.frames(step({"denied": True}, 2), step("paid", 1), DONE)
    assert [each.status for each in page.calls] == ["done", "denied"]
    assert (len(page.requests), page.thread.questions) == (1, ())


def test_an_answer_that_failed_can_be_given_again():
    assert len(Desk().frames(held()).allow().fail(False).deny().asked_for(PostDecision)) == 2


def test_after_a_minute_nothing_is_posted():
    page = Desk().frames(held())
    page.now += 60
    assert not page.allow().asked_for(PostDecision)
    assert page.frames(step({"denied": True})).calls[0].decision == "expired"


@pytest.mark.parametrize(("output", "status"), [("paid", "done"), ({"denied": True}, "denied")])
def test_the_step_says_whether_the_tool_ran_whatever_became_of_the_post(output, status):
    assert Desk().frames(held()).allow().fail(True).frames(step(output)).calls[0].status == status
    assert Desk().frames(held()).allow().frames(step(output)).fail(True).calls[0].status == status


def test_a_message_goes_out_when_the_link_is_lost_during_an_approval():
    page = Desk().frames(held())
    page.do(actions.LinkChanged(page.thread.run.id, "lost")).say("Still there?")
    assert contents(page.requests[1])[-1] == "Still there?"


def test_a_session_fills_an_empty_thread_once():
    turns = [("user", "Hi"), ("tool", "found"), ("assistant", "Yes"), ("user", "Hi")]
    assert load(load(Page(), *turns), *turns).said == ["Hi", "found", "Yes", "Hi"]


def test_a_session_adds_later_turns_and_its_newest_summary_and_removes_nothing_else():
    page = Desk().frames(event("token", text="Rich"), DONE).close()
    load(page, ("system", "Old"), ("user", "Hello"), ("assistant", "Plain"), ("user", "Later"))
    load(page, ("system", "New"), ("user", "Later"), ("user", "Last"), ("assistant", "Bye"))
    assert page.said == ["New", "Hello", "Rich", "Later", "Last", "Bye"]


@pytest.mark.parametrize("heard", [[], ["It is"]])
def test_a_session_fills_in_an_answer_that_was_cut_short_and_does_not_call_it_whole(heard):
    page = Desk().frames(*(event("token", text=each) for each in heard)).close()
    for _ in range(2):
        load(page, ("user", "Hello"), ("assistant", "It is on its way"))
    assert (page.said, page.shown["outcome"]) == (["Hello", "It is on its way"], "truncated")


def test_a_question_that_the_server_holds_twice_after_a_retry_is_not_added_again():
    page = Desk().frames(event("token", text="Hi"), DONE).close()
    turns = [("user", "Hello"), ("user", "Hello"), ("assistant", "Hi")]
    assert load(page, *turns).said == ["Hello", "Hi"]
    assert load(page, *turns, *turns[1:]).said == ["Hello", "Hi", "Hello", "Hi"]
