"""Approvals and forms: what is shown, and exactly what is sent."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from support.puppet import FINISHED, STARTED, called, returned, said

NOW = 1_800_000_000
SCHEMA = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean"},
        "editedArgs": {"type": "object"},
        "reason": {"type": "string"},
    },
}


def asking(*interrupts):
    return {"type": "interrupt", "interrupts": list(interrupts)}


def approval(call, **more):
    return {
        "id": f"ask-{call}",
        "reason": "tool_call",
        "toolCallId": call,
        "responseSchema": SCHEMA,
        **more,
    }


def answers(puppet):
    return {
        each["interruptId"]: each.get("payload", each["status"])
        for each in puppet.requests[-1]["resume"]
    }


def test_the_sidebar_marks_a_thread_that_stopped_to_ask_while_another_was_open(chat, puppet):
    reply = puppet.reply().send(STARTED, *called("pay", {"sum": 900}, "a"))
    chat.send("Go")
    expect(chat.page.get_by_role("img", name="In progress")).to_be_visible()
    chat.button("New chat").click()
    reply.send(FINISHED | {"outcome": asking(approval("a"))}).end()
    mark = chat.page.get_by_role("img", name="Waiting for your answer")
    mark.click()
    puppet.run(*said("Paid."))
    chat.button("Allow").click()
    expect(chat.answers).to_have_text("Paid.")
    expect(mark).to_have_count(0)


def test_two_approvals_are_answered_by_id_in_one_request(chat, puppet):
    pay, erase = called("pay", {"sum": 900}, "a"), called("erase", {}, "b")
    puppet.run(*pay, *erase, outcome=asking(approval("a"), approval("b")))
    chat.ask("Go")
    first, second = chat.page.get_by_role("form", name="Approval needed").all()
    second.get_by_label("Reason").fill("Not that")
    second.get_by_label("Reason").press("Enter")  # must not allow
    first.get_by_role("button", name="Edit arguments").click()
    first.get_by_role("textbox", name="Arguments").fill('{"sum": 9')
    first.get_by_role("button", name="Allow").click()
    expect(chat.alerts).to_contain_text("not valid JSON")
    first.get_by_role("textbox", name="Arguments").fill('{"sum": 9}')
    first.get_by_role("button", name="Allow").dblclick(delay=60)
    expect(first).to_contain_text("Allowed")
    expect(first.get_by_role("definition")).to_have_text('{"sum":9}')
    assert [each["id"] for each in chat.thread()["interrupts"]] == ["ask-b"]

    puppet.run(*pay, returned("paid", "a"), returned("refused", "b"), *said("Done"))
    second.get_by_role("button", name="Deny").click()
    chat.wait_for("idle")
    assert len(puppet.requests) == 2
    assert answers(puppet) == {
        "ask-a": {"approved": True, "editedArgs": {"sum": 9}},
        "ask-b": {"approved": False, "reason": "Not that"},
    }
    cards = chat.page.locator('[data-role="tool"]')  # the repeated call is still one card
    expect(cards).to_contain_text(['pay{"sum":9}Allowed, with edits', "Denied"])
    expect(cards).to_have_count(2)


def test_an_approval_counts_down_and_then_cannot_be_allowed(chat, puppet):
    chat.page.clock.set_fixed_time(NOW)
    deadline = datetime.fromtimestamp(NOW + 90, UTC).isoformat()
    puppet.run(*called("pay", {}), outcome=asking(approval("c", expiresAt=deadline)))
    chat.ask("Go")
    card = chat.page.get_by_role("form", name="Approval needed")
    expect(card).to_contain_text("Expires in 1 min 30 s")
    card.get_by_label("Reason").fill("Half typed")
    chat.page.clock.set_fixed_time(NOW + 85)
    expect(card).to_contain_text("Expires in 5 s")
    expect(card.get_by_label("Reason")).to_have_value("Half typed")
    expect(card.get_by_label("Reason")).to_be_focused()
    chat.page.clock.set_fixed_time(NOW + 90)
    expect(card).to_contain_text("Nothing was allowed.")
    expect(chat.button("Allow")).to_have_count(0)
    puppet.run(*said("Too late"))
    chat.button("Continue").click()
    chat.wait_for("idle")
    assert answers(puppet) == {"ask-c": "cancelled"}


def test_a_form_is_made_from_the_schema_checked_and_sent_typed(chat, puppet):
    properties = {
        "name": {"type": "string", "title": "Name"},
        "guests": {"type": "integer", "maximum": 12, "default": 2},
        "time": {"enum": ["18:00", "19:00"]},
        "extras": {"type": "array", "items": {"enum": ["cake", "wine"]}, "default": ["wine"]},
        "outside": {"type": "boolean"},
    }
    schema = {"properties": properties, "required": ["name", "time"]}
    question = {"id": "q", "reason": "input", "message": "Who?", "responseSchema": schema}
    puppet.run(outcome=asking(question))
    chat.ask("Book")
    form = chat.page.get_by_role("form", name="The agent has a question")
    chat.button("Submit").click()
    expect(form.get_by_label("Name")).to_be_focused()
    form.get_by_label("Name").fill("007")
    form.get_by_label("time").select_option("19:00")
    form.get_by_label("cake").check()
    form.get_by_label("guests").fill("13")
    chat.button("Submit").click()
    expect(form.get_by_label("guests")).to_be_focused()
    form.get_by_label("guests").fill("4")
    puppet.run(outcome=asking({**question, "id": "again"}))
    form.get_by_label("guests").press("Enter")
    expect(chat.transcript.locator(".question")).to_have_count(2)
    expect(form.get_by_label("Name")).to_have_value("")
    assert answers(puppet) == {
        "q": {
            "name": "007",
            "guests": 4,
            "time": "19:00",
            "extras": ["cake", "wine"],
            "outside": False,
        }
    }
    puppet.run(*said("As you wish"))
    chat.button("Decline").click()
    chat.wait_for("idle")
    assert answers(puppet) == {"again": "cancelled"}
    answered, declined = chat.transcript.locator(".question").all()
    expect(answered.locator("dd")).to_have_text(["007", "4", "19:00", "cake, wine", "No"])
    expect(declined).to_have_text("DeclinedWho?")


def test_typing_survives_the_editor_and_an_emptied_editor_allows_nothing(chat, puppet):
    schema = {"properties": SCHEMA["properties"] | {"ticket": {"type": "string"}}}
    asked = approval("c", responseSchema=schema, message="Pay?")
    puppet.run(*called("pay", {"sum": 900}), outcome=asking(asked))
    chat.ask("Go")
    card = chat.page.get_by_role("form", name="Approval needed")
    card.get_by_label("ticket").fill("T-7")
    card.get_by_label("Reason").fill("Half typed")
    chat.button("Edit arguments").click()
    card.get_by_role("textbox", name="Arguments").fill("")
    chat.button("Allow").click()
    expect(chat.alerts).to_contain_text("must be a JSON object")
    expect(card.get_by_role("textbox", name="Arguments")).to_have_value("")
    chat.button("Undo edits").click()
    expect(card.get_by_role("textbox", name="Arguments")).to_have_count(0)
    expect(card.get_by_label("ticket")).to_have_value("T-7")
    expect(card.get_by_label("Reason")).to_have_value("Half typed")
    assert len(puppet.requests) == 1


def test_allow_then_stop_may_have_run_and_retry_asks_first(chat, puppet):
    puppet.run(*called("pay", {"sum": 900}), outcome=asking(approval("c")))
    chat.ask("Go")
    puppet.reply()
    chat.button("Allow").click()
    chat.button("Stop").click()
    card = chat.page.locator('[data-role="tool"]')
    expect(card).to_contain_text("May have run")
    chat.button("Retry").click()
    expect(chat.page.get_by_role("form", name="Approval needed")).to_contain_text(
        "already have run"
    )
    expect(card).to_have_attribute("data-status", "unknown")
