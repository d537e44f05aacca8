"""The openai dialect, against streams written after each server's source or documentation."""

import codecs
import json
from base64 import b64encode

import pytest

from booth.chat.actions import Closed, Received, Sent, ToolReturned
from booth.chat.effects import RunTool
from booth.chat.request import run_input
from booth.cli import main
from booth.wire import dialects
from booth.wire.dialects import RunContext
from booth.wire.stream import condense
from chat.driver import Page, contents, offering
from support.completions import CALLED, DONE, STOP, calling, chunk, stream

OPENAI = dialects.named("openai")
HI, HMM = chunk(content="Hi 你好"), "Hmm 嗯"
COUNTS = {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9}
COUNTED = {"inputTokens": 7, "outputTokens": 2, "totalTokens": 9, "model": "m"}
USAGE = {"choices": [], "usage": COUNTS}
BROKE = {"code": 500, "message": "It broke", "type": "server_error"}


class Chat(Page):
    def __init__(self, offer=None):
        super().__init__(offering("f", "g", "get_time") if offer is None else offer)
        self.say()

    def context(self, model="m"):
        return RunContext(run_input(self.thread), url="http://host/v1", model=model)

    def sent(self, model="m"):
        return json.loads(OPENAI.request(self.context(model)).body)

    def read(self, pieces):
        run_id, reader = self.thread.run.id, OPENAI.reader(self.context())
        for decoded in decoding(reader, pieces):
            assert decoded.fault is None
            if decoded.events:
                self.do(Received(run_id, self.now, condense(decoded.events)))
        return self.do(Closed(run_id, "ended"))

    def answer(self, *frames):
        return self.read([stream(*frames)])

    @property
    def ran(self):
        calls = (self.thread.call(effect.call_id) for effect in self.asked_for(RunTool))
        return [(call.name, str(call.arguments)) for call in calls]

    @property
    def words(self):
        return [(m["role"], m["content"]) for m in self.shown["messages"][1:] if "content" in m]


def decoding(reader, pieces):
    return [*map(reader.feed, codecs.iterdecode(pieces, "utf-8")), reader.close()]


def heard(*frames):
    """The chat after this stream, which gives the same events wherever it is cut."""
    wire, context = stream(*frames), Chat().context()

    def events(*pieces):
        return [e for each in decoding(OPENAI.reader(context), pieces) for e in each.events]

    whole = events(wire)
    for cut in range(len(wire)):
        assert events(wire[:cut], wire[cut:]) == whole, cut
    chat = Chat().read([wire])
    assert Chat().read(bytes([byte]) for byte in wire).shown == chat.shown
    assert dialects.recognize(wire.decode()) is OPENAI
    return chat


def texts(*pieces):
    return [chunk(content=each) for each in pieces]


REASONING = {
    "Ollama, vLLM, LM Studio": [chunk(role="assistant", content="", reasoning=HMM), HI],
    "llama.cpp, DeepSeek": [chunk(content=None), chunk(reasoning_content=HMM), HI],
    "both names": [chunk(reasoning_content=HMM, reasoning=HMM), HI],
    "one name empty": [chunk(reasoning_content="", reasoning=HMM), HI],
    "OpenRouter's details": [
        chunk(reasoning=HMM, reasoning_details=[{"type": "reasoning.text", "text": HMM}]),
        HI,
    ],
    "tags": texts(f"<think>\n{HMM}</think>\n\nHi 你好"),
    "tags cut between chunks": texts(*f"\n<think>{HMM}</think>\nHi 你好"),
    "llama.cpp's deepseek-legacy": [
        chunk(content=f"<think>{HMM}", reasoning_content=HMM),
        *texts("</think>", "Hi 你好"),
    ],
    "only the closing tag": texts(HMM, "</think>\n\nHi", " 你好"),
    "only the closing tag, cut": texts(*f"{HMM}</think>\n\nHi 你好"),
}


