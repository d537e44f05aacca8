"""OpenAI's chat completions, as Ollama, vLLM, llama.cpp and others serve them.

The page calls the model itself, so the only tools are the page's own.
"""

import json
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json
from typing_extensions import TypedDict

from booth.wire.decode import DONE, Decoded
from booth.wire.dialects.dialect import Dialect, Request, RunContext
from booth.wire.errors import describe, message_in
from booth.wire.events import Event, Usage
from booth.wire.jsontext import dump_json
from booth.wire.messages import AssistantMessage, Part, ToolCall, text_of
from booth.wire.stream import Decode
from booth.wire.think_tags import ThinkSplitter
from booth.wire.tolerance import Json, JsonObject

_PATH = "/chat/completions"
_CHUNK_OR_ERROR = re.compile(r'"choices"\s*:|^error:|^data: ?\{\s*"error"', re.MULTILINE)
_CHECK_MODEL = "Check the model's name, and that the server's address ends in /v1."


class OpenAi(Dialect):
    name = "openai"
    can_branch = can_attach = can_use_page_tools = takes_model = True
    data_fields = ("data", "error")  # llama.cpp wrote `error:` lines until September 2025
    asks_for_key = True
    max_silent_minutes = 5  # a local server may first have to load the model
    cors_hint = (
        "Check that it is running, and start it with OLLAMA_ORIGINS={origin} (Ollama),"
        " --allowed-origins '[\"{origin}\"]' (vLLM), --cors-origins {origin} (llama.cpp)"
        " or --cors (LM Studio)."
    )
    status_hints: Mapping[int, str] = {404: _CHECK_MODEL, 405: _CHECK_MODEL, 422: _CHECK_MODEL}

    def request(self, run: RunContext) -> Request:
        body: JsonObject = {"model": run.model} if run.model else {}
        body |= {"messages": _messages(run), "stream": True}
        body["stream_options"] = {"include_usage": True}
        if tools := run.input.get("tools"):
            body["tools"] = [
                {"type": "function", "function": _only(tool, "name", "description", "parameters")}
                for tool in tools
            ]
        base, mark, query = run.url.partition("?")
        return Request(base.rstrip("/").removesuffix(_PATH) + _PATH + mark + query, dump_json(body))

    def translator(self, run: RunContext) -> Decode:
        return _Translator(run).decode

    def recognizes(self, capture: str) -> bool:
        return bool(_CHUNK_OR_ERROR.search(capture))


DIALECT = OpenAi()


# The request

_TEXT_FILE = re.compile(r"text/|application/(json|xml|yaml|x-yaml|toml)\b")


def _messages(run: RunContext) -> list[JsonObject]:
    """Several chat templates refuse a second system message, or two user messages in a row."""
    system: list[str] = []
    sent: list[JsonObject] = []
    for message in run.input["messages"]:
        if message["role"] == "system" or message["role"] == "developer":
            system.append(message["content"])
        elif message["role"] == "user":
            content = message["content"]
            parts = [_text(content)] if isinstance(content, str) else [*map(_part, content)]
            if sent and sent[-1]["role"] == "user":
                parts = sent.pop()["content"] + parts
            sent.append({"role": "user", "content": parts})
        elif message["role"] == "tool":
            result = text_of(message["content"])
            sent.append({"role": "tool", "tool_call_id": message["toolCallId"], "content": result})
        elif message["role"] == "assistant" and (
            message.get("content") or message.get("toolCalls")
        ):
            sent.append(_assistant_message(message, run.model))
    # DeepSeek, given tools, refuses any assistant message that lacks this field.
    needs_reasoning = run.input.get("tools") and any("reasoning_content" in each for each in sent)
    for each in sent:
        if each["role"] == "user" and all(part["type"] == "text" for part in each["content"]):
            each["content"] = "\n\n".join(part["text"] for part in each["content"])
        elif each["role"] == "assistant" and needs_reasoning:
            each.setdefault("reasoning_content", "")
    system += [f"{each['description']}:\n{each['value']}" for each in run.input.get("context", [])]
    return [{"role": "system", "content": "\n\n".join(system)}, *sent] if system else sent


