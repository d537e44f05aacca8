"""Odd streams and refusals, as the page meets them."""

import json

from playwright.sync_api import expect

from support.puppet import FINISHED, STARTED, closing, delta, opening, said, sse


def last_words(thread):
    return thread["messages"][-1]["content"]


def test_every_legal_framing_gives_the_same_text(chat, puppet):
    words = "a\u2028b\u0085c\fd 订单"
    for name, end in (("crlf", b"\r\n"), ("cr", b"\r"), ("lf", b"\n")):
        puppet.reply().write(sse(STARTED, *said(words, name), FINISHED).replace(b"\n", end)).end()
        thread = chat.ask(name)
        assert (thread["outcome"], last_words(thread)) == ("success", words)

    puppet.reply().write(
        b"\xef\xbb\xbf"
        + sse(STARTED).replace(b"data: ", b"data:")
        + b": ping\n\ndata:\n\n\n\n"
        + sse(*said("odd")).replace(b", ", b",\ndata: ")
        + sse(FINISHED)
        + b"data: [DONE]\n\n"
    ).end()
    thread = chat.ask("odd")
    assert (thread["outcome"], last_words(thread)) == ("success", "odd")

    puppet.reply().write(sse(STARTED, *said("whole", "w"), FINISHED).rstrip()).end()
    assert chat.ask("no blank line")["outcome"] == "success"
    puppet.reply().write(sse(STARTED, *said("half", "h"), FINISHED)[:-9]).end()
    assert chat.ask("half a frame")["outcome"] == "truncated"


def test_a_cut_inside_a_line_end_or_a_character_loses_nothing(chat, puppet):
    reply = puppet.reply().send(STARTED, opening())
    chat.send("Hello")
    text = ""
    two_lines = sse(delta("!")).replace(b", ", b",\r\ndata: ", 1)
    for frame, cut, adds in (
        (sse(delta("订")), "订".encode()[:2], "订"),
        (sse(delta("😀")), "😀".encode()[:1], "😀"),
        (two_lines, b"\r", "!"),
    ):
        at = frame.index(cut) + len(cut)
        # Once the dot shows, the page has read up to the cut.
        reply.write(sse(delta(".")) + frame[:at])
        expect(chat.answers).to_have_text(text := f"{text}.")
        reply.write(frame[at:])
        expect(chat.answers).to_have_text(text := text + adds)
    reply.write(f"data: {json.dumps(delta('?' + chr(0xD83D)))}\n\n".encode())
    expect(chat.answers).to_have_text(f"{text}?")
    assert chat.thread()["outcome"] is None
    reply.write(f"data: {json.dumps(delta(chr(0xDE00)))}\n\n".encode())
    reply.send(closing(), FINISHED).end()
    assert last_words(chat.settled()) == f"{text}?😀"
    expect(chat.answers).to_have_text(f"{text}?😀")


def test_each_way_of_ending_is_told_for_what_it_is(chat, puppet):
    puppet.reply().send(STARTED, opening(), delta("The refund is $12,0")).end()
    assert chat.ask("How much?")["outcome"] == "truncated"
    expect(chat.answers).to_have_text("The refund is $12,0")
    expect(chat.alerts).to_contain_text("incomplete")
    puppet.run(*said("The refund is $12,000.", "again"))
    chat.button("Retry").click()
    expect(chat.answers).to_have_text("The refund is $12,000.")
    assert chat.settled()["outcome"] == "success"
    assert [each["content"] for each in puppet.requests[-1]["messages"]] == ["How much?"]

    reply = puppet.reply().send(STARTED, {"type": "RUN_ERROR", "message": "Out of credit"})
    chat.send("And now?")
    expect(chat.alerts).to_contain_text("Out of credit")
    with chat.page.expect_event("requestfailed"):
        reply.drop()
    assert chat.settled()["error"]["message"] == "Out of credit"
    expect(chat.alerts).to_contain_text("Out of credit")

    puppet.run()
    assert chat.ask("Anyone?")["outcome"] == "success"
    expect(chat.transcript).to_contain_text("The agent finished with no reply.")
    expect(chat.alerts).to_have_count(0)


def test_a_refusal_names_its_cause_and_what_to_do_and_keeps_the_message(chat, puppet):
    html, data = {"Content-Type": "text/html"}, {"Content-Type": "application/json"}
    detail = {"detail": [{"loc": ["body", "tenant"], "msg": "Field required", "type": "missing"}]}
    page = "<!doctype html><title>Bad Gateway</title><h1>Sign in</h1>"
    for number, (status, headers, body, cause, advice) in enumerate(
        [
            (200, html, page, "a web page", "sign in again"),
            (401, data, "{}", "401", "Sign in again"),
            (422, data, json.dumps(detail), "tenant: Field required", "did not accept"),
            (429, {**data, "Retry-After": "7"}, "{}", "429", "Retry in 7 seconds"),
            (502, html, page, "502", "Retry in a moment"),
            (200, {"Access-Control-Allow-Origin": None}, "", "CORS", "booth serve --agent"),
        ]
    ):
        puppet.reply(status, headers).write(body.encode()).end()
        chat.button("Retry").click() if number else chat.send("My long question")
        expect(chat.alerts).to_contain_text(cause)
        expect(chat.alerts).to_contain_text(advice)
        expect(chat.alerts).not_to_contain_text("<")
        thread = chat.settled()
        assert thread["outcome"] == "error"
        assert [each["content"] for each in thread["messages"]] == ["My long question"]
    assert len(puppet.requests) == 6


def test_an_older_server_that_refuses_newer_fields_still_works(chat, puppet):
    refused = {"loc": ["body", "protocolVersion"], "msg": "Extra inputs are not permitted"}
    puppet.reply(422).write(json.dumps({"detail": [refused]}).encode()).end()
    puppet.run(*said("One", "1"))
    puppet.run(*said("Two", "2"))
    assert last_words(chat.ask("First")) == "One"
    assert last_words(chat.ask("Second")) == "Two"
    assert ["protocolVersion" in each for each in puppet.requests] == [True, False, False]
    expect(chat.alerts).to_have_count(0)


def test_a_huge_raw_event_is_not_kept(chat, puppet):
    puppet.run({"type": "RAW", "event": {"blob": "x" * 2_000_000}}, *said("Small"))
    thread = chat.ask("Hello")
    assert last_words(thread) == "Small"
    assert len(json.dumps(thread)) < 1000
    chat.page.get_by_role("button", name="Options").click()
    with chat.page.expect_download() as export:
        chat.button("Export as JSON").click()
    assert export.value.path().stat().st_size < 5000