@pytest.mark.parametrize("frames", REASONING.values(), ids=REASONING)
def test_reasoning_is_shown_once_and_apart_from_the_answer(frames):
    chat = heard(*frames, STOP, DONE)
    assert chat.words == [("reasoning", HMM), ("assistant", "Hi 你好")]
    assert (chat.shown["outcome"], chat.said[0]) == ("success", "Hello")


@pytest.mark.parametrize(
    "answer",
    ["Write <think>so</think>.", "End with </think> there.", "`</think>`", "```\n</think>", "<thi"],
)
def test_an_answer_about_the_tag_is_whole(answer):
    assert heard(*texts(*answer), STOP, DONE).words == [("assistant", answer)]


SUCCESSES = {
    "usage with no choices": ([HI, STOP, USAGE, DONE], COUNTED),
    "usage on every chunk": ([HI | {"usage": {"total_tokens": 8}}, STOP, USAGE, DONE], COUNTED),
    "llama.cpp's timings, and no blank line": (
        [HI, STOP, USAGE | {"timings": {"predicted_n": 2}}, "data: [DONE]"],
        COUNTED,
    ),
    "DeepSeek": (
        [": keep-alive\n\n", HI, STOP | {"usage": COUNTS | {"prompt_cache_hit_tokens": 4}}, DONE],
        COUNTED | {"cachedInputTokens": 4},
    ),
    "OpenRouter repeats the finish reason": (
        [": OPENROUTER PROCESSING\n\n", HI, STOP, STOP | {"usage": COUNTS | {"cost": 0.1}}, DONE],
        COUNTED,
    ),
    "no [DONE]": ([HI, STOP, USAGE], COUNTED),
    "absent, null and empty": (
        [{}, {"choices": None}, {"choices": [{"delta": None}]}, chunk("", tool_calls=[]), HI, STOP],
        None,
    ),
}


@pytest.mark.parametrize(("frames", "usage"), SUCCESSES.values(), ids=SUCCESSES)
def test_a_success_ends_with_the_last_usage(frames, usage):
    chat = heard(*frames)
    assert (chat.shown["outcome"], chat.words) == ("success", [("assistant", "Hi 你好")])
    assert chat.thread.ending.usage == ((usage,) if usage else ())


ERRORS = {
    "vLLM": [{"error": BROKE | {"param": None}}, DONE],
    "llama.cpp": [{"error": BROKE}],
    "older llama.cpp": [f"error: {json.dumps(BROKE)}\n\n", DONE],
    "OpenRouter": [chunk("error") | {"error": {"code": "500", "message": "It broke"}}, DONE],
    "after the finish reason": [STOP, {"error": BROKE}, DONE],
}


@pytest.mark.parametrize("frames", ERRORS.values(), ids=ERRORS)
def test_an_error_after_the_200_keeps_the_answer_and_runs_no_call(frames):
    chat = heard(HI, calling("f", "{}", id="a"), *frames)
    error = chat.shown["error"]
    assert (chat.shown["outcome"], error["message"], error["code"]) == ("error", "It broke", "500")
    assert (chat.words, chat.ran) == ([("assistant", "Hi 你好")], [])
    assert heard(*frames).shown["error"]["message"] == "It broke"


@pytest.mark.parametrize("ending", [[chunk(content="")], [DONE], ['data: {"choi']])
def test_with_no_finish_reason_the_answer_is_incomplete(ending):
    """The first is all that Ollama sends of an error."""
    chat = heard(HI, calling("f", "{}", id="a"), *ending)
    assert (chat.shown["outcome"], chat.ran) == ("truncated", [])
    assert chat.words == [("assistant", "Hi 你好")]


