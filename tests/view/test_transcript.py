import json

import pytest

from booth.chat.actions import Stopped
from booth.chat.items import ANSWER, Signal
from booth.markup import to_html
from booth.view import activities, scene
from booth.view.transcript import Transcript
from chat.driver import STARTED, Page, approval, call, event, interrupted, result, text
from view.stage import AllOpen, Drawn, new_scene

EVIL = "\"'><evil onevil=1>&lt;</textarea></pre><evil>"


def activity(kind, **content):
    return event("ACTIVITY_SNAPSHOT", messageId=kind, activityType=kind, content=content)


def media(kind, source, value=EVIL):
    source = {"type": source, "value": value, "mimeType": EVIL}
    return {"type": kind, "source": source, "metadata": {"filename": EVIL}}


def asking_for(properties):
    return {"id": EVIL, "reason": EVIL, "responseSchema": {"properties": properties}}


FIELD = dict.fromkeys(["title", "description", "default", "minimum", "maxLength"], EVIL)
HOSTILE = {
    "text": lambda page: page.reply(*text(EVIL, EVIL), *text("s", EVIL, role="system")),
    "reasoning": lambda page: page.reply(
        event("REASONING_MESSAGE_CHUNK", messageId=EVIL, delta=EVIL)
    ),
    "tool and table": lambda page: page.reply(
        *call(EVIL, EVIL, EVIL), result(EVIL, json.dumps([{EVIL: EVIL}]))
    ),
    "files": lambda page: page.reply(
        *call("c"),
        result(
            "c",
            [
                *(
                    media(k, s)
                    for k in ("image", "audio", "document")
                    for s in ("data", "url", "file")
                ),
                *(media(kind, "url", "javascript:evil()") for kind in ("image", "document")),
                *(media(kind, "data", "AAAA") for kind in ("image", "video", "document")),
            ],
        ),
    ),
    "steps and subagents": lambda page: page.hear(
        STARTED,
        event("STEP_STARTED", stepName=EVIL),
        event("SUBAGENT_STARTED", subagentRunId="s", name=EVIL, description=EVIL),
        event("SUBAGENT_ERROR", subagentRunId="s", message=EVIL),
        *text("m", EVIL, subagentRunId=EVIL),
    ),
    "activities": lambda page: page.reply(
        activity(EVIL, x=EVIL),
        activity("route", route=EVIL, reason=EVIL),
        activity("handoff", ticketId=EVIL, userSummary=EVIL),
        activity("progress", title=EVIL, done=1, total=2),
    ),
    "error": lambda page: page.reply(
        end=event("RUN_ERROR", message=EVIL, hint=EVIL, usage=[{"model": EVIL}])
    ),
    "approval": lambda page: page.reply(
        *call("c", EVIL, EVIL), end=interrupted(approval("c", id=EVIL, message=EVIL))
    ),
    "form": lambda page: page.reply(
        end=interrupted(
            asking_for(
                {
                    EVIL + kind: {**FIELD, "type": kind}
                    for kind in ("string", "number", "boolean", "object")
                }
                | {"one": {"enum": [EVIL]}, "many": {"items": {"enum": [EVIL]}}}
            )
        )
    ),
    "denial": lambda page: page.reply(
        *call("a"), *call("b"), end=interrupted(approval("a"), approval("b"))
    ).deny(reason=EVIL),
    "answered": lambda page: page.reply(
        end=interrupted(asking_for({"a": {**FIELD, "type": "string"}}))
    ).allow(**{"field:a": EVIL}),
    "queued": lambda page: page.say(EVIL),
}


@pytest.mark.parametrize("case", HOSTILE)
@pytest.mark.parametrize("opened", [dict, AllOpen])
def test_hostile_text_stays_text(case, opened):
    stage = new_scene(dataCards={EVIL: {}})
    stage.opened = opened()
    drawn = Drawn(HOSTILE[case](Page().say()).thread, stage)
    assert "<evil" in drawn.text
    assert "evil" not in drawn.values_of("tag")
    assert drawn.values_of("onevil") == []
    for address in drawn.values_of("href") + drawn.values_of("src"):
        assert address == "data:application/octet-stream;base64,AAAA"


@pytest.mark.parametrize("record", [None, [1], {"schema": 1, "decision": [], "answer": [{}]}])
def test_an_imported_record_of_an_answer_may_hold_anything(record):
    thread = Page().say().thread.put(Signal("s", "", ANSWER, record))
    assert "card question settled" in Drawn(thread).values_of("class")


def buttons_of_answers(page):
    return Drawn(page.thread).values_of("data-action")[2:]  # after the user message's own


def test_only_a_real_answer_has_buttons_and_only_once_the_run_is_over():
    page = Page().say().hear(STARTED, *text("a", "Let me look."))
    assert buttons_of_answers(page) == []
    page.hear(
        *call("c"), result("c"), *text("b", "Here."), event("RUN_FINISHED", threadId="t", runId="r")
    )
    assert buttons_of_answers(page) == ["toggle", "toggle", "copy-message", "regenerate"]
    page = (
        Page()
        .say()
        .reply(*text("a", "A draft. " * 50), *call("c"), result("c"), *text("b", "Saved."))
    )
    assert buttons_of_answers(page).count("copy-message") == 2


def test_only_the_first_message_that_was_left_queued_can_be_sent_now():
    page = Page().say().say("Second").say("Third")
    assert "send-now" not in buttons_of_answers(page)
    assert buttons_of_answers(page.do(Stopped())) == ["retry", "withdraw", "send-now", "withdraw"]


def test_a_step_with_no_reasoning_says_so_and_one_with_reasoning_does_not():
    thought = event("REASONING_MESSAGE_CHUNK", messageId="r", delta="Because.")
    page = Page().say().reply(thought, *call("a"), result("a"), *call("b"), result("b"))
    assert Drawn(page.thread).text.count("No reasoning was given") == 1
    at_once = Page().say().hear(STARTED, thought, *call("a"), *call("b"))
    assert "No reasoning was given" not in Drawn(at_once.thread).text


def test_drawing_frame_by_frame_equals_drawing_once():
    page, transcript = Page().say(), Transcript(new_scene())
    for each in (
        STARTED,
        *text("a", "Let me ", "look."),
        *call("c", parentMessageId="a"),
        result("c"),
        activity("note", n=1),
        *text("b", "# Found\n\n", "### it"),
        *call("d"),
        interrupted(approval("d")),
    ):
        frame = transcript.draw(page.hear(each).thread, True)
        assert to_html(frame) == to_html(Transcript(new_scene()).draw(page.thread, True)), each


def test_a_large_activity_is_not_printed_again_for_every_delta(monkeypatch):
    clock, printed = [0.0], []

    def slowly(content):
        clock[0] += 0.1
        printed.append(content["n"])
        return ""

    monkeypatch.setattr(scene, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(activities, "pretty", slowly)
    page, transcript = Page().say().hear(STARTED), Transcript(new_scene())
    for n in range(20):
        transcript.draw(page.hear(activity("log", n=n)).thread, True)
    assert (printed, transcript.is_behind) == ([0], True)
    clock[0] += 1
    transcript.draw(page.thread, True)
    assert (printed, transcript.is_behind) == ([0, 19], False)


def test_headings_descend_one_level_at_a_time_for_a_screen_reader():
    drawn = Drawn(Page().say().reply(*text("m", "### a\n##### b\n#### c\n# d\n### e")).thread)
    assert drawn.values_of("aria-level") == ["2", "3", "3", "2", "3"]
