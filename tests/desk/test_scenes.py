"""The scripted agent's streams, as the official models and our own reducer read them."""

import asyncio
import json
import re
import time

import pytest
from ag_ui.core import Event
from pydantic import TypeAdapter

from booth.chat.replay import replay
from booth.demo.scenes import agent as scenes
from booth.demo.target import SCRIPTED
from desk.harness import user

OFFICIAL = TypeAdapter(Event)
PROMPTS = [(lang, text) for each in SCRIPTED["prompts"] for lang, text in each.items()]


def run_input(content="Hi", run="r1", **fields):
    return {"threadId": "t", "runId": run, "messages": [user(content)], **fields}


def play(request):
    async def collect():
        return [event async for event in scenes.agent(request, "visitor")]

    events = asyncio.run(collect())
    for event in events:
        OFFICIAL.validate_python(event)
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return json.loads(replay(stream.encode(), json.dumps(request).encode()))


def answer(thread, *replies):
    resume = [
        {"interruptId": interrupt["id"], **reply}
        for interrupt, reply in zip(thread["interrupts"], replies, strict=True)
    ]
    return play({**run_input(run="r2"), "messages": thread["messages"], "resume": resume})


def resolved(**payload):
    return {"status": "resolved", "payload": payload}


def results(thread):
    return [json.loads(each["content"]) for each in thread["messages"] if each["role"] == "tool"]


def words(thread):
    return "".join(m.get("content", "") for m in thread["messages"] if m["role"] == "assistant")


@pytest.mark.parametrize(("language", "prompt"), PROMPTS)
def test_each_prompt_plays_a_valid_scene_in_its_language(language, prompt):
    thread = play(run_input(prompt))
    assert scenes.handles(run_input(prompt))
    assert thread["outcome"] in ("success", "interrupt"), thread["error"]
    assert words(thread)
    assert bool(re.search("[一-鿿]", words(thread))) == (language == "zh")


def test_any_other_message_is_told_that_the_agent_is_scripted():
    assert not scenes.handles(run_input("What is 2 + 2?"))
    assert "scripted" in words(play(run_input("What is 2 + 2?")))


def test_the_data_card_setting_fits_its_tool():
    card = SCRIPTED["dataCards"]["list_stock"]
    rows = results(play(run_input("List the stock in a table")))[0][card["rows"]]
    assert len(rows) == 25
    assert set(rows[0]) == {*card["columns"], *card["hide"]}


def test_the_plan_keeps_the_persons_edits():
    mine = {"city": "*Oslo*", "days": 2, "plan": ["Sleep in"], "budget": 9}
    thread = play(run_input("Plan a trip with me", state=mine))
    assert thread["state"] == {**mine, "plan": ["Sleep in", "Visit the morning market"]}
    assert r"\*Oslo\*" in words(thread)
    assert play(run_input("Plan a trip with me", state={"days": "x"}))["state"] == {"days": "x"}


def test_approvals_run_with_the_edited_arguments_or_give_the_reason():
    asked = play(run_input("Ask before you act"))
    edited = resolved(approved=True, editedArgs={"to": "me"})
    thread = answer(asked, edited, resolved(approved=False, reason="Keep it"))
    assert results(thread) == [
        {"pretended": True, "arguments": {"to": "me"}},
        {"denied": True, "reason": "Keep it"},
    ]


def test_only_a_plain_and_timely_yes_is_consent(monkeypatch):
    asked = play(run_input("Ask before you act"))
    yes = resolved(approved=True)
    unclear = answer(asked, resolved(approved="false"), {**yes, "status": "cancelled"})
    later = time.time() + 301
    monkeypatch.setattr(time, "time", lambda: later)
    late = answer(asked, yes, yes)
    assert [each["denied"] for each in results(unclear) + results(late)] == [True] * 4


def test_the_form_is_answered_with_what_was_filled_in():
    asked = play(run_input("Book a table for me"))
    booked = answer(asked, resolved(name="Ada", guests=3, time="19:00", outside=True))
    assert "**3** at **19:00**, outside, in the name of Ada" in words(booked)
    assert "Nothing was booked" in words(answer(asked, {"status": "cancelled"}))


def test_attachments_are_acknowledged():
    source = {"type": "data", "value": "aGVsbG8=", "mimeType": "text/plain"}
    part = {"type": "document", "source": source, "metadata": {"filename": "a.txt"}}
    assert "a.txt · text/plain · 5 B" in words(play(run_input([part])))
