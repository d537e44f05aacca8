"""One turn of a script: what was asked, and the pieces that an answer is made of."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from typing import NamedTuple
from uuid import uuid4

from booth.wire.events import Event, Interrupt, ToolCallResult, Usage
from booth.wire.messages import Content, MediaPart, RunInput, text_of

type Events = AsyncIterator[Event]

CHINESE = re.compile(r"[\u3400-\u9fff]")
# About a model's token: a short word with its space, or two Chinese characters.
PIECE = re.compile(r"\s*(?:[!-~]{1,8}|\S{1,2})|\s+")
PIECE_SECONDS = 0.02


class Call(NamedTuple):
    id: str
    name: str
    arguments: dict[str, object]


def new_id(kind: str) -> str:
    return f"{kind}-{uuid4().hex[:12]}"


def new_call(name: str, **arguments: object) -> Call:
    return Call(new_id("call"), name, arguments)


def result(call_id: str, content: Content) -> ToolCallResult:
    return {
        "type": "TOOL_CALL_RESULT",
        "messageId": new_id("result"),
        "toolCallId": call_id,
        "content": content,
    }


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def literal(text: object) -> str:
    """The person's own words, for a line of Markdown that must not read them as markup."""
    return re.sub(r"[\\`*_~\[<&$]", r"\\\g<0>", " ".join(str(text).split()))


class Turn:
    def __init__(self, run: RunInput) -> None:
        self.run = run
        said = [message["content"] for message in run["messages"] if message["role"] == "user"]
        last = said[-1] if said else ""
        self.text = text_of(last)
        self.attachments: list[MediaPart] = (
            [] if isinstance(last, str) else [part for part in last if part["type"] != "text"]
        )
        # An attachment may come with no words, and then earlier ones tell the language.
        words = next(filter(None, map(text_of, reversed(said))), "")
        self._is_chinese = bool(CHINESE.search(words))
        self.interrupts: list[Interrupt] = []
        self.usage: list[Usage] = []

    def pick[T](self, english: T, chinese: T) -> T:
        return chinese if self._is_chinese else english

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def pieces(self, text: str, seconds: float | None = None) -> AsyncIterator[str]:
        pieces = PIECE.findall(text)
        for piece in pieces:
            yield piece
            await self.pause(seconds / len(pieces) if seconds else PIECE_SECONDS)

    async def say(self, english: str, chinese: str, seconds: float | None = None) -> Events:
        message_id = new_id("message")
        yield {"type": "TEXT_MESSAGE_START", "messageId": message_id, "role": "assistant"}
        async for piece in self.pieces(self.pick(english, chinese), seconds):
            yield {"type": "TEXT_MESSAGE_CONTENT", "messageId": message_id, "delta": piece}
        yield {"type": "TEXT_MESSAGE_END", "messageId": message_id}

    async def think(self, english: str, chinese: str) -> Events:
        message_id = new_id("reasoning")
        yield {"type": "REASONING_START", "messageId": message_id}
        yield {"type": "REASONING_MESSAGE_START", "messageId": message_id, "role": "reasoning"}
        async for piece in self.pieces(self.pick(english, chinese)):
            yield {"type": "REASONING_MESSAGE_CONTENT", "messageId": message_id, "delta": piece}
        yield {"type": "REASONING_MESSAGE_END", "messageId": message_id}
        yield {"type": "REASONING_END", "messageId": message_id}

    async def call(self, *calls: Call) -> Events:
        """The calls share one message, and their arguments arrive side by side."""
        parent = new_id("message")
        unsent = {call.id: as_json(call.arguments) for call in calls}
        for call in calls:
            yield {
                "type": "TOOL_CALL_START",
                "toolCallId": call.id,
                "toolCallName": call.name,
                "parentMessageId": parent,
            }
        while unsent:
            for call_id, text in list(unsent.items()):
                yield {"type": "TOOL_CALL_ARGS", "toolCallId": call_id, "delta": text[:6]}
                unsent[call_id] = text[6:]
                if not unsent[call_id]:
                    del unsent[call_id]
                    yield {"type": "TOOL_CALL_END", "toolCallId": call_id}
            await self.pause(0.05)
