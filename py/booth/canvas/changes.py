"""How one text became another, and how two sets of changes to one text go together."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# Comparing costs up to the product of the two lengths. Past the first limit, a frequent part cannot
# start a match. Past the second, all from the first difference to the last is one edit.
THOROUGH, AT_ALL = 250_000, 25_000_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_WORD = re.compile(r"[^\W\u2e80-\u9fff]+ ?|.", re.DOTALL)  # each Chinese character is one

type Split = Callable[[str], list[str]]


class Edit(NamedTuple):
    start: int
    end: int
    parts: Sequence[str]  # these replace the old ones from `start` to `end`


class Piece(NamedTuple):
    kind: str  # "same", "removed" or "added"
    text: str


class Merged(NamedTuple):
    text: str
    conflicts: int = 0  # passages that are there twice


def _edits(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    head, tail = shared_ends(old, new)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if (cost := len(old) * len(new)) > AT_ALL:
        return [Edit(head, head + len(old), new)]
    steps = SequenceMatcher(None, old, new, autojunk=cost > THOROUGH).get_opcodes()
    return [Edit(head + i, head + j, new[k:m]) for kind, i, j, k, m in steps if kind != "equal"]


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How much is the same at the start, and how much of the rest at the end."""
    head = _shared(old, new)
    return head, _shared(old[head:][::-1], new[head:][::-1])


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def compare(old: str, new: str) -> list[Piece]:
    """By lines, and by words within lines that are still much alike."""
    return [piece for piece in _pieces(old, new, _LINE.findall) if piece.text]


def _pieces(old: str, new: str, split: Split) -> Iterator[Piece]:
    parts, at = split(old), 0
    for start, end, added in _edits(parts, split(new)):
        yield Piece("same", "".join(parts[at:start]))
        before, after, at = "".join(parts[start:end]), "".join(added), end
        finer = [*_pieces(before, after, _WORD.findall)] if split == _LINE.findall else []
        kept = sum(len(text) for kind, text in finer if kind == "same")
        is_alike = kept * 2 > min(len(before), len(after))
        yield from finer if is_alike else (Piece("removed", before), Piece("added", after))
    yield Piece("same", "".join(parts[at:]))


def merge(base: str, mine: str, theirs: str) -> Merged:
    """Where both changed the same words, both versions of those lines are kept, `mine` first."""
    if base in (mine, theirs) or mine == theirs:
        return Merged(theirs if mine == base else mine)
    pieces = []
    # With a last line break, a line that is added at the end does not change the one before it.
    for old, one, other in _passages(f"{base}\n", f"{mine}\n", f"{theirs}\n", _LINE.findall):
        if (text := _either(old, one, other)) is None:
            words = [_either(*each) for each in _passages(old, one, other, _WORD.findall)]
            text = None if None in words else "".join(filter(None, words))
        pieces.append(Merged(one + other, 1) if text is None else Merged(text))
    whole = "".join(piece.text for piece in pieces).removesuffix("\n")
    return Merged(whole, sum(piece.conflicts for piece in pieces))


def _either(old: str, one: str, other: str) -> str | None:
    return other if one in (old, other) else one if other == old else None


def _passages(base: str, mine: str, theirs: str, split: Split) -> Iterator[tuple[str, str, str]]:
    """The three texts side by side, cut wherever no edit of either side is in the way."""
    parts, at = split(base), 0
    sides = _edits(parts, split(mine)), _edits(parts, split(theirs))
    waiting = sorted((edit, side) for side, edits in enumerate(sides) for edit in edits)[::-1]
    while waiting:
        group = [waiting.pop()]
        start, end, _ = group[0][0]
        while waiting and (waiting[-1][0].start < end or waiting[-1][0][:2] == (start, end)):
            group.append(waiting.pop())
            end = max(end, group[-1][0].end)
        same, at = "".join(parts[at:start]), end
        yield same, same, same
        one, other = ([edit for edit, by in group if by == side] for side in (0, 1))
        whole = Edit(start, end, parts)
        yield _applied(whole, []), _applied(whole, one), _applied(whole, other)
    same = "".join(parts[at:])
    yield same, same, same


def _applied(passage: Edit, edits: Sequence[Edit]) -> str:
    at, last, parts = passage
    result: list[str] = []
    for start, end, added in edits:
        result += [*parts[at:start], *added]
        at = end
    return "".join([*result, *parts[at:last]])
