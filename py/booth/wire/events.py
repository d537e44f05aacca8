"""The 31 events of AG-UI 1.0, and the five that came before `REASONING_*`.

They are typed dicts with the wire's own names: pydantic fills those several times faster than
model instances, and a server writes them with no conversion.
"""

from typing import Annotated, Literal, NotRequired

from pydantic import BeforeValidator, Field, ValidationInfo, with_config
from typing_extensions import TypedDict

from booth.wire.messages import Content, Messages, RunInput
from booth.wire.tolerance import (
    DROP_UNKNOWN,
    KEEP_UNKNOWN,
    NULL_IS_ABSENT,
    Json,
    JsonObject,
    is_known,
    known_members,
    without_nulls,
)

TextRole = Literal["assistant", "user", "system", "developer"]


@with_config(KEEP_UNKNOWN)
class _Operation(TypedDict):
    path: str


class ValueOperation(_Operation):
    op: Literal["add", "replace", "test"]
    value: Json


class RemoveOperation(_Operation):
    op: Literal["remove"]


_From = TypedDict("_From", {"from": str})


class FromOperation(_From, _Operation):
    op: Literal["move", "copy"]


Operation = ValueOperation | RemoveOperation | FromOperation
Patch = Annotated[
    list[Annotated[Operation, Field(discriminator="op")]],
    known_members("op", ("add", "remove", "replace", "move", "copy", "test"), lambda same: same),
]


@with_config(DROP_UNKNOWN)
class Usage(TypedDict, total=False):
    provider: str
    model: str
    inputTokens: int
    outputTokens: int
    totalTokens: int
    reasoningTokens: int
    cachedInputTokens: int
    cacheWriteInputTokens: int


@with_config(DROP_UNKNOWN)
class Interrupt(TypedDict):
    id: str
    reason: str
    message: NotRequired[str]
    toolCallId: NotRequired[str]
    responseSchema: NotRequired[JsonObject]
    expiresAt: NotRequired[str]
    metadata: NotRequired[JsonObject]
    subagentRunId: NotRequired[str]


@with_config(KEEP_UNKNOWN)
class Succeeded(TypedDict):
    type: Literal["success"]
    pendingToolCallIds: NotRequired[list[str]]


@with_config(KEEP_UNKNOWN)
class Interrupted(TypedDict):
    type: Literal["interrupt"]
    interrupts: Annotated[list[Annotated[Interrupt, NULL_IS_ABSENT]], Field(min_length=1)]


@with_config(KEEP_UNKNOWN)
class Cancelled(TypedDict):
    type: Literal["cancelled"]


@with_config(KEEP_UNKNOWN)
class SubagentOutcome(TypedDict):
    type: Literal["success", "suspended"]
    interruptIds: NotRequired[list[str]]


def _known_outcome(*tags: str) -> BeforeValidator:
    def keep_known(outcome: Json, info: ValidationInfo) -> Json:
        return without_nulls(outcome) if is_known(outcome, "type", tags, info) else None

    return BeforeValidator(keep_known)


_RunOutcome = Annotated[
    Annotated[Succeeded | Interrupted | Cancelled, Field(discriminator="type")] | None,
    _known_outcome("success", "interrupt", "cancelled"),
]
_Usages = list[Annotated[Usage, NULL_IS_ABSENT]] | None


@with_config(KEEP_UNKNOWN)
class _Event(TypedDict):
    timestamp: NotRequired[int | float | None]
    rawEvent: NotRequired[Json]
    metadata: NotRequired[JsonObject | None]


class Owned(_Event):
    """An event that a subagent may send."""

    subagentRunId: NotRequired[str | None]


class RunStarted(_Event):
    type: Literal["RUN_STARTED"]
    threadId: str
    runId: str
    protocolVersion: NotRequired[str | None]
    parentRunId: NotRequired[str | None]
    input: NotRequired[Annotated[RunInput | None, NULL_IS_ABSENT]]


class RunFinished(_Event):
    type: Literal["RUN_FINISHED"]
    threadId: str
    runId: str
    outcome: NotRequired[_RunOutcome]
    result: NotRequired[Json]
    usage: NotRequired[_Usages]


class RunError(_Event):
    type: Literal["RUN_ERROR"]
    message: str
    code: NotRequired[str | None]
    usage: NotRequired[_Usages]
    hint: NotRequired[Json]  # not AG-UI's: the simple dialect and our own server send one


class StepEvent(Owned):
    type: Literal["STEP_STARTED", "STEP_FINISHED"]
    stepName: str


class TextStart(Owned):
    type: Literal["TEXT_MESSAGE_START"]
    messageId: str
    role: NotRequired[TextRole | None]
    name: NotRequired[str | None]


class ReasoningMessageStart(Owned):
    type: Literal["REASONING_MESSAGE_START"]
    messageId: str
    role: NotRequired[Literal["reasoning"] | None]


