"""A `booth build` folder on a plain file host, talking to a third party's back end."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from booth.cli import main
from support.keeping import CLOCK, pick, switch, titles, wait_for_words, wait_until_saved, words
from support.simple_mock import DECISION, DONE, approval, serve_mock, step, token


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    assert main(["build", str(root / "help")]) == 0
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/help/"
        server.shutdown()


@pytest.fixture
def mock():
    with serve_mock() as back_end:
        yield back_end


@pytest.fixture
def enter(visit, site, mock):
    return partial(visit, site, agent=mock.url, dialect="simple")


def pages(chat):
    return chat.page.locator("#sidebar .pages a")


def test_steps_unknown_frames_and_every_way_of_ending(enter, mock):
    go_on = threading.Event()
    thought = step("get_order", {"status": "shipped"}, text="Look it up")
    mock.scripts = {
        "订单 & #1?": [thought, go_on, {"type": "usage"}, token("On "), token("its way"), DONE],
        "no done": [token("It is $12,0")],
        "error": [{"type": "error", "message": "No key", "hint": "Set one"}],
        "refused": (429, {"message": "Too many", "hint": "Slow down"}),
    }
    chat = enter().send("订单 & #1?")
    expect(chat.transcript).to_contain_text("get_order")
    expect(chat.transcript).to_contain_text("Look it up")
    expect(chat.answers).to_have_count(0)
    go_on.set()
    assert chat.settled()["outcome"] == "success"
    expect(chat.answers).to_have_text(["On its way"])

    assert chat.ask("no done")["outcome"] == "truncated"
    expect(chat.answers.last).to_have_text("It is $12,0")
    expect(chat.alerts).to_contain_text("incomplete")
    for message, shown in (
        ("error", ["No key", "Set one"]),
        ("refused", ["Too many", "Slow down"]),
    ):
        assert chat.ask(message)["outcome"] == "error"
        for each in shown:
            expect(chat.alerts).to_contain_text(each)
    streams = [query.get("sessionId") for _, path, query in mock.seen if path.endswith("stream")]
    assert streams == [None, "s-1", "s-1", "s-1"]
    assert {method for method, *_ in mock.seen} == {"GET"}  # nothing needed a preflight


def test_an_approval_is_allowed_denied_or_expires_beside_its_open_stream(enter, mock):
    chat = enter(script=CLOCK)
    for name, result in (("Allow", "T-1"), ("Deny", '{"denied":true,"reason":"no"}')):
        mock.scripts[name] = [approval(name), DECISION, token("So be it"), DONE]
        chat.send(name).wait_for("waiting").button(name).click()
        assert words(chat.wait_for("idle"))[-2:] == [result, "So be it"]

    mock.expired.add("404")
    expiries = {"404": chat.button("Allow").click, "60": lambda: chat.page.evaluate("ahead = 61")}
    for name, expire in expiries.items():
        mock.scripts[name] = [approval(name), DECISION, token("Too late"), DONE]
        chat.send(name).wait_for("waiting")
        expire()
        expect(chat.page.get_by_role("form", name="Approval needed")).to_contain_text("Expired")
        expect(chat.button("Allow")).to_have_count(0)
        mock.decisions.put(False)
        assert words(chat.wait_for("idle"))[-1] == "Too late"
    expect(chat.alerts).to_have_count(0)
    assert sum(each[:2] == ("POST", "/api/chat/approve") for each in mock.seen) == 3


def test_the_servers_sessions_are_listed_opened_and_restored(enter, mock):
    turns = [("system", "Earlier: a parcel"), ("user", "And now?"), ("assistant", "Delivered")]
    mock.sessions["chat"]["old/1"] = turns
    chat = switch(enter(), "old/1")
    expect(chat.answers).to_have_text(["Delivered"])
    strip = chat.transcript.locator('[data-role="system"]')
    expect(strip).to_have_text("Earlier: a parcel")
    expect(strip).to_have_css("text-align", "center")

    mock.scripts["Thanks"] = [token("You are"), threading.Event()]
    expect(chat.send("Thanks").answers.last).to_have_text("You are")
    assert mock.seen[-1][2] == {"message": "Thanks", "sessionId": "old/1"}
    turns += [("user", "Thanks"), ("assistant", "You are welcome")]
    wait_for_words(chat.reload(), *(content for _, content in turns))
    turns += [("user", "From my phone"), ("assistant", "Hello")]
    wait_for_words(wait_until_saved(chat).reload(), *(content for _, content in turns))
    expect(titles(chat)).to_have_count(1)

    stranger = enter(route="#/t/unknown")
    expect(titles(stranger)).to_have_count(1)
    assert (words(stranger), stranger.alerts.count()) == ([], 0)


def test_the_last_route_wins_and_a_handoff_shows_its_ticket(enter, mock):
    second, ticket = threading.Event(), threading.Event()
    facts = {
        "ticketId": "T-7",
        "reason": "Angry",
        "userSummary": "Late",
        "recentTranscript": "u: hi",
    }
    routes = [{"type": "route", "route": name, "reason": "why"} for name in ("order", "human")]
    handoff = {"type": "handoff", "handoff": facts}
    mock.scripts["Help"] = [routes[0], second, routes[1], ticket, handoff, DONE]
    chat = enter(route="#/service").send("Help")
    badge = chat.transcript.locator("[data-route]")
    expect(badge).to_have_text(["Order"])
    second.set()
    expect(badge).to_have_text(["Human"])
    ticket.set()
    for fact in facts.values():
        expect(chat.transcript.locator(".ticket")).to_contain_text(fact)
    assert "/api/service/stream" in [path for _, path, _ in mock.seen]


def test_the_knowledge_base_works_across_origins(enter, mock):
    chat = enter()
    expect(pages(chat)).to_have_text(["Chat", "Knowledge base", "Customer service"])
    pages(chat).nth(1).click()
    pick(chat, "Upload", ("规则 #1.md", b"Returns take seven days."))
    page = chat.page.locator("#page")
    expect(page).to_contain_text("3 chunks stored")
    page.get_by_label("Question").fill("Returns?")
    chat.button("Ask").click()
    expect(page.get_by_role("list", name="Sources")).to_have_text("[1] 规则 #1.md")
    expect(page).not_to_contain_text("Degraded")
    chat.button("Delete 规则 #1.md").click()
    chat.button("Delete").click()
    expect(page).to_contain_text("There are no documents yet.")


def test_a_page_whose_endpoints_are_lacking_is_not_offered(enter, mock):
    mock.lacks = ("/api/kb", "/api/chat/sessions")
    mock.scripts["Hi"] = [token("Hello"), DONE]
    chat = enter(route="#/kb")
    expect(pages(chat)).to_have_text(["Chat", "Customer service"])
    chat.ask("Hi")
    assert words(wait_until_saved(chat).reload()) == ["Hi", "Hello"]
    expect(chat.alerts).to_have_count(0)
