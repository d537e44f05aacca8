"""The shop's scenes as a Pydantic AI model, which the desk runs as it would a real one."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from pydantic_ai.messages import ModelMessage, ToolReturnPart, UserPromptPart
from pydantic_ai.models.function import (
    AgentInfo,
    DeltaThinkingCalls,
    DeltaThinkingPart,
    DeltaToolCall,
    DeltaToolCalls,
    FunctionModel,
)

from booth.demo.scenes import shop
from booth.demo.scenes.turn import Turn, paced
from booth.wire.messages import Message


async def _stream(
    messages: list[ModelMessage], _: AgentInfo
) -> AsyncIterator[str | DeltaToolCalls | DeltaThinkingCalls]:
    async with aclosing(paced(shop.play(_turn(messages)))) as events:
        async for event in events:
            if event["type"] == "TEXT_MESSAGE_CONTENT":
                yield event["delta"]
            elif event["type"] == "REASONING_MESSAGE_CONTENT":
                yield {0: DeltaThinkingPart(content=event["delta"])}
            elif event["type"] == "TOOL_CALL_START":
                yield {1: DeltaToolCall(event["toolCallName"], tool_call_id=event["toolCallId"])}
            elif event["type"] == "TOOL_CALL_ARGS":
                yield {1: DeltaToolCall(json_args=event["delta"])}
            elif event["type"] == "TOOL_CALL_END":
                return


def _turn(messages: list[ModelMessage]) -> Turn:
    asked, results = list[Message](), list[dict[str, Any]]()
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, UserPromptPart):
            pieces = [part.content] if isinstance(part.content, str) else part.content
            text = "\n".join(piece for piece in pieces if isinstance(piece, str))
            asked.append({"id": "", "role": "user", "content": text})
            results = []
        elif isinstance(part, ToolReturnPart):
            results.append(_read(part.content))
    return Turn({"threadId": "", "runId": "", "messages": asked}, results)


def _read(result: object) -> dict[str, Any]:
    """A denial is JSON text; a tool's complaint about edited arguments is plain text."""
    if isinstance(result, str) and result.startswith("{"):
        result = json.loads(result)
    return result if isinstance(result, dict) else {}


MODEL = FunctionModel(stream_function=_stream, model_name="scripted")
