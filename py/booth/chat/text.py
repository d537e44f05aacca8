"""Text that grows without being copied."""

from typing import NamedTuple


class Text(NamedTuple):
    """Pieces that shrink by half or more, so there are few, and a character is rarely moved."""

    size: int = 0
    pieces: tuple[str, ...] = ()
    half: str = ""  # the first half of a surrogate pair, unseen until the second arrives

    @staticmethod
    def of(whole: str) -> Text:
        return Text(len(whole), (whole,))

    def __str__(self) -> str:
        return "".join(self.pieces)

    def append(self, delta: str) -> Text:
        delta, half = self.half + delta, ""
        if not delta.isascii():
            if "\ud800" <= delta[-1] <= "\udbff":
                delta, half = delta[:-1], delta[-1]
            delta = delta.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        pieces, size = self.pieces, self.size + len(delta)
        while pieces and len(pieces[-1]) <= 2 * len(delta):
            pieces, delta = pieces[:-1], pieces[-1] + delta
        return Text(size, (*pieces, delta) if delta else pieces, half)

    def after(self, older: Text) -> str | None:
        """What was added to `older`, or None if this text does not begin with it."""
        shared = 0
        for mine, theirs in zip(self.pieces, older.pieces, strict=False):
            if mine is not theirs:
                break
            shared += 1
        rest, start = "".join(self.pieces[shared:]), "".join(older.pieces[shared:])
        return rest[len(start) :] if rest.startswith(start) else None
