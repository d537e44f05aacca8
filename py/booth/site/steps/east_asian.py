"""Runs in Pyodide: finds the tables of the Chinese, Japanese and Korean legacy codecs in memory.

They are a tenth of the interpreter's download, and a page hardly ever leaves UTF-8.
"""

import ctypes
import struct
from collections.abc import Iterator
from importlib import import_module

# In CPython's cjkcodecs.h: a capsule points to a name and two indexes, each of 256 rows.
MAP, ROW, CELL_BYTES = struct.Struct("3I"), struct.Struct("IBB2x"), 2
CAPSULE_POINTER = 8  # after the object's header


def _rows() -> Iterator[tuple[int, int]]:
    for region in ("cn", "hk", "jp", "kr", "tw"):
        for name, capsule in vars(import_module(f"_codecs_{region}")).items():
            if name.startswith("__map_") and "pair" not in name:  # that one has another shape
                table = ctypes.c_uint32.from_address(id(capsule) + CAPSULE_POINTER).value
                for index in filter(None, MAP.unpack(ctypes.string_at(table, MAP.size))[1:]):
                    for row, low, high in ROW.iter_unpack(ctypes.string_at(index, 256 * ROW.size)):
                        if row:
                            yield row, row + (high - low + 1) * CELL_BYTES


def tables() -> list[tuple[int, bytes]]:
    """Each stretch of the tables: its address and its bytes."""
    stretches: list[list[int]] = []
    for start, end in sorted(_rows()):
        if stretches and start <= stretches[-1][1]:
            stretches[-1][1] = max(end, stretches[-1][1])
        else:
            stretches.append([start, end])
    return [(start, ctypes.string_at(start, end - start)) for start, end in stretches]
