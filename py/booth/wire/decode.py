"""From a frame's data to a validated event. Unknown is fine; malformed is an error."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from booth.wire.errors import describe
from booth.wire.events import Event

MAX_NESTING = 200  # pydantic's JSON parser refuses more
DONE = "[DONE]"  # the frame with which many servers end a stream

# An escaped backslash and a whole pair are matched first, so that only true halves are left.
_SURROGATE_HALF = re.compile(
    r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}", flags=re.IGNORECASE
)


@dataclass
class Decoded[E]:
    events: list[E] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    fault: str | None = None  # why the frame after `events` is malformed


class Decoder[E]:
    def __init__(self, events: Any, streamed_field: str) -> None:
        adapter: TypeAdapter[E] = TypeAdapter(Annotated[events, Field(discriminator="type")])
        self.validate = adapter.validator.validate_json
        self._streamed_field = streamed_field

    def decode(self, frames: Iterable[str]) -> Decoded[E]:
        """Stops at the first malformed frame, and keeps the events before it."""
        decoded: Decoded[E] = Decoded()
        validate, keep, warnings = self.validate, decoded.events.append, decoded.warnings
        for data in frames:
            try:
                keep(validate(data, context=warnings))
            except ValidationError as error:
                self._recover(data, error, decoded)
                if decoded.fault:
                    break
        return decoded

    def _recover(self, data: str, error: ValidationError, decoded: Decoded[E]) -> None:
        if data.strip() in ("", DONE):
            return
        first = error.errors(include_url=False)[0]
        if first["type"] == "union_tag_invalid" and not first["loc"]:
            if isinstance(kind := first["input"]["type"], str):
                decoded.warnings.append(f"unknown event {kind}")
                return
        elif first["type"] == "json_invalid":
            if "recursion limit" in first["msg"]:
                decoded.fault = f"a frame nests JSON deeper than the limit of {MAX_NESTING} levels"
                return
            if data != (whole := _SURROGATE_HALF.sub(lambda found: found[1] or r"\ufffd", data)):
                self._keep_split_surrogates(data, whole, decoded)
                return
        decoded.fault = describe(error)

    def _keep_split_surrogates(self, data: str, whole: str, decoded: Decoded[E]) -> None:
        """A JavaScript server may cut an emoji between two deltas; pydantic refuses each half."""
        mended: Decoded[Any] = self.decode([whole])
        for event in mended.events:
            if isinstance(event.get(self._streamed_field), str):
                event[self._streamed_field] = json.loads(data)[self._streamed_field]
        decoded.events += mended.events
        decoded.warnings += mended.warnings
        decoded.fault = mended.fault


AG_UI: Decoder[Event] = Decoder(Event, streamed_field="delta")
