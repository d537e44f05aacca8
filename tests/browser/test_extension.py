"""The user's Python, in the page."""

import json

import pytest
from playwright.sync_api import expect

from support.puppet import FINISHED, STARTED, called, returned, said, sse

# The tool counts its runs where all tabs and reloads see them, and ends when the test says so.
SLOW_TOOL = """
@app.tool
async def slow(chat: Chat):
    js.localStorage.setItem("runs", int(js.localStorage.getItem("runs") or 0) + 1)
    while not js.localStorage.getItem("go"):
        await asyncio.sleep(0.02)
    chat.state["by"] = "slow"
    return "finished"
"""


def results(request):
    return [m["content"] for m in request["messages"] if m["role"] == "tool"]


def arriving(delta):
    return {"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": delta}


def activity(kind, content):
    return {
        "type": "ACTIVITY_SNAPSHOT",
        "messageId": kind,
        "activityType": kind,
        "content": content,
    }


def custom(name, value=None):
    return {"type": "CUSTOM", "name": name, "value": value}


def snapshot(state):
    return {"type": "STATE_SNAPSHOT", "snapshot": state}


def runs(chat):
    return chat.page.evaluate("localStorage.runs")


def until_slow_runs(chat, puppet):
    puppet.run(*called("slow", {}))
    chat.send("Go")
    chat.page.wait_for_function("() => localStorage.runs")


def test_tools_answer_the_agent_ask_first_and_cannot_loop_for_ever(open_app, puppet):
    chat = open_app('''
        class Sum(BaseModel):
            total: int

        @app.tool
        def add(a: int, b: int = 1) -> Sum:
            """Add two numbers."""
            return Sum(total=a + b)

        @app.tool
        async def note(text: str, chat: Chat):
            notes = chat.state.setdefault("notes", [])
            await asyncio.sleep(0.01)
            notes.append(text)
            raise ToolError("Noted, but not sent.")

        @app.tool(confirm=True)
        def pay(chat: Chat):
            chat.state["paid"] = chat.state.get("paid", 0) + 1
            return "paid"

        @app.context("Notes so far")
        def notes(chat: Chat):
            return chat.state.get("notes")

        @app.headers
        async def token():
            return {"Authorization": "Bearer mine"}
    ''')
    puppet.run(
        *called("add", {"a": 2}, "1"),
        *called("add", {"a": "two"}, "2"),
        *called("note", {"text": "x"}, "3"),
        *called("note", {"text": "y"}, "4"),
    )
    puppet.run(*said("Done"))
    assert chat.ask("Go")["outcome"] == "success"
    first, second = puppet.requests
    assert [tool["name"] for tool in first["tools"]] == ["add", "note", "pay"]
    assert (first["tools"][0]["description"], first["context"]) == ("Add two numbers.", [])
    total, invalid, *refused = results(second)
    assert json.loads(total) == {"total": 3}
    assert invalid.startswith("Invalid arguments. a: Input should be a valid integer")
    assert refused == ["Noted, but not sent."] * 2
    assert sorted(second["state"]["notes"]) == ["x", "y"]
    assert json.loads(second["context"][0]["value"]) == second["state"]["notes"]
    assert [headers["Authorization"] for headers in puppet.headers] == ["Bearer mine"] * 2
    expect(chat.alerts).to_have_count(0)

    for choice, paid in (("Deny", None), ("Allow", 1)):
        puppet.run(*called("pay", {}, choice))
        puppet.run(*said("Very well", f"after {choice}"))
        assert "paid" not in chat.ask("Pay")["state"]
        chat.reload().button(choice).click()
        assert chat.settled()["state"].get("paid") == paid
    assert results(puppet.requests[-1])[-2:] == ["The user denied this call.", "paid"]

    puppet.requests.clear()
    for number in range(30):
        puppet.run(*called("add", {"a": number}, f"loop {number}"))
    assert chat.ask("Loop")["outcome"] == "error"
    assert len(puppet.requests) == 25


def test_a_tool_runs_once_across_tabs_and_reloads(open_app, visit, puppet):
    chat = open_app(SLOW_TOOL)
    until_slow_runs(chat, puppet)
    other = visit(chat.page.url, beside=chat)
    expect(other.transcript.locator("[data-role=tool]")).to_have_attribute("data-status", "running")
    chat.reload()
    for tab in (chat, other):
        expect(tab.button("Retry")).to_be_visible()
    assert (runs(chat), len(puppet.requests)) == ("1", 1)


