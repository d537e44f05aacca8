import json
import random
import time

from playwright.sync_api import expect

from support.keeping import (
    CLOCK,
    FORMAT_1,
    choose,
    holds,
    new_chat,
    settings,
    store,
    stored,
    switch,
    titles,
    until,
    wait_for_words,
    wait_until_saved,
    words,
)
from support.puppet import called, returned, said

APPROVAL = {"id": "ask", "reason": "tool_call", "toolCallId": "c"}
BLOCKED = """for (const name of ["indexedDB", "localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("", "SecurityError"); } });
"""
WATCH_STORAGE = """{
  const { transaction } = IDBDatabase.prototype;
  Object.assign(window, { connections: new Set(), persisted: 0 });
  IDBDatabase.prototype.transaction = function (...given) {
    connections.add(this);
    return transaction.apply(this, given);
  };
  navigator.storage.persist = async () => ++persisted > 0;
}"""
FAIL_ONE_WRITE = """() => {
  const { commit } = IDBTransaction.prototype;
  IDBTransaction.prototype.commit = function () {
    if (!this.objectStoreNames.contains("records")) return commit.call(this);
    IDBTransaction.prototype.commit = commit;
    this.abort();
  };
}"""


def exchange(chat, puppet, question, answer):
    puppet.run(*said(answer, f"answer-{len(puppet.requests)}"))
    chat.ask(question)
    return chat


def summary(name):
    return [[name], json.dumps({"id": name, "line": "chat", "title": name, "updated": 1})]


def test_a_thread_stored_in_format_1_opens_and_goes_on(chat, puppet):
    store(chat, puppet.url, **json.loads((FORMAT_1 / "stored.json").read_text("utf-8")))
    switch(chat.reload(), "订单 42")
    assert words(chat)[-3:] == ["Refund it", "Refunded", "Done: 已退款。"]
    assert chat.thread()["state"] == {"order": 42, "paid": True}
    expect(chat.composer).to_have_value("Thanks, and")
    expect(chat.transcript).to_contain_text("2 / 2")
    exchange(chat, puppet, "More", "Yes")
    assert words(wait_until_saved(chat).reload())[-3:] == ["Done: 已退款。", "More", "Yes"]


def test_an_open_approval_and_the_state_are_back_after_a_reload(chat, puppet):
    state = {"type": "STATE_SNAPSHOT", "snapshot": {"step": 1}}
    puppet.run(state, *called("pay", {}), outcome={"type": "interrupt", "interrupts": [APPROVAL]})
    before = chat.ask("Pay")
    assert chat.reload().wait_for("waiting").thread() == before
    puppet.run(returned("paid"), *said("Paid"))
    chat.button("Allow").click()
    wait_for_words(chat, "Pay", "paid", "Paid")
    [answer] = puppet.requests[1]["resume"]
    assert (answer["interruptId"], puppet.requests[1]["state"]) == ("ask", {"step": 1})


def test_each_thread_has_its_own_draft(chat, puppet):
    exchange(chat, puppet, "One", "1").composer.fill("For one")
    expect(new_chat(chat).composer).to_have_value("")
    chat.composer.fill("For a new one")
    expect(chat.reload().composer).to_have_value("For a new one")
    expect(switch(chat, "One").composer).to_have_value("For one")
    exchange(chat, puppet, "For one, sent", "2")
    expect(new_chat(chat).composer).to_have_value("For a new one")
    assert not holds(chat, "For one", "drafts")


def test_saving_costs_what_changed_and_the_log_is_folded_into_a_checkpoint(chat, puppet):
    exchange(chat, puppet, "Long", "word " * 20_000)
    until(lambda: holds(chat, " checkpoint "))
    [checkpoint] = stored(chat)["records"]
    first, *later = stored(wait_until_saved(exchange(chat, puppet, "Short", "Yes")))["records"]
    assert first == checkpoint
    assert 0 < sum(len(text) for _, text in later) < 2000