@pytest.mark.parametrize(
    "reason", ["length", "content_filter", "abort", "insufficient_system_resource", "error"]
)
def test_an_answer_that_was_cut_short_is_no_success_and_its_calls_do_not_run(reason):
    calls = calling("f", "{}", id="a", index=0), calling("g", '{"path": "/t', id="b", index=1)
    chat = heard(*calls, chunk(reason), STOP, USAGE, DONE)
    assert chat.shown["outcome"] != "success"
    assert (chat.shown["error"]["code"], chat.ran) == (reason, [])
    assert chat.thread.ending.usage == (COUNTED,)


A, B = '{"a": "一"}', '{"b": 2}'
TWO_CALLS = {
    "in pieces, interleaved": [
        calling("f", "", id="a", index=0),
        calling(None, A[:4], index=0),
        calling("g", "", id="b", index=1),
        calling(None, B, index=1),
        calling(None, A[4:], index=0),
    ],
    "whole": [calling("f", A, id="a", index=0), calling("g", B, id="b", index=1)],
    "no index": [calling("f", A[:4], id="a"), calling(None, A[4:]), calling("g", B, id="b")],
    "always index 0": [
        calling("f", A, id="a", index=0),
        calling("g", B[:2], id="b", index=0),
        calling(None, B[2:], index=0),
    ],
    "no ids": [calling("f", A, index=0), calling("g", B, index=1, id="")],
    "one id for both": [
        calling("f", A, id="a", index=0),
        calling("g", B[:2], id="a", index=1),
        calling("g", B[2:], id="a", index=1),
    ],
    "the name comes late": [
        calling(None, A[:4], id="a", index=0),
        calling("f", A[4:], index=0, id=None),
        calling("g", B, id="b", index=1),
    ],
}


@pytest.mark.parametrize("ending", [CALLED, STOP], ids=["tool_calls", "stop"])
@pytest.mark.parametrize("frames", TWO_CALLS.values(), ids=TWO_CALLS)
def test_calls_are_told_apart_and_run(frames, ending):
    assert heard(*frames, ending, DONE).ran == [("f", A), ("g", B)]


@pytest.mark.parametrize(("first", "rest"), [("", "{}"), ("{", "}"), ("", ""), ("", {})])
def test_a_name_may_come_in_pieces_and_arguments_not_at_all(first, rest):
    pieces = calling("get_", first, id="a", index=0), calling("time", rest, id=None, index=0)
    assert heard(*pieces, CALLED, DONE).ran == [("get_time", "{}")]


def test_a_call_to_a_tool_that_the_page_lacks_is_an_error():
    chat = heard(calling("rm", "{}", id="a"), CALLED, DONE)
    assert chat.shown["error"]["message"] == "The model called an unknown tool: 'rm'."
    assert (chat.ran, chat.thread.questions) == ([], ())


def test_a_malformed_chunk_is_named():
    decoded = OPENAI.reader(Chat().context()).feed(stream(HI, chunk(content=3)).decode())
    assert decoded.fault == "choices.0.delta.content: Input should be a valid string"
    assert decoded.events[-1]["delta"] == "Hi 你好"


def after_a_call(*frames, arguments=A, **call):
    chat = Chat().answer(*frames, calling("f", arguments, id="a", **call), CALLED, DONE)
    return chat.do(ToolReturned("a", "42", "", chat.now))


def test_the_request_has_the_call_and_its_result():
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": A}}
    tools = [{"name": name, "description": ""} for name in ("f", "g", "get_time")]
    assert after_a_call(*texts("<think>Hmm</think>Wait")).sent() == {
        "model": "m",
        "messages": [
            {"role": "user", "content": "Hello"},
            {"role": "assistant", "content": "Wait", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "a", "content": "42"},
        ],
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": tool} for tool in tools],
    }


@pytest.mark.parametrize("arguments", ["", '{"a": ', "[1]"])
def test_arguments_go_back_as_a_json_object(arguments):
    (call,) = after_a_call(arguments=arguments).sent()["messages"][1]["tool_calls"]
    assert call["function"]["arguments"] == "{}"