def _assistant_message(message: AssistantMessage, model: str) -> JsonObject:
    sent = _kept_for(message, model)
    sent.update(role="assistant", content=message.get("content", ""))
    for call in message.get("toolCalls", []):
        function = call["function"] | {"arguments": _valid_json(call["function"]["arguments"])}
        fields = {"id": call["id"], "type": "function", "function": function}
        sent.setdefault("tool_calls", []).append(_kept_for(call, model) | fields)
    return sent


def _kept_for(holder: AssistantMessage | ToolCall, model: str) -> JsonObject:
    """What this model sent to have it returned. Another model may refuse it."""
    if holder.get("encryptedValueType") == _kept_type(model):
        with suppress(ValueError):
            if isinstance(kept := json.loads(holder.get("encryptedValue", "")), dict):
                return kept
    return {}


def _kept_type(model: str) -> str:
    return f"openai/{model}"


def _valid_json(arguments: str) -> str:
    """Ollama refuses a history with arguments that are not a JSON object."""
    try:
        return arguments if isinstance(from_json(arguments), dict) else "{}"
    except ValueError:
        return "{}"


def _part(part: Part) -> JsonObject:
    if part["type"] == "text":
        return _text(part["text"])
    source, metadata = part["source"], part.get("metadata")
    kind, value, is_data = source.get("mimeType", ""), source["value"], source["type"] == "data"
    name = metadata.get("filename", "file") if isinstance(metadata, dict) else "file"
    url = f"data:{kind};base64,{value}" if is_data else value
    if part["type"] == "image":
        return {"type": "image_url", "image_url": {"url": url}}
    if not is_data:
        return _text(f"{name}: {url}")
    if _TEXT_FILE.match(kind):  # every model reads text, and few servers take files
        return _text(f"{name}:\n{b64decode(value).decode(errors='replace')}")
    if part["type"] == "audio":
        audio_format = "mp3" if kind == "audio/mpeg" else re.sub("^audio/(x-)?", "", kind)
        return {"type": "input_audio", "input_audio": {"data": value, "format": audio_format}}
    return {"type": "file", "file": {"filename": name, "file_data": url}}


