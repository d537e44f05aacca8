"""Runs the user's file, and tells its mistakes by its own lines."""

import inspect
import linecache
import sys
from importlib.util import decode_source
from pathlib import PurePath
from traceback import FrameSummary, StackSummary, TracebackException
from types import ModuleType

from booth.app.functions import Function
from booth.app.registry import App

MODULE = "booth_app"
_OURS = str(PurePath(__file__).parents[1] / "_")[:-1]


def run_app(source: bytes, filename: str) -> App:
    code = compile(source, filename, "exec", dont_inherit=True)
    lines = [f"{line}\n" for line in decode_source(source).split("\n")]
    linecache.cache[filename] = len(source), None, lines, filename
    # Dataclasses and pydantic look a class's module up by its name.
    sys.modules[MODULE] = module = ModuleType(MODULE)
    module.__file__ = filename
    exec(code, vars(module))
    apps = {value for value in vars(module).values() if isinstance(value, App)}
    if len(apps) != 1:
        raise LookupError(f"{filename} must make one booth.app.App(), and makes {len(apps)}.")
    return apps.pop()


def explain(error: BaseException, filename: str, function: Function | None = None) -> str:
    """The traceback, less Booth's frames and those of the libraries that Booth called."""
    whole = TracebackException.from_exception(error)
    parts = [whole]
    for part in parts:
        part.stack = _theirs(part.stack, filename)
        parts += filter(None, (part.__cause__, part.__context__, *(part.exceptions or ())))
    code = function and getattr(inspect.unwrap(function.original), "__code__", None)
    if code and not whole.stack:  # the fault is in what it took or returned
        whole.stack.append(FrameSummary(code.co_filename, code.co_firstlineno, code.co_name))
    return "".join(whole.format()).rstrip()


def _theirs(stack: StackSummary, filename: str) -> StackSummary:
    kept, is_theirs = StackSummary(), False
    for frame in stack:
        is_theirs = frame.filename == filename or (
            is_theirs and not frame.filename.startswith(_OURS)
        )
        if is_theirs:
            kept.append(frame)
    return kept