def test_reasoning_content_goes_back_on_every_assistant_message_even_after_a_reload():
    chat = after_a_call(chunk(reasoning_content="One "), chunk(reasoning_content="two"))
    sent = chat.answer(HI, STOP, DONE).reload().say().sent()["messages"]
    assert [m["reasoning_content"] for m in sent if m["role"] == "assistant"] == ["One two", ""]


def test_details_and_signatures_go_back_unchanged_and_only_to_their_model():
    details = [
        {"type": "reasoning.text", "text": "Hmm", "signature": "s"},
        {"type": "reasoning.encrypted", "data": "e"},
    ]
    signed = {"google": {"thought_signature": "sig"}}
    frames = (
        chunk(reasoning="Hmm", reasoning_details=details[:1]),
        chunk(reasoning_details=details[1:]),
    )
    chat = after_a_call(*frames, extra_content=signed)
    own, other = chat.sent()["messages"][1], chat.sent("other")["messages"][1]
    assert (own["reasoning"], own["reasoning_details"]) == ("Hmm", details)
    assert own["tool_calls"][0]["extra_content"] == signed
    assert other.keys() == {"role", "content", "tool_calls"}
    assert "extra_content" not in other["tool_calls"][0]


def test_one_system_message_goes_first():
    said = [("user", "Hi"), ("system", "Be brief."), ("developer", "Be kind."), ("user", "Well?")]
    run = {
        "messages": [{"role": role, "content": words} for role, words in said],
        "context": [{"description": "Page", "value": "Billing"}],
    }
    assert json.loads(OPENAI.request(RunContext(run)).body) == {
        "messages": [
            {"role": "system", "content": "Be brief.\n\nBe kind.\n\nPage:\nBilling"},
            {"role": "user", "content": "Hi\n\nWell?"},
        ],
        "stream": True,
        "stream_options": {"include_usage": True},
    }


def test_attachments_go_in_the_form_that_servers_read():
    def attached(kind, mime_type, name):
        source = {"type": "data", "value": b64encode("订".encode()).decode(), "mimeType": mime_type}
        return {"type": kind, "source": source, "metadata": {"filename": name}}

    parts = [
        attached("image", "image/png", "a.png"),
        attached("document", "text/csv", "b.csv"),
        attached("audio", "audio/mpeg", "c.mp3"),
        attached("document", "application/pdf", "d.pdf"),
    ]
    chat = Chat({}).answer(HI, STOP, DONE)
    chat.do(Sent({"id": "u", "role": "user", "content": parts}, chat.now))
    pdf = {"filename": "d.pdf", "file_data": "data:application/pdf;base64,6K6i"}
    assert chat.sent()["messages"][-1]["content"] == [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,6K6i"}},
        {"type": "text", "text": "b.csv:\n订"},
        {"type": "input_audio", "input_audio": {"data": "6K6i", "format": "mp3"}},
        {"type": "file", "file": pdf},
    ]


@pytest.mark.parametrize("base", ["/v1", "/v1/", "/v1/chat/completions"])
@pytest.mark.parametrize("query", ["", "?api-version=1"])
def test_the_address_is_the_base_url_and_the_path(base, query):
    request = OPENAI.request(RunContext({"messages": []}, url=f"http://host{base}{query}"))
    assert request.url == f"http://host/v1/chat/completions{query}"


def test_booth_replay_reads_a_capture(tmp_path, capsys):
    capture = tmp_path / "capture.sse"
    capture.write_bytes(stream(chunk(reasoning=HMM), HI, calling("f", A, id="a"), CALLED))
    assert main(["replay", str(capture)]) == 0
    thread = json.loads(capsys.readouterr().out)
    assert (thread["outcome"], contents(thread)) == ("success", [HMM, "Hi 你好"])
    assert thread["messages"][1]["toolCalls"][0]["function"] == {"name": "f", "arguments": A}