def _text(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def _only(fields: Mapping[str, Json], *names: str) -> JsonObject:
    return {name: fields[name] for name in names if name in fields}


# The response. Any field may be absent or null.


class _Function(TypedDict, total=False):
    name: str | None
    arguments: str | JsonObject | None


class _CallDelta(TypedDict, total=False):
    index: int | None
    id: str | None
    function: _Function | None
    extra_content: Json  # Gemini's thought signature


class _Delta(TypedDict, total=False):
    content: str | None
    refusal: str | None
    reasoning_content: str | None
    reasoning: str | None
    reasoning_details: list[Json] | None
    tool_calls: list[_CallDelta] | None


class _Choice(TypedDict, total=False):
    delta: _Delta | None
    finish_reason: str | None
    error: Json


class _Chunk(TypedDict, total=False):
    choices: list[_Choice] | None
    model: str | None
    usage: JsonObject | None
    error: Json
    message: Json  # with `code`: an error that is the whole frame
    code: Json


_CHUNK = TypeAdapter(_Chunk)
_FAILED_FINISHES = {
    "length": "The model reached its length limit.",
    "content_filter": "A content filter stopped the answer.",
    "abort": "The model's server aborted the answer.",
    "insufficient_system_resource": "The model's server ran out of resources.",
    "error": "The model's server failed.",
}
_CLOSING_TAG = "</think>"
# An answer that talks about the tag has the opening one too, or code, or a space or a quote first.
_MENTION = re.compile(r"<think>|```|[ `'\"“]\Z")


@dataclass
class _Call:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    kept: JsonObject = field(default_factory=dict)
    announced_name: str = ""


class _Translator:
    """For one response. Ids come from the run's, so the same stream gives the same events."""

    def __init__(self, run: RunContext) -> None:
        self._run, self._run_id = run, run.input["runId"]
        self._answer_id = f"{self._run_id}-answer"
        self._is_started = self._is_ended = self._is_retracted = False
        self._tags = ThinkSplitter()
        self._answer: list[str] = []
        self._reasoning_source = ""  # "field" or "tags", whichever came first
        self._kept: dict[str, list[Json]] = {}  # what goes back on the assistant's message
        self._calls: dict[str, _Call] = {}
        self._call_at: dict[int | None, _Call] = {}  # by index; the last one is under None
        self._finish_reason = ""
        self._usage: list[Usage] = []

    def decode(self, frames: Iterable[str]) -> Decoded[Event]:
        decoded: Decoded[Event] = Decoded()
        for data in filter(None, map(str.strip, frames)):
            if self._is_ended:
                break
            try:
                events = self._end() if data == DONE else self._chunk(_CHUNK.validate_json(data))
            except ValidationError as error:
                decoded.fault = describe(error)
                break
            decoded.events += events
        return decoded

    def _chunk(self, chunk: _Chunk) -> Iterator[Event]:
        choice = next(iter(chunk.get("choices") or []), _Choice())
        if usage := chunk.get("usage"):
            self._usage = [_usage(usage, chunk.get("model") or self._run.model)]
        if choice and not self._is_started:
            self._is_started = True
            yield {"type": "RUN_STARTED", "threadId": "", "runId": self._run_id}
        yield from self._delta(choice.get("delta") or {})
        if self._finish_reason not in _FAILED_FINISHES:
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
        is_error = chunk.get("message") and "choices" not in chunk
        if error := chunk if is_error else chunk.get("error") or choice.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            yield from self._end(self._error(message_in(error), code))

    def _delta(self, delta: _Delta) -> Iterator[Event]:
        fields: JsonObject = _only(delta, "reasoning_content", "reasoning")
        # Some servers send the same text under both names.
        named = sorted((n for n in fields if fields[n] is not None), key=lambda n: not fields[n])
        for name in named[:1]:
            self._kept.setdefault(name, []).append(fields[name])
            yield from self._reasoning(fields[name], "field")
        if details := delta.get("reasoning_details"):
            self._kept.setdefault("reasoning_details", []).extend(details)
        yield from self._content(delta.get("content") or delta.get("refusal") or "")
        for call in delta.get("tool_calls") or []:
            yield from self._call_delta(call)

    def _reasoning(self, text: str, source: str) -> Iterator[Event]:
        """From one source only: llama.cpp can send it both in a field and between tags."""
        if not self._reasoning_source and (text := text.lstrip()):
            self._reasoning_source = source
        if text and source == self._reasoning_source:
            message_id = f"{self._run_id}-reasoning"
            yield {"type": "REASONING_MESSAGE_CHUNK", "messageId": message_id, "delta": text}

    def _content(self, text: str, final: bool = False) -> Iterator[Event]:
        reasoning, answer = self._tags.feed(text, final)
        yield from self._reasoning(reasoning, "tags")
        if not answer or (answer.isspace() and not self._answer):
            return
        self._answer.append(answer)
        if self._closes_unopened_tag(answer):
            # The prompt held `<think>`, so what was shown as the answer was reasoning.
            whole, self._answer, self._tags = "".join(self._answer), [], ThinkSplitter()
            self._answer_id, self._is_retracted = f"{self._answer_id}-2", True
            yield {"type": "MESSAGES_SNAPSHOT", "messages": self._run.input["messages"]}
            yield from self._content(f"<think>{whole}")
        else:
            yield {"type": "TEXT_MESSAGE_CHUNK", "messageId": self._answer_id, "delta": answer}

    def _closes_unopened_tag(self, delta: str) -> bool:
        if self._reasoning_source or self._is_retracted or self._calls or ">" not in delta:
            return False
        if _CLOSING_TAG not in "".join(self._answer[-len(_CLOSING_TAG) :]):
            return False
        return not _MENTION.search("".join(self._answer).partition(_CLOSING_TAG)[0])

    def _call_delta(self, delta: _CallDelta) -> Iterator[Event]:
        call, function = self._call_of(delta), delta.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        if name != call.name:  # it may come in pieces, or whole each time
            call.name += name
        if extra := delta.get("extra_content"):
            call.kept["extra_content"] = extra
        if arguments:
            call.arguments.append(arguments if isinstance(arguments, str) else dump_json(arguments))
            if call.announced_name:
                yield {"type": "TOOL_CALL_ARGS", "toolCallId": call.id, "delta": call.arguments[-1]}
        if call.arguments:
            yield from self._announce(call)

    def _call_of(self, delta: _CallDelta) -> _Call:
        """A new id is a new call, whatever its index. With neither, the last call goes on."""
        call_id, index = delta.get("id"), delta.get("index")
        call = self._call_at.get(index)
        if call_id and (index is None or call_id not in self._calls):
            call = self._calls.get(call_id)
        elif call_id and call and call.id != f"{call_id}-{index}":
            call = self._calls[call_id]
        elif call_id:  # the id of another index's call
            call_id = f"{call_id}-{index}"
        call = call or _Call(call_id or f"{self._run_id}-call-{len(self._calls)}")
        self._calls[call.id] = self._call_at[index] = self._call_at[None] = call
        return call

    def _announce(self, call: _Call) -> Iterator[Event]:
        """Starts the call once it has a name, and starts it over if the name has grown since."""
        if call.name == call.announced_name:
            return
        if call.announced_name:
            yield {"type": "TOOL_CALL_END", "toolCallId": call.id}
        call.announced_name = call.name
        yield {
            "type": "TOOL_CALL_START",
            "toolCallId": call.id,
            "toolCallName": call.name,
            "parentMessageId": self._answer_id,
        }
        yield {"type": "TOOL_CALL_ARGS", "toolCallId": call.id, "delta": "".join(call.arguments)}

    def _end(self, error: Event | None = None) -> Iterator[Event]:
        """Success takes a finish reason and no error: `[DONE]` follows errors too."""
        self._is_ended = True
        yield from self._content("", final=True)
        for call in self._calls.values():
            yield from self._announce(call)
            if call.name and call.kept:
                yield self._keep("tool-call", call.id, call.kept)
        if self._kept and (self._answer or any(call.name for call in self._calls.values())):
            kept = {n: v if n == "reasoning_details" else "".join(v) for n, v in self._kept.items()}
            yield self._keep("message", self._answer_id, kept)
        if error := error or self._failure():
            yield error  # and so the page runs none of the calls
        elif self._finish_reason:
            for call in self._calls.values():
                if not call.arguments:
                    yield {"type": "TOOL_CALL_ARGS", "toolCallId": call.id, "delta": "{}"}
                yield {"type": "TOOL_CALL_END", "toolCallId": call.id}
            yield {
                "type": "RUN_FINISHED",
                "threadId": "",
                "runId": self._run_id,
                "usage": self._usage,
            }

    def _failure(self) -> Event | None:
        if message := _FAILED_FINISHES.get(self._finish_reason):
            return self._error(message, self._finish_reason)
        offered = {tool["name"] for tool in self._run.input.get("tools", [])}
        is_capture = not self._run.input["messages"]  # which does not say what was offered
        for call in self._calls.values() if self._finish_reason else ():
            if not call.name or not (is_capture or call.name in offered):
                return self._error(f"The model called an unknown tool: {call.name!r}.", "tool")
        return None

    def _error(self, message: str, code: Json) -> Event:
        code = None if code is None else str(code)
        return {"type": "RUN_ERROR", "message": message, "code": code, "usage": self._usage}

    def _keep(self, subtype: Any, entity_id: str, fields: JsonObject) -> Event:
        """AG-UI's way to have the page hold something opaque, and send it back."""
        return {
            "type": "REASONING_ENCRYPTED_VALUE",
            "subtype": subtype,
            "entityId": entity_id,
            "encryptedValue": dump_json(fields),
            "encryptedValueType": _kept_type(self._run.model),
        }


def _usage(usage: JsonObject, model: str) -> Usage:
    counts = dict(usage)
    for name in ("prompt_tokens_details", "completion_tokens_details"):
        counts |= usage[name] if isinstance(usage.get(name), dict) else {}
    names = {
        "prompt_tokens": "inputTokens",
        "completion_tokens": "outputTokens",
        "total_tokens": "totalTokens",
        "reasoning_tokens": "reasoningTokens",
        "cached_tokens": "cachedInputTokens",
        "prompt_cache_hit_tokens": "cachedInputTokens",  # DeepSeek's name
    }
    known = {ours: counts[name] for name, ours in names.items() if type(counts.get(name)) is int}
    return cast(Usage, known | {"model": model} if model else known)
