"""Takes out of Pyodide's WebAssembly module what a start does not need."""

import re
from collections.abc import Iterator, Sequence

IMPORTS, EXPORTS, ELEMENTS, DATA = 2, 7, 9, 11
FUNCTION = 0
# Used from outside Emscripten's script: by pyodide.js and by steps/snapshot.js.
USED_ELSEWHERE = {"Py_Version", "sbrk", "emscripten_stack_get_end"}
BINDING = re.compile(r'[\w$]+=Module\["[\w$]+"\]=wasmExports\["([\w$]+)"\](?:\.value>>>0)?;')
DECLARATIONS = re.compile(r"var [\w$,]+;(?=function assignWasmExports)")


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


def _table(elements: bytes) -> Iterator[tuple[int, int]]:
    """Each slot of the function table, and its function."""
    reader = Reader(elements)
    reader.number()  # of segments, which is one
    first = reader.offset()
    for slot in range(first, first + reader.number()):
        yield slot, reader.number()


def trim_links(wasm: bytes, script: str, extensions: Sequence[bytes]) -> tuple[bytes, str]:
    """Pyodide's module and its script, without the exports that nothing refers to.

    It has 8,500 of them, for any extension that might come, and links them all at each start.
    """
    imports = b"".join(dict(_sections(module))[IMPORTS] for module in (wasm, *extensions))
    words = set(re.findall(r"[\w$]+", DECLARATIONS.sub("", BINDING.sub("", script))))
    sections = list(_sections(wasm))
    reader = Reader(dict(sections)[EXPORTS])
    kept, functions = {}, set()
    for _ in range(reader.number()):
        start = reader.at
        name = reader.take(reader.number()).decode()
        entry, kind, index = (
            reader.data[start : reader.at],
            reader.number(),
            reader.number(),
        )
        if entry in imports or name in USED_ELSEWHERE or {name, f"_{name}"} & words:
            kept[name] = reader.data[start : reader.at]
            if kind == FUNCTION:
                functions.add(index)

    trimmed = _with_section(wasm, EXPORTS, _encode(len(kept)) + b"".join(kept.values()))

    script = BINDING.sub(lambda binding: binding[0] if binding[1] in kept else "", script)
    words = set(re.findall(r"[\w$]+", DECLARATIONS.sub("", script)))
    script = DECLARATIONS.sub(
        lambda names: (
            f"var {','.join(name for name in names[0][4:-1].split(',') if name in words)};"
        ),
        script,
    )
    # To give a function its address, the script would first read the whole table.
    slots = [slot for slot, index in _table(dict(sections)[ELEMENTS]) if index in functions]
    return trimmed, script.replace(
        "updateTableMap(0,wasmTable.length)",
        f"for(const slot of {slots})updateTableMap(slot,1)",
    )