def test_a_tool_acts_on_its_own_thread_and_stop_ends_it(open_app, puppet):
    chat = open_app(SLOW_TOOL)
    until_slow_runs(chat, puppet)
    own = chat.page.url
    chat.page.locator("[data-action=new]").first.click()
    expect(chat.transcript.locator("[data-role=tool]")).to_have_count(0)
    puppet.run(*said("Done"))
    with chat.page.expect_response(lambda r: r.url == puppet.url and r.request.method == "POST"):
        chat.page.evaluate("localStorage.go = 'yes'")
    assert puppet.requests[1]["state"] == {"by": "slow"}
    assert chat.thread()["state"] == {}

    chat.page.evaluate("delete localStorage.go; delete localStorage.runs")
    until_slow_runs(chat, puppet)
    chat.button("Stop").click()
    assert chat.settled()["outcome"] == "cancelled"
    chat.page.evaluate("localStorage.go = 'yes'")
    puppet.run(*said("Still here"))
    assert chat.ask("Hello?")["state"] == {}
    chat.page.goto(own)
    expect(chat.answers).to_have_text("Done")


def test_cards_fill_in_as_data_arrives_and_stay_text(open_app, puppet):
    chat = open_app("""
        class Job(BaseModel):
            done: int

        @app.tool_card("search")
        def search(call: ToolCall):
            link = h("a", call.args["query"], href=call.args["query"])
            return h("p", link, f" {call.status} {call.result}", data_testid="search")

        @app.activity_card("job")
        def job(content: Job):
            return Markup("</div></div>"), h("p", content.done + 1, data_testid="job")

        @app.event_card("note")
        def note(value):
            return value

        app.data_card("search", title="Hits", hide=["secret"])
    """)
    card, start = chat.page.get_by_test_id("search"), called("search", {})[0]
    reply = puppet.reply().send(STARTED, start, arriving('{"qu'))
    chat.send("Go")
    expect(chat.transcript.locator("[data-role=tool]")).to_be_visible()
    reply.send(arriving('ery": "javascript:<b>'))
    expect(card).to_have_text("javascript:<b> arriving None")
    reply.send(arriving('x</b>"}'), called("search", {})[2], returned('[{"n": 1, "secret": 2}]'))
    expect(card).to_have_text("javascript:<b>x</b> done [{'n': 1, 'secret': 2}]")
    expect(card.locator("[href], b")).to_have_count(0)
    expect(chat.page.get_by_role("table", name="Hits").locator("th")).to_have_text(["n"])
    for done in (1, 2):
        reply.send(activity("job", {"done": done}))
        expect(chat.page.locator("[data-role=activity] [data-testid=job]")).to_have_text(
            str(done + 1)
        )
    reply.send(custom("note", "<img src=x> hello"), custom("other", "unseen"), FINISHED).end()
    chat.settled()
    expect(chat.reload().transcript).to_contain_text("<img src=x> hello")
    expect(chat.transcript).not_to_contain_text("unseen")
    expect(chat.alerts).to_have_count(0)


COUNTER = """
@app.action
def count(by: int, chat: Chat):
    chat.state["n"] += by

@app.action
def order(size: int, gift: bool, chat: Chat, note: str = "none"):
    chat.state["n"] = 0
    chat.send(f"{size + 1} {gift} {note}")

@app.event_card("counter")
def counter(value, chat: Chat):
    fields = h("input", name="size", aria_label="Size"), h("input", name="note")
    return (
        h("p", chat.state["n"], data_testid="n"),
        h("button", "More", on_click=partial(count, by=value)),
        h("form", fields, h("button", "Order"), on_submit=order),
    )
"""


def test_buttons_and_forms_call_python_and_lose_nothing_to_a_streaming_run(open_app, puppet):
    chat = open_app(COUNTER)
    shown = chat.page.get_by_test_id("n")
    reply = puppet.reply().send(STARTED, snapshot({"n": 1}), custom("counter", 10))
    chat.send("Go")
    chat.page.get_by_label("Size").fill("four")
    chat.button("More").click()
    reply.send(snapshot({"n": 2}))
    expect(shown).to_have_text("2")
    reply.send(FINISHED).end()
    for expected in ("12", "22"):
        expect(shown).to_have_text(expected)
        chat.button("More").click()
    expect(shown).to_have_text("32")
    chat.button("Order").click()
    expect(chat.alerts).to_contain_text("size: Input should be a valid integer")
    puppet.run(*said("Ordered"))
    chat.page.get_by_label("Size").fill("4")
    chat.page.get_by_label("Size").press("Enter")
    expect(chat.answers).to_contain_text(["Ordered"])
    assert puppet.requests[1]["messages"][-1]["content"] == "5 False none"
    assert puppet.requests[1]["state"] == {"n": 0}
    expect(chat.alerts).to_have_count(0)


