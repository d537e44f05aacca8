"""What the agent did: tool cards, data cards, subagents, state and usage."""

import csv
import json

from playwright.sync_api import expect

from support.puppet import FINISHED, STARTED, called, returned, said


def cards_of(chat):
    return chat.page.locator('[data-role="tool"]')


def test_a_card_follows_its_call_and_shows_all_of_it(chat, puppet):
    chat.page.clock.set_fixed_time(1_800_000_000)
    start, _, end = called("search", {})
    more = {"type": "TOOL_CALL_ARGS", "toolCallId": "c"}
    reply = puppet.reply().send(STARTED, *said("Looking."), start, {**more, "delta": '{"q":"te'})
    chat.send("Go")
    card = cards_of(chat)
    expect(card).to_have_attribute("data-status", "arriving")
    card.get_by_role("button").click()
    expect(card.get_by_role("group")).to_have_text('{ "q": "te')
    reply.send({**more, "delta": 'a","id":12345678901234567890}'}, end)
    expect(card).to_have_attribute("data-status", "running")
    result = {"rows": [{"n": n} for n in range(3000)]}
    chat.page.clock.set_fixed_time(1_800_000_002.5)
    reply.send(returned(json.dumps(result)))
    reply.send(*said("Found.", "2"), FINISHED).end()
    chat.settled()
    expect(card.get_by_role("button")).to_have_text("search2.5 sDone")
    arguments, shown = card.get_by_role("group").all()
    assert arguments.text_content() == '{\n  "q": "tea",\n  "id": 12345678901234567890\n}'
    assert shown.text_content() == json.dumps(result, indent=2)
    assert shown.evaluate("(it) => it.clientHeight < 500 && it.scrollHeight > 50_000")
    expect(chat.page.get_by_role("table")).to_have_count(0)  # the settings do not name this tool
    expect(chat.answers.first.get_by_role("button")).to_have_count(0)
    expect(chat.answers.last.get_by_role("button")).to_have_count(2)


def test_a_snapshot_that_renames_a_result_leaves_one(chat, puppet):
    reply = puppet.reply().send(STARTED, *called("search", {}), returned("found once"))
    chat.send("Go")
    expect(cards_of(chat)).to_have_attribute("data-status", "done")
    *earlier, result = chat.thread()["messages"]
    messages = [*earlier, {**result, "id": "another"}]
    reply.send({"type": "MESSAGES_SNAPSHOT", "messages": messages}, FINISHED).end()
    assert chat.settled()["messages"] == messages
    expect(chat.transcript.get_by_text("found once")).to_have_count(1)


def test_stop_during_a_call_says_that_it_may_have_run_and_the_next_history_is_whole(chat, puppet):
    puppet.reply().send(STARTED, *called("slow", {}))
    chat.send("Go")
    expect(cards_of(chat)).to_have_attribute("data-status", "running")
    chat.button("Stop").click()
    expect(chat.transcript).to_contain_text("Stopped.")
    expect(chat.alerts).to_have_count(0)
    puppet.run(*said("Fine"))
    chat.ask("Something else")
    _, _, answer, last = puppet.requests[-1]["messages"]
    assert (answer["toolCallId"], answer["error"], last["role"]) == ("c", "cancelled", "user")
    expect(cards_of(chat)).to_have_attribute("data-status", "unknown")


def test_results_show_their_images_files_and_tables(visit):
    chat = visit()
    chat.button("Call a few tools").click()
    chat.settled()
    expect(cards_of(chat).locator(".status")).to_have_text(["Done", "Done", "Failed"])
    expect(chat.page.get_by_alt_text("rainfall.png")).to_have_js_property("naturalHeight", 180)
    with chat.page.expect_download() as file:
        chat.page.get_by_role("link", name="rainfall.csv").click()
    assert file.value.path().read_text().startswith("day,millimetres\nMon,4")

    chat.ask("List the stock in a table")
    table = chat.page.get_by_role("table", name="Tea in stock")
    expect(table.locator("th")).to_have_text(["SKU", "Product", "Price", "In stock"])
    expect(table.locator("tbody tr")).to_have_count(10)
    assert table.bounding_box()["y"] < chat.answers.last.bounding_box()["y"]
    with chat.page.expect_download() as file:
        chat.button("Export CSV").click()
    rows = list(csv.reader(file.value.path().read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[1]) == (26, ["T-001", "Dragon Well 50 g", "6.5", "37"])
    chat.button("Show all 25 rows").click()
    expect(table.locator("tbody tr")).to_have_count(25)


def test_reasoning_subagents_and_usage_are_shown_and_state_is_edited_between_runs(visit):
    chat = visit()
    chat.ask("Think it through step by step")
    expect(chat.page.locator('[data-role="reasoning"]')).to_have_count(2)
    nested = chat.page.locator('[data-role="tool"]:has-text("ask_researcher") + .subagent')
    expect(nested).to_contain_text("No reasoning was given for this step.")
    expect(nested.locator('[data-role="tool"]')).to_contain_text("speed of light")
    expect(chat.transcript).to_contain_text("412 in · 168 out")

    chat.send("Plan a trip with me")
    chat.button("Shared state").click()
    panel = chat.page.get_by_role("complementary", name="Shared state")
    expect(panel).to_contain_text("See a museum")
    expect(chat.page.get_by_role("progressbar")).to_have_attribute("value", "3")
    chat.button("Edit state").click()
    editor = panel.get_by_role("textbox")
    editor.fill('{"city": "Lisbon", "days": 1,}')
    chat.button("Save").click()
    expect(chat.alerts).to_contain_text("This is not JSON")
    expect(editor).to_have_value('{"city": "Lisbon", "days": 1,}')
    editor.fill('{"city": "Lisbon", "days": 1}')
    chat.button("Save").click()
    assert chat.ask("Plan a trip with me")["state"]["plan"] == ["Walk through the old town"]
    expect(chat.answers.last).to_contain_text("Lisbon")
