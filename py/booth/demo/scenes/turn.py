"""What a scene is written with: the turn that it answers, and the pieces of an answer."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from uuid import uuid4

from booth.demo.language import language_of_conversation, say
from booth.settings import DataCard
from booth.wire.events import Event, Interrupt, ToolCallResult, Usage
from booth.wire.messages import Content, MediaPart, Resume, RunInput, text_of

PREFIX = "showcase:"  # of the id of each interrupt that a scene raises
PACE = 1.0  # multiplies every pause
# About a model's token: a short word with its space, or two Chinese characters.
PIECE = re.compile(r"\s*(?:[!-~]{1,8}|\S{1,2})|\s+")
PIECE_SECONDS = 0.015


class Pause(NamedTuple):
    seconds: float


type Script = Iterator[Event | Pause]


class Scene(NamedTuple):
    play: Callable[[Turn], Script]
    prompt: tuple[str, str]  # suggested in a new conversation, in English and in Chinese
    cards: Mapping[str, DataCard] = {}
    # What follows the answers to its interrupts, by how their ids go on after PREFIX.
    resumes: Mapping[str, Callable[[Turn, list[Resume]], Script]] = {}
    follows: Callable[[Turn], bool] = lambda _: False  # a later turn that is also this scene's


async def paced(script: Script) -> AsyncGenerator[Event]:
    for step in script:
        if isinstance(step, Pause):
            await asyncio.sleep(step.seconds * PACE)
        else:
            yield step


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


def progress(activity: str, title: str, total: int) -> Event:
    return {
        "type": "ACTIVITY_SNAPSHOT",
        "messageId": activity,
        "activityType": "progress",
        "content": {"title": title, "done": 0, "total": total},
    }


def advance(activity: str, done: int) -> Event:
    return {
        "type": "ACTIVITY_DELTA",
        "messageId": activity,
        "activityType": "progress",
        "patch": [{"op": "replace", "path": "/done", "value": done}],
    }


class Turn:
    """`results` are those that the desk's tools have given so far in this turn."""

    def __init__(self, run: RunInput, results: Iterable[dict[str, Any]] = ()) -> None:
        self.run = run
        said = [message["content"] for message in run["messages"] if message["role"] == "user"]
        last = said[-1] if said else ""
        self.text = text_of(last)
        self.questions = list(map(text_of, said))
        self.attachments: list[MediaPart] = (
            [] if isinstance(last, str) else [part for part in last if part["type"] != "text"]
        )
        self.language = language_of_conversation(self.questions)
        self.interrupts: list[Interrupt] = []
        self.usage: list[Usage] = []
        self._results = iter(results)

    def pick[T](self, english: T, chinese: T) -> T:
        return say(self.language, english, chinese)

    def write(self, message_id: str, text: str, seconds: float | None = None) -> Script:
        pieces = PIECE.findall(text)
        for piece in pieces:
            yield {"type": "TEXT_MESSAGE_CONTENT", "messageId": message_id, "delta": piece}
            yield Pause(seconds / len(pieces) if seconds else PIECE_SECONDS)

    def say(self, english: str, chinese: str, seconds: float | None = None) -> Script:
        message_id = new_id("message")
        yield {"type": "TEXT_MESSAGE_START", "messageId": message_id, "role": "assistant"}
        yield from self.write(message_id, self.pick(english, chinese), seconds)
        yield {"type": "TEXT_MESSAGE_END", "messageId": message_id}

    def think(self, english: str, chinese: str) -> Script:
        message_id = new_id("reasoning")
        yield {"type": "REASONING_START", "messageId": message_id}
        yield {"type": "REASONING_MESSAGE_START", "messageId": message_id, "role": "reasoning"}
        for piece in PIECE.findall(self.pick(english, chinese)):
            yield {"type": "REASONING_MESSAGE_CONTENT", "messageId": message_id, "delta": piece}
            yield Pause(PIECE_SECONDS)
        yield {"type": "REASONING_MESSAGE_END", "messageId": message_id}
        yield {"type": "REASONING_END", "messageId": message_id}

    def call(self, *calls: Call) -> Script:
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
        size = max(6, *(len(text) // 12 for text in unsent.values()))
        while unsent:
            for call_id, text in list(unsent.items()):
                yield {"type": "TOOL_CALL_ARGS", "toolCallId": call_id, "delta": text[:size]}
                unsent[call_id] = text[size:]
                if not unsent[call_id]:
                    del unsent[call_id]
                    yield {"type": "TOOL_CALL_END", "toolCallId": call_id}
            yield Pause(0.05)

    def use(
        self, thought: tuple[str, str], name: str, **arguments: object
    ) -> Generator[Event | Pause, None, dict[str, Any]]:
        """Calls one of the desk's real tools, and gives its result.

        As with any model, the answer ends at the call. The scene is then played again from its
        start, with one more result.
        """
        if (known := next(self._results, None)) is not None:
            return known
        yield from self.think(*thought)
        yield from self.call(new_call(name, **arguments))
        raise AssertionError("Only the desk can play a scene that uses its tools.")
