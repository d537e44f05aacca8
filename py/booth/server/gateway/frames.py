"""Frames as the log holds them: numbered and encoded once, in batches."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from booth.wire.gateway import STOPPED_CODE
from booth.wire.sse import Frame

# The most that one batch holds, and so about the most that a reader who stops reading can pin.
BATCH_BYTES = 64 * 1024


class Batch(NamedTuple):
    """Whole frames, or one part of a frame that is too large for a batch."""

    last: int  # the id of its last frame
    text: bytes

    def after(self, cursor: int) -> bytes:
        """Without the frames up to `cursor`. A reader in the middle of a frame is at its id."""
        start = b"id: %d\n" % (cursor + 1)
        if cursor == self.last or self.text.startswith(start):
            return self.text
        # A blank line occurs only between frames, whatever their data holds.
        return self.text[self.text.index(b"\n\n" + start) + 2 :]


def frame_of(event: Mapping[str, object]) -> Frame:
    return Frame(json.dumps(event, ensure_ascii=False, separators=(",", ":")))


def unnumbered(frame: Frame) -> str:
    name = f"event: {frame.event}\n" if frame.event else ""
    return name + "data: " + frame.data.replace("\n", "\ndata: ") + "\n\n"


def batches_of(frames: Sequence[Frame], after: int) -> list[Batch]:
    joined = "".join([f"id: {n}\n{unnumbered(frame)}" for n, frame in enumerate(frames, after + 1)])
    # Half a surrogate pair from an agent in this process becomes the JSON escape for it.
    text = joined.encode(errors="backslashreplace")
    if len(text) <= BATCH_BYTES:
        return [Batch(after + len(frames), text)]
    if half := len(frames) // 2:
        return batches_of(frames[:half], after) + batches_of(frames[half:], after + half)
    # The closing blank line is never cut, so it tells a frame's last part from the others.
    cuts = [*range(0, len(text) - 1, BATCH_BYTES), len(text)]
    return [Batch(after + 1, text[start:end]) for start, end in pairwise(cuts)]


def event_type(frame: Frame) -> object:
    """The event's type, or None if the frame holds no JSON object."""
    try:
        event = json.loads(frame.data)
    except ValueError, RecursionError:
        return None
    return event.get("type") if isinstance(event, dict) else None


def is_settled(frames: Sequence[Frame], before: bool) -> bool:
    """Whether the agent's last event so far ends its run."""
    for frame in reversed(frames):
        if "{" in frame.data:  # not `[DONE]` or an empty frame
            return "RUN_" in frame.data and event_type(frame) in ("RUN_FINISHED", "RUN_ERROR")
    return before


def ending(code: str, message: str) -> Frame:
    return frame_of({"type": "RUN_ERROR", "message": message, "code": code})


STOPPED = ending(STOPPED_CODE, "The run was stopped.")
ABANDONED = ending("booth.abandoned", "The run was cancelled because nobody came back to it.")
LOST = ending("booth.lost", "The server process that was running this has stopped.")
TOO_LONG = ending("booth.log_limit", "The run sent more data than this server keeps.")
OVERSIZED = ending("booth.frame_limit", "The agent sent an event that is too large.")
CRASHED = ending("booth.failed", "The run failed on the server. Its log has the details.")
