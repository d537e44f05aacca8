"""Events become stored messages; stored messages become a model's history, or a transcript."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, cast
from uuid import uuid4

from booth.demo.desk.sessions import Turn
from booth.demo.language import Language, say, shorten
from booth.wire import simple
from booth.wire.events import Event
from booth.wire.messages import Message, ToolCall, ToolMessage, UserMessage, text_of

_UNFINISHED = "The run was stopped before this call had a result."
_LEFT_OUT = "\n[The attachments are left out: this message got no answer.]"
_MARKUP = re.compile(r"\n\n\[\d+\] `.*|\*\*|`")  # a citation's source, bold and code


class Recorder:
    """Keeps what the page was sent, under the same ids, so that a stopped run keeps its part."""

    def __init__(self) -> None:
        self._messages: dict[str, Any] = {}
        self._calls: dict[str, Any] = {}

    @property
    def messages(self) -> list[Message]:
        """A copy, since another thread saves it."""
        return deepcopy(list(self._messages.values()))

    def text(self, message_id: str) -> str:
        return str(self._messages[message_id]["content"])

    def call(self, call_id: str) -> tuple[str, str] | None:
        """A call's tool name and arguments."""
        found = self._calls.get(call_id)
        return found and (found["function"]["name"], found["function"]["arguments"])

    def add(self, event: Event) -> None:
        if event["type"] == "TEXT_MESSAGE_START":
            self._open(event["messageId"], "assistant")
        elif event["type"] == "REASONING_MESSAGE_START":
            self._open(event["messageId"], "reasoning")
        elif (
            event["type"] == "TEXT_MESSAGE_CONTENT" or event["type"] == "REASONING_MESSAGE_CONTENT"
        ):
            self._messages[event["messageId"]]["content"] += event["delta"]
        elif event["type"] == "TOOL_CALL_START":
            function = {"name": event["toolCallName"], "arguments": ""}
            call = {"id": event["toolCallId"], "type": "function", "function": function}
            self._calls[event["toolCallId"]] = call
            parent = self._open(event.get("parentMessageId") or event["toolCallId"], "assistant")
            parent.setdefault("toolCalls", []).append(call)
        elif event["type"] == "TOOL_CALL_ARGS":
            self._calls[event["toolCallId"]]["function"]["arguments"] += event["delta"]
        elif event["type"] == "TOOL_CALL_RESULT":
            result = self._open(event["messageId"], "tool")
            result.update(toolCallId=event["toolCallId"], content=event["content"])
        elif event["type"] == "ACTIVITY_SNAPSHOT":
            activity = self._open(event["messageId"], "activity")
            activity.update(activityType=event["activityType"], content=event["content"])
        elif event["type"] == "REASONING_ENCRYPTED_VALUE":
            owners = self._messages if event["subtype"] == "message" else self._calls
            owners.get(event["entityId"], {})["encryptedValue"] = event["encryptedValue"]

    def _open(self, message_id: str, role: str) -> dict[str, Any]:
        empty = {"id": message_id, "role": role, "content": ""}
        return cast("dict[str, Any]", self._messages.setdefault(message_id, empty))


def tool_result(call_id: str, content: str) -> ToolMessage:
    return {"id": uuid4().hex, "role": "tool", "toolCallId": call_id, "content": content}


def calls_of(turn: Turn) -> list[ToolCall]:
    said = (reply for reply in turn.replies if reply["role"] == "assistant")
    return [call for reply in said for call in reply.get("toolCalls", [])]


def tool_names(turn: Turn) -> dict[str, str]:
    return {call["id"]: call["function"]["name"] for call in calls_of(turn)}


def sources_of(turn: Turn) -> dict[int, str]:
    """The title of each passage that the turn's searches have found, by its number."""
    sources = {}
    for call, result in results_of(turn.replies).items():
        if tool_names(turn).get(call) == "search_knowledge":
            with suppress(ValueError, LookupError):  # the search failed, or was stopped
                found = json.loads(text_of(result["content"]))["passages"]
                sources.update({each["no"]: each["title"] for each in found})
    return sources


def results_of(messages: list[Message]) -> dict[str, ToolMessage]:
    return {each["toolCallId"]: each for each in messages if each["role"] == "tool"}


def for_model(turns: list[Turn], held: set[str]) -> Iterator[Message]:
    """Each call is followed by a result, as providers demand, but for the last turn's held ones."""
    for turn in turns:
        is_last = turn is turns[-1]
        yield turn.question if is_last else _question_again(turn)
        results = results_of(turn.replies)
        for reply in turn.replies:
            if reply["role"] == "reasoning":
                yield reply
            elif reply["role"] == "assistant" and (reply["content"] or "toolCalls" in reply):
                yield reply
                for call in reply.get("toolCalls", []):
                    if not (is_last and call["id"] in held):
                        yield results.get(call["id"]) or tool_result(call["id"], _UNFINISHED)


def _question_again(turn: Turn) -> UserMessage:
    """An attachment that the provider refused must not fail every later turn too."""
    answered = any(reply["role"] == "assistant" for reply in turn.replies)
    if answered or isinstance(turn.question["content"], str):
        return turn.question
    return {**turn.question, "content": turn.text + _LEFT_OUT}


def for_people(turns: list[Turn]) -> Iterator[simple.Turn]:
    summarised = next((turn for turn in reversed(turns) if turn.summary), None)
    for turn in turns:
        yield {"role": "user", "content": turn.text}
        names = tool_names(turn)
        for reply in turn.replies:
            if reply["role"] == "assistant" and reply["content"]:
                yield {"role": "assistant", "content": reply["content"]}
            elif reply["role"] == "tool":
                name = names.get(reply["toolCallId"])
                yield {"role": "tool", "content": text_of(reply["content"]), "toolName": name}
        if turn is summarised and turn.summary:
            yield {"role": "system", "content": turn.summary}


def transcript(turns: list[Turn], language: Language, line_length: int = 300) -> str:
    """As plain text."""
    speakers = {
        "user": say(language, "Customer: ", "用户："),
        "assistant": say(language, "Assistant: ", "助手："),
    }
    return "\n".join(
        speakers[each["role"]] + shorten(_MARKUP.sub("", each["content"]), line_length)
        for each in for_people(turns)
        if each["role"] in speakers
    )
