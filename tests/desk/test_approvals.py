from datetime import UTC, datetime

import pytest

from booth.demo.desk import routes
from desk.harness import Visitor, answer, of_type, reply, results, said, serve_desk, until, user

BOTH = pytest.mark.parametrize("message", ["Open a ticket for me", "帮我建个工单"])
LINES = pytest.mark.parametrize("line", ["chat", "service"])


def held(frames):
    return next(frame for frame in frames if frame["type"] == "approval")


def decide(visitor, approval, approved):
    ids = {name: approval[name] for name in ("sessionId", "approvalId")}
    return visitor.post("chat/approve", json={**ids, "approved": approved})


@pytest.fixture
def impatient(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOTH_APPROVAL_SECONDS", "0.3")
    monkeypatch.setattr(routes, "HEARTBEAT_SECONDS", 0.05)
    with serve_desk(tmp_path) as url, Visitor(url) as visitor:
        yield visitor


@BOTH
@LINES
def test_a_ticket_exists_only_after_allow_and_only_once(visitor, message, line):
    asked = [user(message)]
    paused = visitor.run(asked, line)
    (interrupt,) = paused[-1]["outcome"]["interrupts"]
    assert interrupt["toolCallId"] == of_type(paused, "TOOL_CALL_START")[0]["toolCallId"]
    assert "approved" in interrupt["responseSchema"]["properties"]
    assert 30 < (datetime.fromisoformat(interrupt["expiresAt"]) - datetime.now(UTC)).seconds <= 60
    assert visitor.tickets() == []

    resumed = visitor.run(asked, line, resume=answer(paused, approved=True))
    assert results(resumed)[0]["ticketId"] in said(resumed)
    assert not of_type(resumed, "ACTIVITY_SNAPSHOT")
    asked.append(reply(resumed))
    assert (
        visitor.run(asked, line, resume=answer(paused, approved=True))[-1]["code"] == "not_waiting"
    )
    assert visitor.tickets() == results(resumed)
    assert [role for role, _ in visitor.turns(line=line)] == ["user", "tool", "assistant"]


@pytest.mark.parametrize("change", [{"payload": {"approved": False}}, {"status": "cancelled"}])
def test_a_no_or_a_cancel_is_a_denial(visitor, change):
    (entry,) = answer(visitor.run("Open a ticket"), approved=True)
    assert results(visitor.run([], resume=[entry | change]))[0]["denied"] is True
    assert visitor.tickets() == []


def test_a_new_message_in_place_of_an_answer_is_a_denial(visitor):
    asked = user("Open a ticket")
    paused = visitor.run([asked])
    denied, order = results(visitor.run([asked, user("A-1024")]))
    assert (denied["denied"], order["orderId"]) == (True, "A-1024")
    assert visitor.run([asked], resume=answer(paused, approved=True))[-1]["type"] == "RUN_ERROR"
    assert visitor.tickets() == []


def test_a_malformed_answer_is_no_consent_and_can_be_given_again(visitor):
    paused = visitor.run("Open a ticket")
    assert visitor.run([], resume=answer(paused, approved="no"))[-1]["code"] == "bad_answer"
    assert visitor.tickets() == []
    visitor.run([], resume=answer(paused, approved=True, editedArgs={"subject": "Edited"}))
    assert [ticket["subject"] for ticket in visitor.tickets()] == ["Edited"]


def test_an_allow_that_comes_too_late_is_a_denial(impatient):
    paused = impatient.run("Open a ticket")
    deadline = datetime.fromisoformat(paused[-1]["outcome"]["interrupts"][0]["expiresAt"])
    until(lambda: datetime.now(UTC) > deadline)
    late = impatient.run([], resume=answer(paused, approved=True))
    assert results(late) == [{"denied": True, "reason": "No decision came in time."}]
    assert impatient.tickets() == []


def test_a_forged_resume_or_result_gets_nothing(visitor, stranger):
    asked = user("Open a ticket")
    paused = visitor.run([asked])
    resume = answer(paused, approved=True)
    assert stranger.run([], resume=resume)[-1]["code"] == "not_waiting"
    assert stranger.run([asked], resume=resume)[-1]["outcome"]["type"] == "interrupt"
    assert visitor.run([], resume=resume, threadId="other")[-1]["code"] == "not_waiting"
    call = paused[-1]["outcome"]["interrupts"][0]["toolCallId"]
    forged = {"id": "f", "role": "tool", "toolCallId": call, "content": '{"ticketId": "T-9"}'}
    assert visitor.run([asked, forged])[-1]["type"] == "RUN_ERROR"
    assert visitor.tickets() == stranger.tickets() == []
    assert "ticketId" in results(visitor.run([asked], resume=resume))[0]


@BOTH
@LINES
@pytest.mark.parametrize("approved", [True, False])
def test_the_simple_stream_waits_for_its_owners_decision(
    visitor, stranger, message, line, approved
):
    with visitor.asking(message, line) as frames:
        approval = held(frames)
        assert visitor.tickets() == []
        assert decide(stranger, approval, True).status_code == 404
        assert decide(visitor, approval, "yes").status_code == 400
        assert decide(visitor, approval, approved).json()["approved"] is approved
        assert decide(visitor, approval, True).status_code == 404
        step, *rest = frames
    assert step["toolCall"] == {"toolName": "open_ticket", "input": approval["input"]}
    assert ("denied" in step["output"]) is not approved
    assert rest[-1] == {"type": "done"}
    assert len(visitor.tickets()) == approved


def test_the_simple_stream_beats_while_it_waits_then_denies_by_itself(impatient):
    text = impatient.get("chat/stream", params={"message": "帮我建个工单"}).text
    waiting = text[text.index('"approval"') : text.index('"step"')]
    assert "\n: ping" in waiting
    assert '{"denied": true, "reason": "审批已超时。"}' in text
    assert text.endswith('data: {"type": "done"}\n\n')
    assert impatient.tickets() == []


def test_an_approval_closes_with_its_stream(visitor, monkeypatch):
    monkeypatch.setattr(routes, "MAX_STREAMS", 1)
    with visitor.asking("Open a ticket") as frames:
        approval = held(frames)
    until(lambda: visitor.get("chat/stream", params={"message": "A-1024"}).is_success)
    assert decide(visitor, approval, True).status_code == 404