def test_a_full_store_is_told_and_all_is_saved_once_there_is_room(visit, puppet, booth):
    chat = visit(agent=puppet.url)
    devtools = chat.page.context.new_cdp_session(chat.page)
    devtools.send("Storage.overrideQuotaForOrigin", {"origin": booth.url, "quotaSize": 1})
    noise = random.Random(0).randbytes(20_000).hex(" ", 4)
    exchange(chat, puppet, "One", noise)
    expect(chat.alerts).to_contain_text("storage is full")
    devtools.send("Storage.overrideQuotaForOrigin", {"origin": booth.url})
    exchange(new_chat(chat), puppet, "Other", "thread")
    exchange(switch(chat, "One"), puppet, "Two", "2")
    expect(chat.alerts).to_have_count(0)
    assert words(chat.reload()) == ["One", noise, "Two", "2"]


def test_one_failed_write_is_made_up_for(chat, puppet):
    wait_until_saved(exchange(chat, puppet, "One", "1")).page.evaluate(FAIL_ONE_WRITE)
    exchange(chat, puppet, "Two", "2")
    until(lambda: holds(chat, " checkpoint "))
    assert words(chat.reload()) == ["One", "1", "Two", "2"]


def test_a_blocked_store_is_told_and_the_chat_goes_on(visit, puppet):
    chat = exchange(visit(agent=puppet.url, script=BLOCKED), puppet, "One", "1")
    expect(chat.alerts).to_contain_text("not being saved")
    exchange(new_chat(chat), puppet, "Other", "thread")
    exchange(switch(chat, "One"), puppet, "Two", "2")
    assert words(chat) == ["One", "1", "Two", "2"]


def test_a_restore_fails_quietly_a_switch_aloud_and_neither_destroys_anything(visit, chat, puppet):
    records = [[["newer", 1], "1 99 checkpoint {}"], [["torn", 1], '1 1 actions [["Sent",']]
    threads = [summary("newer"), summary("torn"), [["odd"], "{"]]
    store(chat, puppet.url, records=records, threads=threads)
    chat = visit(agent=puppet.url, route="#/t/torn", beside=chat)
    expect(titles(chat)).to_have_count(2)
    expect(chat.alerts).to_have_count(0)
    url = exchange(chat, puppet, "Fresh", "Yes").page.url
    for name, cause in (("newer", "a newer Booth wrote it"), ("torn", "it is damaged")):
        titles(chat).filter(has_text=name).click()
        expect(chat.alerts).to_contain_text(cause)
        expect(chat.page).to_have_url(url)
        assert words(chat) == ["Fresh", "Yes"]
    until(lambda: holds(chat, "Yes"))
    kept = stored(chat)
    assert all(row in kept["records"] for row in records)
    assert all(row in kept["threads"] for row in threads)


def test_a_thread_that_a_newer_page_has_added_to_goes_on_as_a_copy(chat, puppet):
    before = stored(wait_until_saved(exchange(chat, puppet, "One", "1")))["records"]
    name, number = before[-1][0]
    newer = [[name, number + 1], f"{number + 1} 99 actions []"]
    store(chat, puppet.url, records=[newer])
    exchange(chat, puppet, "Two", "2")
    expect(chat.alerts).to_contain_text("kept as a copy")
    until(lambda: holds(chat, " checkpoint "))
    assert words(chat.reload()) == ["One", "1", "Two", "2"]
    assert [row for row in stored(chat)["records"] if row[0][0] == name] == [*before, newer]


