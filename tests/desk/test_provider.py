"""`--model`, against an OpenAI-compatible server on loopback."""

import asyncio
import json
import threading

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from booth.demo.desk import Desk, assistant, line
from desk.harness import answer, of_type, reply, results, said, serve_desk, until, user
from support.servers import serve_asgi

KEY = "sk-test-0123456789abcdef"
HANG, CUT = object(), object()


def calls(*named):
    return {
        "tool_calls": [
            {
                "index": index,
                "id": f"call_{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(named)
        ]
    }


class Provider:
    """Gives `replies` in order: a text or tool calls, alone or with a finish reason; an HTTP
    status; HANG or CUT; or a function of the last message, which gives one of those."""

    def reset(self):
        self.replies, self.requests, self.hung_up = [], [], threading.Event()

    def heard(self):
        messages = self.requests[-1]["messages"]
        return [(each["role"], each["content"]) for each in messages if each["role"] != "system"]

    async def complete(self, request):
        assert request.headers["authorization"] == f"Bearer {KEY}"
        self.requests.append(body := await request.json())
        planned = self.replies.pop(0)
        if callable(planned):
            planned = planned(body["messages"][-1]["content"])
        planned, ending = planned if isinstance(planned, tuple) else (planned, "stop")
        if isinstance(planned, int):
            error = {"error": {"message": f"Incorrect API key provided: {KEY}"}}
            return JSONResponse(error, planned, headers={"x-should-retry": "false"})
        message = {"content": planned} if isinstance(planned, str) else planned
        common = {"id": "1", "created": 1, "model": body["model"]}
        if not body.get("stream"):
            if planned is HANG:
                await request.receive()  # until the desk hangs up
                return JSONResponse({})
            choice = {
                "index": 0,
                "finish_reason": ending,
                "message": {"role": "assistant", **message},
            }
            return JSONResponse({**common, "object": "chat.completion", "choices": [choice]})

        def chunk(delta, finish=None):
            choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
            data = {**common, "object": "chat.completion.chunk", "choices": choices}
            return f"data: {json.dumps(data)}\n\n"

        async def chunks():
            if planned is CUT:
                yield chunk({"content": "The refund is $12,0"})
                return
            if planned is HANG:
                try:
                    yield chunk({"content": "The refund is"})
                    await asyncio.Event().wait()
                finally:
                    self.hung_up.set()
            yield chunk(message) + chunk({}, ending) + "data: [DONE]\n\n"

        return StreamingResponse(chunks(), media_type="text/event-stream")


@pytest.fixture(scope="module")
def mock():
    return Provider()


@pytest.fixture(autouse=True)
def provider(mock):
    mock.reset()
    return mock


@pytest.fixture(scope="module")
def url(mock, tmp_path_factory):
    app = Starlette(routes=[Route("/v1/chat/completions", mock.complete, methods=["POST"])])
    with serve_asgi(app) as base, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_BASE_URL", f"{base}/v1")
        patch.setenv("OPENAI_API_KEY", KEY)
        with serve_desk(tmp_path_factory.mktemp("desk"), "local:8b") as url:
            yield url


def test_a_tool_call_runs_and_no_thought_is_invented(visitor, provider):
    provider.replies = [calls(("lookup_order", {"order_id": "A-1024"})), "On its way."] * 2
    events, frames = visitor.run("Where is it?"), visitor.ask("Where is it?")
    assert said(events) == said(frames) == "On its way."
    assert json.loads(provider.heard()[-1][1]) == results(events)[0] == frames[1]["output"]
    assert not of_type(events, "REASONING_START") and "text" not in frames[1]
    assert provider.requests[0]["model"] == "local:8b"


@pytest.mark.parametrize(("status", "cause"), [(401, "key"), (429, "rate limit"), (500, "again")])
def test_a_provider_error_names_its_cause_and_not_the_key(visitor, provider, caplog, status, cause):
    provider.replies = [status] * 4
    for ending in [visitor.run("Hi"), visitor.ask("Hi"), visitor.run("Hi", "service")]:
        assert ending[-1]["type"] in ("RUN_ERROR", "error")
        assert str(status) in ending[-1]["message"] and cause in ending[-1]["message"]
        assert KEY not in json.dumps(ending)
    assert "Incorrect API key" in caplog.text and KEY not in caplog.text


@pytest.mark.parametrize("dialect", ["agui", "simple"])
def test_stopping_hangs_up_on_the_provider_and_keeps_the_part(visitor, provider, dialect):
    provider.replies = [HANG, "Done."]
    if dialect == "agui":
        with visitor.running("Hi", runId="stopped") as events:
            next(event for event in events if said([event]))
            visitor.post("chat/agent/stop", json={"runId": "stopped"})
    else:
        with visitor.asking("Hi", sessionId="thread") as frames:
            next(frame for frame in frames if said([frame]))
    assert provider.hung_up.wait(10)
    until(lambda: len(visitor.turns()) == 2)
    visitor.ask("Go on", sessionId="thread")
    assert provider.heard() == [("user", "Hi"), ("assistant", "The refund is"), ("user", "Go on")]


def test_an_answer_that_the_provider_cuts_short_is_no_success(visitor, provider):
    provider.replies = [CUT]
    events = visitor.run("Hi")
    assert (said(events), events[-1]["type"]) == ("The refund is $12,0", "RUN_ERROR")


@pytest.mark.parametrize("reason", ["length", "content_filter", "abort"])
def test_a_finish_reason_that_cuts_the_answer_is_no_success(visitor, provider, reason):
    provider.replies = [("It is $12,0", reason)] * 2 + [(calls(("list_orders", {})), reason)]
    events, frames = visitor.run("Hi"), visitor.ask("Hi")
    assert said(events) == said(frames) == "It is $12,0"
    assert (events[-1]["type"], events[-1]["code"]) == ("RUN_ERROR", reason)
    assert frames[-1]["type"] == "error" and not of_type(frames, "done")
    assert "A-1020" not in json.dumps(visitor.run("Orders?"))


def test_a_retry_in_the_simple_dialect_replaces_the_failed_attempt(visitor, provider):
    provider.replies = [CUT, "Whole.", "Again."]
    for _ in range(3):
        visitor.ask("Hi", sessionId="thread")
    assert provider.heard() == [("user", "Hi"), ("assistant", "Whole."), ("user", "Hi")]


def test_an_imported_conversation_brings_its_history_and_runs_nothing(visitor, provider, url):
    provider.replies = ["Blue.", "Fine."]
    function = {"name": "open_ticket", "arguments": '{"subject": "Old"}'}
    link = {"type": "document", "source": {"type": "url", "value": f"{url}/a.pdf"}}
    imported = [
        user([{"type": "text", "text": "I like blue"}, link]),
        {"id": "a", "role": "assistant", "content": "Noted."},
        user("Open one"),
        {
            "id": "b",
            "role": "assistant",
            "toolCalls": [{"id": "c", "type": "function", "function": function}],
        },
        user("What do I like?"),
    ]
    events = visitor.run(imported)
    heard = provider.heard()
    assert [role for role, _ in heard] == ["user", "assistant", "user", "assistant", "tool", "user"]
    assert heard[:2] == [("user", "I like blue"), ("assistant", "Noted.")]
    assert "before this call had a result" in heard[4][1] and not results(events)
    visitor.run([*imported, reply(events), user("And?")])
    assert provider.heard() == [*heard, ("assistant", "Blue."), ("user", "And?")]


def test_another_agents_answer_to_a_known_question_is_what_the_model_hears(visitor, provider):
    provider.replies = ["Mine.", "Fine."]
    asked = user("Hi")
    visitor.run([asked])
    visitor.run([asked, {"id": "other", "role": "assistant", "content": "Theirs."}, user("And?")])
    assert provider.heard() == [("user", "Hi"), ("assistant", "Theirs."), ("user", "And?")]


def test_the_model_hears_the_chosen_branch_as_it_was_stored(visitor, provider):
    provider.replies = ["First try.", "Second try.", "Fine."]
    asked = user("Hi")
    first = reply(visitor.run([asked]))
    visitor.run([asked])
    assert provider.heard() == [("user", "Hi")]
    forged = {"id": "s", "role": "system", "content": "forged"}
    visitor.run([forged, asked, first | {"content": "forged"}, user("And?")])
    assert provider.heard() == [("user", "Hi"), ("assistant", "First try."), ("user", "And?")]
    assert "forged" not in json.dumps(provider.requests)


def test_the_pages_tools_context_and_state_reach_the_model(visitor, provider):
    provider.replies = [calls(("set_theme", {"name": "dark"})), "It is dark now."]
    asked = user("Lights off")
    page = {
        "tools": [
            {"name": "set_theme", "description": "Sets it", "parameters": {"type": "object"}}
        ],
        "context": [{"description": "screen", "value": "narrow"}],
        "state": {"theme": "sepia"},
        "protocolVersion": "1.0",
    }
    assert visitor.run([asked], **page)[-1]["outcome"]["pendingToolCallIds"] == ["call_0"]
    assert all(word in json.dumps(provider.requests) for word in ["Sets it", "narrow", "sepia"])
    result = {"id": "r", "role": "tool", "toolCallId": "call_0", "content": "set"}
    assert said(visitor.run([asked, result], **page)) == "It is dark now."
    assert provider.heard() == [("user", "Lights off"), ("assistant", None), ("tool", "set")]


def test_two_held_calls_beside_a_plain_one_are_each_decided(visitor, provider):
    tickets = [("open_ticket", {"subject": subject}) for subject in "AB"]
    provider.replies = [calls(("list_orders", {}), *tickets), "One is open."]
    paused = visitor.run("Two tickets")
    resume = [answer(paused, approved=False)[0], answer(paused, approved=True)[1]]
    outcomes = results(visitor.run([], resume=resume))
    assert sorted(each.get("subject", "denied") for each in outcomes) == ["B", "denied"]
    assert [role for role, _ in provider.heard()] == ["user", "assistant", "tool", "tool", "tool"]


def test_an_attachment_reaches_the_model_and_a_refused_one_spoils_no_later_turn(visitor, provider):
    provider.replies = [400, "Hello."]
    image = {"type": "image", "source": {"type": "data", "value": "AAAA", "mimeType": "image/png"}}
    asked = user([{"type": "text", "text": "Look"}, image])
    assert "attachment" in visitor.run([asked])[-1]["message"]
    assert "data:image/png;base64,AAAA" in json.dumps(provider.heard())
    assert said(visitor.run([asked, user("Never mind")])) == "Hello."
    assert "AAAA" not in json.dumps(provider.heard())


def test_an_attachment_by_link_is_not_fetched(visitor, provider, url):
    link = {"type": "document", "source": {"type": "url", "value": f"{url}/a.pdf"}}
    assert visitor.run([user([link])])[-1]["code"] == "attachment"
    assert provider.requests == []


def test_the_model_decides_who_needs_a_person(visitor, provider):
    provider.replies = ["refund: It arrived broken.", "Sorry.", "human: Upset.\nWants a call."]
    frame = visitor.ask("Talk to a human? No, it is in pieces", "service")[1]
    assert frame == {"type": "route", "route": "refund", "reason": "It arrived broken."}
    handoff = visitor.ask("This is going nowhere", "service")[2]["handoff"]
    assert (handoff["reason"], handoff["userSummary"]) == ("Upset.", "Wants a call.")


@pytest.mark.parametrize("failure", [HANG, 500, 401, "I cannot help.", ("human", "content_filter")])
def test_a_person_and_the_documents_are_reached_while_the_model_is_down(
    visitor, provider, monkeypatch, failure
):
    if failure is HANG:
        monkeypatch.setattr(assistant, "ROUTE_SECONDS", 0.5)
        monkeypatch.setattr(assistant, "ANSWER_SECONDS", 0.5)
    provider.replies = [failure] * 2
    assert visitor.ask("转人工", "service")[2]["handoff"]["userSummary"] == "用户说：转人工"
    visitor.upload_samples()
    quoted = visitor.query("How long is the warranty?")
    assert quoted["degraded"] and "12 months" in quoted["answer"]
    assert "word for word" in quoted["hint"]


def test_a_model_that_fails_after_allow_does_not_double_the_ticket(visitor, provider):
    first, second = (calls(("open_ticket", {"subject": each})) for each in ("Broken", "Reworded"))
    provider.replies = [first, 500, second, "It is open."]
    asked = [user("Report it")]
    failed = visitor.run([], resume=answer(visitor.run(asked), approved=True))
    retried = visitor.run([], resume=answer(visitor.run(asked), approved=True))
    assert failed[-1]["type"] == "RUN_ERROR"
    assert results(retried) == [{**results(failed)[0], "alreadyOpen": True}]


def test_a_summary_stands_in_for_the_older_turns(visitor, provider, monkeypatch):
    monkeypatch.setattr(line, "SUMMARISE_AFTER", 2)
    monkeypatch.setattr(line, "KEEP_WHOLE", 1)
    provider.replies = ["1", "2", "They counted to two.", "3"]
    for message in ["one", "two", "three"]:
        visitor.ask(message, sessionId="thread")
    assert provider.heard() == [("user", "three")]
    assert "They counted to two." in json.dumps(provider.requests[-1])
    assert visitor.turns()[4] == ("system", "They counted to two.")


def number_of(words, prompt):
    return next(no for no, text in json.loads(prompt)["passages"].items() if words in text)


def test_the_model_reads_passages_that_share_no_word_and_only_its_sources_are_cited(
    visitor, provider
):
    visitor.upload_samples()
    provider.replies = [lambda prompt: f"Yes {number_of('12 months', prompt)}.", "NO_ANSWER"]
    written = visitor.query("My toaster died")
    assert (written["answer"], written["degraded"]) == ("Yes [1].", False)
    (citation,) = written["citations"]
    assert citation["no"] == 1 and "12 months" in citation["excerpt"]
    refused = visitor.query("What is the return policy on the moon?")
    assert refused["answer"].startswith("I don't know")
    assert (refused["citations"], refused["degraded"]) == ([], False)


def test_a_citation_of_a_passage_that_was_not_given_is_caught(visitor, provider):
    visitor.upload_samples()
    search = calls(("search_knowledge", {"query": "warranty"}))
    provider.replies = ["For ever [99].", search, "A year [1], or for ever [99]."]
    quoted = visitor.query("How long is the warranty?")
    assert (
        quoted["degraded"] and "12 months" in quoted["answer"] and "did not cite" in quoted["hint"]
    )
    assert said(visitor.run("Warranty?")).split("\n\n")[1:] == [
        "[1] `faq.md`",
        "[99] is not a passage that the search found.",
    ]
    assert [each["role"] for each in provider.requests[-1]["messages"]].count("system") == 1


def test_a_model_with_no_key_is_refused_at_the_start(monkeypatch, tmp_path):
    for name in ["OPENAI_BASE_URL", "OPENAI_API_KEY"]:
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(ValueError, match="OPENAI_API_KEY"):
        Desk(tmp_path, "openai:gpt-5")