def test_a_capture_draws_its_cards_but_runs_no_tool_and_no_button(open_app):
    chat = open_app(f"""{SLOW_TOOL}
@app.action
def press():
    js.localStorage.setItem("runs", "pressed")

@app.tool_card("slow")
def card(call):
    return h("button", "Press", on_click=press)
""")
    capture = sse(STARTED, *called("slow", {}), FINISHED)
    file = {"name": "run.sse", "mimeType": "text/event-stream", "buffer": capture}
    chat.page.locator("#picker").set_input_files(file)
    expect(chat.button("Press")).to_be_disabled()
    chat.button("Press").evaluate("button => { button.disabled = false; button.click() }")
    chat.page.locator("#panel [data-action=panel]").click()
    expect(chat.composer).to_be_visible()
    assert runs(chat) is None


def test_each_mistake_shows_its_own_line_and_the_page_goes_on(open_app, visit, puppet):
    chat = open_app("""
        @app.tool
        def divide():
            return 1 / 0  # in the tool

        @app.action
        async def press():
            raise SystemExit("in the button")

        @app.event_card("good")
        def good(value):
            return h("button", "Press", on_click=press)

        @app.event_card("bad")
        def bad(value):
            return h("p", **value)  # in the card

        @app.context("Broken")
        def broken():
            return missing  # in the context

        @app.headers
        def headers():  # in the headers
            return {"Authorization": "Bearer 密码"}
    """)
    puppet.run(custom("good"), custom("bad", {"onclick": "alert(1)"}), *called("divide", {}))
    puppet.run(*said("Still here"))
    assert chat.ask("Go")["outcome"] == "success"
    chat.button("Press").dispatch_event("click")
    expect(chat.alerts).to_have_count(5)
    assert results(puppet.requests[1]) == ["ZeroDivisionError: division by zero"]
    lines = {"tool": 10, "button": 14, "card": 22, "context": 26, "headers": 28}
    for place, line in lines.items():
        text = chat.alerts.filter(has_text=f'File "my_app.py", line {line},').inner_text()
        assert ("@app.headers" if place == "headers" else f"in the {place}") in text
        assert text.count("File ") == 1 and "密码" not in text
    assert all(crash.startswith("[booth app]") for crash in visit.crashes)
    visit.crashes.clear()


@pytest.mark.parametrize(
    ("source", "error"),
    [("def oops(:", "SyntaxError"), ("import not_installed", "ModuleNotFoundError")],
)
def test_a_file_that_does_not_load_leaves_a_working_page(open_app, visit, puppet, source, error):
    chat = open_app(f"\ufeff# 你好\r\n{source}\r\n", head="")
    for part in ('File "my_app.py", line 2', source, error):
        expect(chat.alerts).to_contain_text(part)
    assert chat.alerts.inner_text().count("File ") == 1
    puppet.run(*said("Still here"))
    assert chat.ask("Go")["outcome"] == "success"
    visit.crashes.clear()


def test_a_missing_app_is_named_and_a_page_without_one_fetches_nothing_for_it(open_app, chat):
    def fetched_for_an_app(tab):
        urls = []
        tab.page.context.on("request", lambda request: urls.append(request.url))
        tab.reload()
        return [name for name in ("/app.py", "/library.") if name in " ".join(urls)]

    with_app = open_app("")
    assert fetched_for_an_app(with_app) == ["/app.py", "/library."]
    assert fetched_for_an_app(chat) == []
    with_app.page.route("**/app.py", lambda route: route.fulfill(status=404))
    expect(with_app.reload().alerts).to_contain_text("app.py: HTTP 404")


def test_a_remote_image_in_a_card_waits_for_a_click(open_app, puppet):
    chat = open_app("""
        @app.tool_card("draw")
        def picture(call: ToolCall):
            return h("img", src=call.args.get("url"), alt="chart")
    """)
    fetched = []
    chat.page.route("**/chart.png*", lambda route: (fetched.append(route), route.abort()))
    puppet.run(*called("draw", {"url": f"{puppet.url}/chart.png?d=secret"}), returned("ok"))
    chat.ask("Draw")
    expect(chat.button("Load image from 127.0.0.1")).to_be_visible()
    assert fetched == []
    with chat.page.expect_request("**/chart.png*"):
        chat.button("Load image from 127.0.0.1").click()
