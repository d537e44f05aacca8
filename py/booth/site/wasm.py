"""Reads and rewrites the few sections of a WebAssembly module that edits.py needs."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

IMPORTS, EXPORTS, ELEMENTS, DATA = 2, 7, 9, 11
FUNCTION = 0


class Export(NamedTuple):
    kind: int
    target: int  # the index of the function, global or table


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def number(self) -> int:
        value = shift = 0
        while True:
            (byte,) = self.take(1)
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def offset(self) -> int:
        """Where an active segment goes: its flags, `i32.const`, the number, and `end`."""
        _, value, _ = self.take(2), self.number(), self.take(1)
        return value

    def take(self, count: int) -> bytes:
        self.at += count
        return self.data[self.at - count : self.at]


def _encode(number: int) -> bytes:
    return (
        bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _encode(number >> 7)
    )


def _sections(wasm: bytes) -> Iterator[tuple[int, bytes]]:
    reader = Reader(wasm[8:])
    while reader.at < len(reader.data):
        yield reader.number(), reader.take(reader.number())


def _with_section(wasm: bytes, kind: int, body: bytes) -> bytes:
    sections = [(other, body if other == kind else old) for other, old in _sections(wasm)]
    return wasm[:8] + b"".join(bytes([id]) + _encode(len(part)) + part for id, part in sections)


def blank_data(wasm: bytes, stretches: Sequence[tuple[int, bytes]]) -> bytes:
    """The module, with zeros where it would have put these bytes at these addresses."""
    reader = Reader(dict(_sections(wasm))[DATA])
    section = bytearray(reader.data)
    for _ in range(reader.number()):
        address = reader.offset()
        size = reader.number()
        for start, content in stretches:
            low, high = max(start, address), min(start + len(content), address + size)
            if low < high:
                section[reader.at + low - address : reader.at + high - address] = bytes(high - low)
        reader.take(size)
    return _with_section(wasm, DATA, bytes(section))


def _name(name: str) -> bytes:
    return _encode(len(name.encode())) + name.encode()


def exports(wasm: bytes) -> dict[str, Export]:
    reader = Reader(dict(_sections(wasm))[EXPORTS])
    return {
        reader.take(reader.number()).decode(): Export(reader.number(), reader.number())
        for _ in range(reader.number())
    }


def keep_exports(wasm: bytes, names: Collection[str], importers: Sequence[bytes]) -> bytes:
    """The module, exporting only these names and those that one of `importers` imports."""
    imports = b"".join(dict(_sections(module))[IMPORTS] for module in importers)
    kept = [
        _name(name) + _encode(kind) + _encode(target)
        for name, (kind, target) in exports(wasm).items()
        if name in names or _name(name) in imports
    ]
    return _with_section(wasm, EXPORTS, _encode(len(kept)) + b"".join(kept))


def table_slots(wasm: bytes) -> dict[str, int]:
    """The slot of each exported function that the module itself puts in the function table."""
    reader = Reader(dict(_sections(wasm))[ELEMENTS])
    reader.number()  # of segments, which is one
    first = reader.offset()
    slots = {reader.number(): slot for slot in range(first, first + reader.number())}
    return {
        name: slots[target]
        for name, (kind, target) in exports(wasm).items()
        if kind == FUNCTION and target in slots
    }
