"""Server-sent events, framed by the WHATWG rules. No I/O: text goes in, frames come out."""

from typing import NamedTuple

MAX_FRAME = 64 * 2**20  # characters, in all the lines of a frame


class Frame(NamedTuple):
    data: str
    id: str = ""  # the last one that the stream gave, as the standard has it
    event: str = ""


class FrameTooLarge(ValueError):
    """Carries the frames that came before the large one, so that none is lost."""

    def __init__(self, limit: int, frames: list[Frame]) -> None:
        super().__init__(f"a frame is larger than the limit of {limit / 2**20:g} MB")
        self.frames = frames


class SseParser:
    def __init__(self, limit: int = MAX_FRAME, data_fields: tuple[str, ...] = ("data",)) -> None:
        self._limit, self._data_fields = limit, data_fields
        self._at_start = True
        self._after_cr = False
        self._line: list[str] = []  # joined once, when the line ends
        self._line_size = 0
        self._data: list[str] = []
        self._size = 0  # of the frame's finished lines
        self._id = ""
        self._event = ""

    def feed(self, text: str) -> list[Frame]:
        if not text:
            return []
        if self._at_start:
            self._at_start = False
            text = text.removeprefix("\ufeff")
        if self._after_cr:
            text = text.removeprefix("\n")
        self._after_cr = text.endswith("\r")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        # Not str.splitlines(): it also breaks at U+2028, which JSON may carry unescaped.
        lines = text.split("\n")
        unfinished = lines.pop()
        if lines:
            lines[0] = "".join([*self._line, lines[0]])
            self._line, self._line_size = [], 0
        frames = self._read(lines)
        self._line.append(unfinished)
        self._line_size += len(unfinished)
        if self._size + self._line_size > self._limit:
            raise FrameTooLarge(self._limit, frames)
        return frames

    def close(self) -> Frame | None:
        """The last frame, if the stream ended before its blank line. It may be cut short."""
        frames = self._read(["".join(self._line), ""])
        self._line, self._line_size = [], 0
        return frames[0] if frames else None

    def _read(self, lines: list[str]) -> list[Frame]:
        frames: list[Frame] = []
        data, size, limit, last_id, event = (
            self._data,
            self._size,
            self._limit,
            self._id,
            self._event,
        )
        new = tuple.__new__  # Frame() itself runs Python code, which a burst pays for 20,000 times
        for line in lines:
            if not line:
                if data:
                    frames.append(new(Frame, ("\n".join(data), last_id, event)))
                    data.clear()
                size, event = 0, ""
                continue
            size += len(line)
            if size > limit:
                raise FrameTooLarge(limit, frames)
            field, _, value = line.partition(":")
            value = value.removeprefix(" ")
            if field in self._data_fields:
                data.append(value)
            elif field == "id" and "\0" not in value:
                last_id = value
            elif field == "event":
                event = value
        self._size, self._id, self._event = size, last_id, event
        return frames