class MessageContent(Owned):
    type: Literal["TEXT_MESSAGE_CONTENT", "REASONING_MESSAGE_CONTENT"]
    messageId: str
    delta: str


class MessageEnd(Owned):
    type: Literal["TEXT_MESSAGE_END", "REASONING_MESSAGE_END"]
    messageId: str


class TextChunk(Owned):
    type: Literal["TEXT_MESSAGE_CHUNK"]
    messageId: NotRequired[str | None]
    role: NotRequired[TextRole | None]
    name: NotRequired[str | None]
    delta: NotRequired[str | None]


class ToolCallStart(Owned):
    type: Literal["TOOL_CALL_START"]
    toolCallId: str
    toolCallName: str
    parentMessageId: NotRequired[str | None]


class ToolCallArgs(Owned):
    type: Literal["TOOL_CALL_ARGS"]
    toolCallId: str
    delta: str


class ToolCallEnd(Owned):
    type: Literal["TOOL_CALL_END"]
    toolCallId: str


class ToolCallChunk(Owned):
    type: Literal["TOOL_CALL_CHUNK"]
    toolCallId: NotRequired[str | None]
    toolCallName: NotRequired[str | None]
    parentMessageId: NotRequired[str | None]
    delta: NotRequired[str | None]


class ToolCallResult(Owned):
    type: Literal["TOOL_CALL_RESULT"]
    messageId: str
    toolCallId: str
    content: Content
    role: NotRequired[Literal["tool"] | None]


class ReasoningSpan(Owned):
    type: Literal["REASONING_START", "REASONING_END"]
    messageId: str


class ReasoningChunk(Owned):
    type: Literal["REASONING_MESSAGE_CHUNK"]
    messageId: NotRequired[str | None]
    delta: NotRequired[str | None]


class EncryptedValue(Owned):
    type: Literal["REASONING_ENCRYPTED_VALUE"]
    subtype: Literal["message", "tool-call"]
    entityId: str
    encryptedValue: str
    encryptedValueType: NotRequired[str | None]


class StateSnapshot(Owned):
    type: Literal["STATE_SNAPSHOT"]
    snapshot: Json


class StateDelta(Owned):
    type: Literal["STATE_DELTA"]
    delta: Patch


class MessagesSnapshot(_Event):
    type: Literal["MESSAGES_SNAPSHOT"]
    messages: Messages


class ActivitySnapshot(Owned):
    type: Literal["ACTIVITY_SNAPSHOT"]
    messageId: str
    activityType: str
    content: JsonObject
    replace: NotRequired[bool | None]


class ActivityDelta(Owned):
    type: Literal["ACTIVITY_DELTA"]
    messageId: str
    activityType: str
    patch: Patch


class SubagentStarted(_Event):
    type: Literal["SUBAGENT_STARTED"]
    subagentRunId: str
    name: str
    description: NotRequired[str | None]
    parentSubagentRunId: NotRequired[str | None]
    parentToolCallId: NotRequired[str | None]
    parentMessageId: NotRequired[str | None]


class SubagentFinished(_Event):
    type: Literal["SUBAGENT_FINISHED"]
    subagentRunId: str
    result: NotRequired[Json]
    outcome: NotRequired[Annotated[SubagentOutcome | None, _known_outcome("success", "suspended")]]


class SubagentError(_Event):
    type: Literal["SUBAGENT_ERROR"]
    subagentRunId: str
    message: str
    code: NotRequired[str | None]


class Custom(Owned):
    type: Literal["CUSTOM"]
    name: str
    value: Json


class Raw(Owned):
    type: Literal["RAW"]
    event: Json
    source: NotRequired[str | None]


class ThinkingMark(Owned):
    type: Literal[
        "THINKING_START",
        "THINKING_END",
        "THINKING_TEXT_MESSAGE_START",
        "THINKING_TEXT_MESSAGE_END",
    ]
    title: NotRequired[str | None]


class ThinkingContent(Owned):
    type: Literal["THINKING_TEXT_MESSAGE_CONTENT"]
    delta: str


Event = (
    RunStarted
    | RunFinished
    | RunError
    | StepEvent
    | TextStart
    | ReasoningMessageStart
    | MessageContent
    | MessageEnd
    | TextChunk
    | ToolCallStart
    | ToolCallArgs
    | ToolCallEnd
    | ToolCallChunk
    | ToolCallResult
    | ReasoningSpan
    | ReasoningChunk
    | EncryptedValue
    | StateSnapshot
    | StateDelta
    | MessagesSnapshot
    | ActivitySnapshot
    | ActivityDelta
    | SubagentStarted
    | SubagentFinished
    | SubagentError
    | Custom
    | Raw
    | ThinkingMark
    | ThinkingContent
)
