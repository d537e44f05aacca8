"""Runs in Pyodide: records what each module of lexers needs, from its import to its first use."""

import marshal
from ast import literal_eval
from functools import partial
from importlib import import_module
from pathlib import Path

from .recording import record


def delegates(action: object) -> set[type]:
    """The lexers inside a rule's action: `using(Other)`, perhaps within `bygroups(...)`."""
    if isinstance(action, type):
        return {action} if hasattr(action, "get_tokens") else set()
    if type(action) is tuple:
        return {lexer for part in action for lexer in delegates(part)}
    cells = getattr(action, "__closure__", None) or ()
    return delegates(tuple(cell.cell_contents for cell in cells)) if cells else set()


def use(module: str, lexers: list[str], word_lists: dict[object, str]) -> None:
    core = import_module("pygments.lexer")
    optimize = core.regex_opt

    def spy(words: list[str], prefix: str = "", suffix: str = "") -> str:
        pattern: str = optimize(words, prefix, suffix)
        word_lists["\n".join(sorted(words)), prefix, suffix] = pattern
        return pattern

    core.regex_opt = spy  # type: ignore[attr-defined]
    # A lexer hands parts of a text to others, as HTML does with scripts: warm those too.
    pending = [getattr(import_module(module), name) for name in lexers]
    for lexer in pending:
        list(lexer().get_tokens("a"))  # some import their word lists only now
        for rules in getattr(lexer(), "_tokens", {}).values():
            for _, action, _ in rules:
                pending += [other for other in delegates(action) if other not in pending]


def main() -> None:
    wanted: dict[str, list[str]] = literal_eval(Path("/input/lexers").read_text())
    recordings = {}
    for module, lexers in wanted.items():
        word_lists: dict[object, str] = {}
        recordings[module] = record(partial(use, module, lexers, word_lists))
        recordings[module]["words"] = word_lists
    Path("/output/recordings").write_bytes(marshal.dumps(recordings))
