"""Server-sent events, framed by the WHATWG rules. No I/O: text goes in, frames come out."""

from typing import NamedTuple

MAX_FRAME = 64 * 2**20  # characters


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
    def __init__(self, limit: int = MAX_FRAME) -> None:
        self._limit = limit
        self._at_start = True
        self._after_cr = False
        self._line: list[str] = []  # joined once, when the line ends
        self._line_size = 0
        self._data: list[str] = []
        self._data_size = 0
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
        # Not str.splitlines(): it also breaks at U+2028, which JSON may carry unescaped.
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        unfinished = lines.pop()
        if lines:
            lines[0] = "".join([*self._line, lines[0]])
            self._line, self._line_size = [], 0
        frames = self._read(lines)
        self._line.append(unfinished)
        self._line_size += len(unfinished)
        if self._line_size + self._data_size > self._limit + len("data: "):
            raise FrameTooLarge(self._limit, frames)
        return frames

    def close(self) -> Frame | None:
        """The last frame, if the stream ended before its blank line. It may be cut short."""
        frames = self._read(["".join(self._line), ""])
        self._line, self._line_size = [], 0
        return frames[0] if frames else None

    def _read(self, lines: list[str]) -> list[Frame]:
        frames: list[Frame] = []
        data, size, limit = self._data, self._data_size, self._limit
        for line in lines:
            if not line:
                if data:
                    # Frame() itself runs Python code, which a burst pays for 20,000 times.
                    frames.append(tuple.__new__(Frame, ("\n".join(data), self._id, self._event)))
                    data.clear()
                size, self._event = 0, ""
                continue
            field, _, value = line.partition(":")
            value = value.removeprefix(" ")
            if field == "data":
                size += len(value) + bool(data)
                if size > limit:
                    raise FrameTooLarge(limit, frames)
                data.append(value)
            elif field == "id" and "\0" not in value:
                self._id = value
            elif field == "event":
                self._event = value
        self._data_size = size
        return frames
