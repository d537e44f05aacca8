"""The three ways in which a surface arrives, and what later messages do to it."""

import json

import pytest

from a2ui.surfaces import FORM, Screen, activity, envelope, message, part, returning, surface
from booth.a2ui.catalog import offer
from chat.driver import FINISHED, STARTED, Page, call, event, result, text

ADA = surface(FORM, {"name": "Ada"})
DRAWN = ["Name", "Hello, Ada!", "Save"]
ARGUMENTS = json.dumps({"surfaceId": "s", "components": FORM, "data": {"name": "Ada"}})
MOVED = "The agent changed this interface. It is now further down."


@pytest.mark.parametrize(
    "events",
    [
        [activity(status="building"), activity(ADA[:2]), activity(ADA)],
        returning(ADA),
        [*call("c"), result("c", json.dumps(envelope(ADA)))],
        [*call("c"), result("c", json.dumps({"result": envelope(ADA)}))],
        call("c", "render_a2ui", ARGUMENTS),
        [*returning(ADA), activity(ADA, "a2ui-surface-c")],
        [*call("c", "render_a2ui", ARGUMENTS), activity(ADA, "a2ui-surface-c")],
        [
            *call("outer", "generate_a2ui"),
            *call("bad", "render_a2ui", '{"components": 1}'),
            *call("good", "render_a2ui", ARGUMENTS),
            result("outer", envelope(ADA)),
        ],
        [
            *call("outer", "renamed"),
            *call("inner", "render_a2ui", ARGUMENTS),
            result("outer", envelope(ADA)),
        ],
        [
            *call("outer", "generate_a2ui"),
            *call("inner", "render_a2ui", ARGUMENTS),
            activity(ADA, "a2ui-surface-outer"),
            result("outer", envelope(ADA)),
        ],
    ],
)
def test_a_surface_is_drawn_once_however_it_arrives(events):
    screen = Screen()
    screen.page.hear(STARTED)
    for each in events:
        screen.page.hear(each)
        assert screen.words.count("Save") <= 1 or "renamed" in str(events)
    screen.page.hear(FINISHED).close()
    assert screen.words == screen.reload().words == DRAWN
    assert not screen.page.thread.questions
    assert len(screen.page.requests) == 1


def test_a_render_call_is_drawn_as_it_streams_and_answered_with_no_further_run():
    screen = Screen(Page(offer({}, is_invited=True)).say())
    start, _, end = call("c", "render_a2ui")
    screen.page.hear(STARTED, start)
    seen = set()
    for character in ARGUMENTS:
        screen.page.hear(event("TOOL_CALL_ARGS", toolCallId="c", delta=character))
        assert "cannot" not in screen.shown.html
        seen.add(tuple(screen.words))
    assert ("Name", "Building the interface…") in seen
    assert screen.press("save#action") is None
    screen.enter("name#value", "Bo").page.hear(end, FINISHED).close()
    assert "Hello, Bo!" in screen.words
    assert screen.page.said[-1] == '{"status":"rendered"}'
    (request,) = screen.page.requests
    assert request["forwardedProps"] == {"injectA2UITool": True}


def test_a_later_turn_updates_a_surface_and_then_deletes_it():
    screen = Screen().reply(*returning(ADA))
    screen.reply(*returning([message("updateDataModel", path="/name", value="Bo")], "c2"))
    assert screen.words == [MOVED, "Name", "Hello, Bo!", "Save"]
    screen.reply(*returning([message("deleteSurface")], "c3"))
    assert screen.words == [MOVED, MOVED, "The agent removed this interface."]


def test_an_id_that_is_created_again_is_another_surface():
    screen = Screen().reply(*returning(ADA)).enter("name#value", "Bo").reply(*returning(ADA))
    assert screen.words == ["Name", "Hello, Bo!", "Save", *DRAWN]


def test_a_run_may_replace_an_earlier_turns_activity():
    screen = Screen().reply(activity(ADA))
    screen.page.say().hear(STARTED, *text("m", "Wait"))
    assert screen.words == DRAWN
    screen.page.hear(activity(surface([part("root", "Text", text="Done")])))
    assert screen.words == ["Done"]


@pytest.mark.parametrize(
    ("events", "said"),
    [
        ([activity(status="retrying")], "Building the interface again…"),
        ([activity(status="failed", error="No root")], "could not build it: No root"),
        (
            [*call("c"), result("c", '{"code": "a2ui_recovery_exhausted", "error": "No root"}')],
            "could not build it: No root",
        ),
        ([*call("c"), result("c", envelope(ADA)[:60])], "not valid JSON"),
        (call("c", "render_a2ui", ARGUMENTS[:60]), "not valid JSON"),
        (returning([{"beginRendering": {}}]), "It is A2UI v0.8"),
        (returning(ADA[1:]), "“s” was never created"),
        (returning(ADA + ADA), "“s” was created twice"),
        (returning([message("callRendererFunction", version="1.0")]), "“callRendererFunction”"),
        (returning([ADA[0], message("updateComponents", components=[{}])]), "no valid “id”"),
        (returning(ADA[:1]), "“root” was not sent"),
    ],
)
def test_what_cannot_be_drawn_says_why(events, said):
    assert said in " ".join(Screen().reply(*events).words)


def test_a_result_that_only_mentions_a2ui_draws_nothing():
    assert Screen().reply(*call("c"), result("c", "a2ui_operations is a key.")).words == []


def test_a_press_reports_its_action_once_and_only_in_its_own_run():
    screen = Screen().reply(*returning(surface(FORM, sendDataModel=True)))
    screen.enter("name#value", "李").press("save#action")
    request = screen.page.requests[-1]
    assert request["messages"][-1] == {
        "id": request["messages"][-1]["id"],
        "role": "user",
        "content": 'Save\n\nUser performed action "save" on surface "s" (component: save).'
        ' Context: {"who":"李"}\nData model: {"name":"李"}',
    }
    action = {"name": "save", "surfaceId": "s", "sourceComponentId": "save"}
    action |= {"context": {"who": "李"}, "timestamp": "1970-01-01T00:00:00.000+00:00"}
    assert request["forwardedProps"] == {
        "a2uiAction": {"userAction": action},
        "a2uiClientDataModel": {"version": "v0.9", "surfaces": {"s": {"name": "李"}}},
    }
    assert screen.reply().page.say().requests[-1]["forwardedProps"] == {}


def test_behind_the_middleware_the_report_is_left_to_it():
    screen = Screen().reply(*returning(ADA), activity(ADA, "a2ui-surface-c"))
    assert screen.press("save#action")["content"] == "Save"
    assert screen.context == {"who": "Ada"}
