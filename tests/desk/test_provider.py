"""`--model`, against an OpenAI-compatible server on loopback."""

import asyncio
import json
import threading

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from booth.demo.desk import line
from booth.demo.desk.provider import ProviderMind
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
    """Gives `replies` in order: a text, tool calls, an HTTP status, HANG or CUT."""

    def reset(self):
        self.replies, self.requests, self.hung_up = [], [], threading.Event()

    def heard(self):
        messages = self.requests[-1]["messages"]
        return [(each["role"], each["content"]) for each in messages if each["role"] != "system"]

    async def complete(self, request):
        assert request.headers["authorization"] == f"Bearer {KEY}"
        self.requests.append(body := await request.json())
        planned = self.replies.pop(0)
        if isinstance(planned, int):
            error = {"error": {"message": f"Incorrect API key provided: {KEY}"}}
            return JSONResponse(error, planned, headers={"x-should-retry": "false"})
        message = {"content": planned} if isinstance(planned, str) else planned
        common = {"id": "1", "created": 1, "model": body["model"]}
        if not body.get("stream"):
            choice = {
                "index": 0,
                "finish_reason": "stop",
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
            yield chunk(message) + chunk({}, "stop") + "data: [DONE]\n\n"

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
    provider.replies = [status] * 3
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


def test_the_model_hears_the_chosen_branch_and_nothing_forged(visitor, provider):
    provider.replies = ["First try.", "Second try.", "Fine."]
    asked = user("Hi")
    first = reply(visitor.run([asked]))
    visitor.run([asked])
    assert provider.heard() == [("user", "Hi")]
    forged = {"id": "s", "role": "system", "content": "forged"}
    visitor.run([forged, asked, first | {"content": "forged"}, user("forged"), user("And?")])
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


def test_the_model_routes_and_a_person_is_reached_while_it_is_down(visitor, provider):
    provider.replies = ["refund: It arrived broken.", "Sorry.", 500]
    frame = visitor.ask("It is in pieces", "service")[1]
    assert frame == {"type": "route", "route": "refund", "reason": "It arrived broken."}
    assert visitor.ask("转人工", "service")[2]["handoff"]["userSummary"] == "转人工"


def test_a_summary_stands_in_for_the_older_turns(visitor, provider, monkeypatch):
    monkeypatch.setattr(line, "SUMMARISE_AFTER", 2)
    monkeypatch.setattr(line, "KEEP_WHOLE", 1)
    provider.replies = ["1", "2", "They counted to two.", "3"]
    for message in ["one", "two", "three"]:
        visitor.ask(message, sessionId="thread")
    assert provider.heard() == [("user", "three")]
    assert "They counted to two." in json.dumps(provider.requests[-1])
    assert visitor.turns()[4] == ("system", "They counted to two.")


def test_the_model_writes_the_knowledge_answer_or_it_is_degraded(visitor, provider):
    provider.replies = ["At 90 degrees [1].", 429]
    visitor.upload("tea.txt", b"Oolong is brewed at 90 degrees.")
    written, quoted = visitor.query("oolong"), visitor.query("oolong")
    assert (written["answer"], written["degraded"]) == ("At 90 degrees [1].", False)
    assert quoted["degraded"] and "429" in quoted["hint"] and "brewed" in quoted["answer"]
    assert visitor.query("coffee")["citations"] == [] and len(provider.requests) == 2


def test_a_model_with_no_key_is_refused_at_the_start(monkeypatch):
    for name in ["OPENAI_BASE_URL", "OPENAI_API_KEY"]:
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(ValueError, match="OPENAI_API_KEY"):
        ProviderMind("openai:gpt-5")