def test_a_message_written_while_the_page_starts_joins_the_stored_thread(chat, puppet):
    [[key, text]] = stored(wait_until_saved(exchange(chat, puppet, "One", "1")))["threads"]
    store(chat, puppet.url, threads=[[key, json.dumps(json.loads(text) | {"title": "Mine"})]])
    held = []
    chat.page.route("**/settings.json", lambda route: held.append(route))
    chat.page.reload()
    puppet.run(*said("2", "second"))
    chat.send("Early")
    until(lambda: chat.page.evaluate("1") and held)[0].continue_()
    expect(chat.answers).to_have_text(["1", "2"])
    assert words(chat) == ["One", "1", "Early", "2"]
    expect(titles(chat)).to_have_text(["Mine"])


def test_format_1_is_searched_whole_and_its_unsent_answers_go_to_no_agent(visit, puppet):
    logs = json.loads((FORMAT_1 / "logs.json").read_text("utf-8"))
    names = {"two": "one of two allowed", "flight": "an answer in flight"}
    chat = visit(agent=puppet.url, script=settings(agents=[{"url": puppet.url, "id": "new"}]))
    store(chat, puppet.url, **json.loads((FORMAT_1 / "stored.json").read_text("utf-8")))
    for name, case in names.items():
        lines = [  # as if it were seconds ago
            line.replace("1800000000.0", str(time.time())) for line in logs[case]["records"]
        ]
        records = [[[name, number], line] for number, line in enumerate(lines, 1)]
        store(chat, puppet.url, records=records, threads=[summary(name)])
    expect(titles(chat.reload())).to_have_count(3)
    chat.page.get_by_role("searchbox").fill("let me")  # only in a version that is not shown
    expect(titles(chat)).to_have_text(["订单 42"])
    chat.page.get_by_role("searchbox").fill("")

    expect(switch(chat, "flight").transcript).to_contain_text("the page was closed")
    expect(switch(chat, "two").alerts).to_contain_text("did not record its agent")
    expect(chat.button("Allow")).to_have_count(2)
    until(lambda: not holds(chat, ' 1 actions [["Answered","ask-a"'))
    chat.button("Deny").first.click()
    expect(chat.reload().button("Deny")).to_have_count(1)
    assert puppet.requests == []
    puppet.run(*said("Fine"))
    chat.button("Deny").click()
    expect(chat.answers.last).to_have_text("Fine")
    assert [each["payload"]["approved"] for each in puppet.requests[0]["resume"]] == [False] * 2


def test_the_page_asks_to_persist_and_outlives_a_closed_and_a_cleared_database(
    visit, puppet, booth
):
    chat = exchange(visit(agent=puppet.url, script=WATCH_STORAGE), puppet, "One", "1")
    until(lambda: chat.page.evaluate("window.persisted") == 1)
    wait_until_saved(chat).page.evaluate("connections.forEach((each) => each.close())")
    exchange(chat, puppet, "Two", "2")
    until(lambda: holds(chat, " changes "))
    devtools = chat.page.context.new_cdp_session(chat.page)
    devtools.send("Storage.clearDataForOrigin", {"origin": booth.url, "storageTypes": "indexeddb"})
    exchange(chat, puppet, "Three", "3")
    until(lambda: holds(chat, " checkpoint "))
    expect(chat.alerts).to_have_count(0)
    assert words(chat.reload()) == ["One", "1", "Two", "2", "Three", "3"]


def test_a_deletion_while_the_desk_is_out_of_reach_gets_there_later(visit, booth):
    def at_desk():
        return chat.page.request.get(f"{booth.url}/api/chat/sessions").json()

    chat = visit(script=CLOCK)
    chat.ask("Where is order A-1024?")
    assert len(at_desk()) == 1
    wait_until_saved(chat).page.evaluate("hurry = [14, 17]")
    chat.page.context.set_offline(True)
    choose(chat, "Where is order", "Delete")
    until(lambda: holds(chat, '"deleted":-1', "threads"))
    chat.page.goto("about:blank")
    chat.page.context.set_offline(False)
    assert len(at_desk()) == 1
    chat.open(booth.url)
    until(lambda: holds(chat, '"deleted":-2', "threads"))
    assert at_desk() == []
