"""AG-UI messages, and the request that carries them."""

from typing import Annotated, Literal, NotRequired

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    with_config,
)
from typing_extensions import TypedDict

from booth.wire.errors import describe
from booth.wire.tolerance import (
    DROP_UNKNOWN,
    NULL_IS_ABSENT,
    Json,
    JsonObject,
    is_known,
    known_members,
    without_nulls,
)

PROTOCOL_VERSION = "1.0"
# Plain aliases, not `type` statements: pydantic cannot discriminate a union through those.
MediaKind = Literal["image", "audio", "video", "document"]


@with_config(DROP_UNKNOWN)
class Source(TypedDict):
    type: Literal["data", "url", "file"]
    value: str
    mimeType: NotRequired[str]
    provider: NotRequired[str]


@with_config(DROP_UNKNOWN)
class _Part(TypedDict):
    id: NotRequired[str]
    metadata: NotRequired[Json]


class TextPart(_Part):
    type: Literal["text"]
    text: str


class MediaPart(_Part):
    type: MediaKind
    source: Annotated[Source, NULL_IS_ABSENT]


def media_kind(mime_type: str) -> MediaKind:
    kinds: dict[str, MediaKind] = {"image": "image", "audio": "audio", "video": "video"}
    return kinds.get(mime_type.partition("/")[0], "document")


def _from_binary(part: Json) -> Json:
    """Before 1.0, all media were one `binary` part."""
    part = without_nulls(part)
    if not isinstance(part, dict) or part.get("type") != "binary":
        return part
    field = "data" if "data" in part else "url"
    if field not in part or not isinstance(mime_type := part.get("mimeType"), str):
        return part
    source = {"type": field, "value": part[field], "mimeType": mime_type}
    named = {"metadata": {"filename": part["filename"]}} if "filename" in part else {}
    return {"type": media_kind(mime_type), "source": source, **named}


def _with_known_sources(parts: Json, info: ValidationInfo) -> Json:
    return [
        part
        for part in parts
        if not isinstance(part, dict)
        or is_known(part.get("source"), "type", ("data", "url", "file"), info)
    ]


def _shape_of(content: Json) -> str:
    return "parts" if isinstance(content, list) else "text"


Part = TextPart | MediaPart
_Parts = Annotated[
    list[Annotated[Part, Field(discriminator="type")]],
    BeforeValidator(_with_known_sources),
    known_members("type", ("text", "image", "audio", "video", "document"), _from_binary),
]
Content = Annotated[
    Annotated[str, Tag("text")] | Annotated[_Parts, Tag("parts")], Discriminator(_shape_of)
]


@with_config(DROP_UNKNOWN)
class _Encryptable(TypedDict):
    id: str
    metadata: NotRequired[JsonObject]
    encryptedValue: NotRequired[str]
    encryptedValueType: NotRequired[str]


@with_config(DROP_UNKNOWN)
class Function(TypedDict):
    name: str
    arguments: str


class ToolCall(_Encryptable):
    type: Literal["function"]
    function: Function


class _Message(_Encryptable):
    subagentRunId: NotRequired[str]


class PlainMessage(_Message):
    role: Literal["system", "developer", "reasoning"]
    content: str
    name: NotRequired[str]


class UserMessage(_Message):
    role: Literal["user"]
    content: Content
    name: NotRequired[str]


class AssistantMessage(_Message):
    role: Literal["assistant"]
    content: NotRequired[str]
    name: NotRequired[str]
    toolCalls: NotRequired[list[Annotated[ToolCall, NULL_IS_ABSENT]]]


class ToolMessage(_Message):
    role: Literal["tool"]
    toolCallId: str
    content: Content
    error: NotRequired[str]


@with_config(DROP_UNKNOWN)
class ActivityMessage(TypedDict):
    id: str
    role: Literal["activity"]
    activityType: str
    content: JsonObject
    metadata: NotRequired[JsonObject]
    subagentRunId: NotRequired[str]


Message = PlainMessage | UserMessage | AssistantMessage | ToolMessage | ActivityMessage
ROLES = ("system", "developer", "reasoning", "user", "assistant", "tool", "activity")
Messages = Annotated[
    list[Annotated[Message, Field(discriminator="role")]], known_members("role", ROLES)
]


@with_config(DROP_UNKNOWN)
class Tool(TypedDict):
    name: str
    description: str
    parameters: NotRequired[Json]
    metadata: NotRequired[JsonObject]


@with_config(DROP_UNKNOWN)
class Context(TypedDict):
    description: str
    value: str


@with_config(DROP_UNKNOWN)
class Resume(TypedDict):
    interruptId: str
    status: Literal["resolved", "cancelled"]
    payload: NotRequired[Json]
    metadata: NotRequired[JsonObject]


@with_config(DROP_UNKNOWN)
class RunInput(TypedDict):
    threadId: str
    runId: str
    messages: Messages
    protocolVersion: NotRequired[str]
    parentRunId: NotRequired[str]
    state: NotRequired[Json]
    tools: NotRequired[list[Annotated[Tool, NULL_IS_ABSENT]]]
    context: NotRequired[list[Context]]
    forwardedProps: NotRequired[Json]
    resume: NotRequired[list[Annotated[Resume, NULL_IS_ABSENT]]]


_RUN_INPUT: TypeAdapter[RunInput] = TypeAdapter(Annotated[RunInput, NULL_IS_ABSENT])


def parse_run_input(body: bytes | str) -> RunInput:
    """Raises a ValueError that names the field."""
    try:
        return _RUN_INPUT.validate_json(body)
    except ValidationError as error:
        raise ValueError(describe(error)) from None


def text_of(content: str | list[Part]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")
