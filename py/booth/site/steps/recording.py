"""Runs in Pyodide: finds out which modules, and which regular expressions, some work needs."""

import _sre  # type: ignore[import-not-found]
import marshal
import re
import sys
from collections.abc import Callable
from typing import Any


def record(work: Callable[[], object]) -> dict[str, Any]:
    """Does the work and then forgets its imports, so that the next recording is whole too."""
    patterns: dict[tuple[str, int], bytes] = {}
    engine_arguments: list[object] = []
    compiler = sys.modules["re._compiler"]
    compile_pattern, compile_code = compiler.compile, _sre.compile

    def spy_on_code(pattern: str, flags: int, code: list[int], *groups: object) -> object:
        engine_arguments[:] = int(flags), [int(word) for word in code], *groups
        return compile_code(pattern, flags, code, *groups)

    def spy_on_pattern(pattern: str, flags: int = 0) -> object:
        compiled = compile_pattern(pattern, flags)
        patterns[pattern, int(flags)] = marshal.dumps(engine_arguments)
        return compiled

    before = set(sys.modules)
    re.purge()
    compiler.compile, _sre.compile = spy_on_pattern, spy_on_code  # type: ignore[attr-defined]
    try:
        work()
    finally:
        compiler.compile, _sre.compile = compile_pattern, compile_code  # type: ignore[attr-defined]
    # A module moves to the end of sys.modules when its import ends: this is a working order.
    modules = [name for name in sys.modules if name not in before]
    for name in modules:
        del sys.modules[name]
        parent, _, child = name.rpartition(".")
        if parent in before:
            vars(sys.modules[parent]).pop(child, None)
    return {"modules": modules, "patterns": patterns}
