"""Runs in Pyodide: compiles the standard library and the packages into `library.zip`."""

import marshal
import runpy
import zipfile
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from pathlib import Path

PACKAGES = Path("/runtime/packages")
OF_NO_USE = ("_pyrepl/", "__phello__/", "antigravity.py", "pydantic/mypy.py", "pydantic/v1/")
# Pyodide's C code reads the docstrings of these.
KEEP_DOCSTRINGS = ("_pyodide/",)


def sources() -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile("/runtime/stdlib.zip") as stdlib:
        yield from ((name, stdlib.read(name)) for name in stdlib.namelist() if name.endswith(".py"))
    for path in sorted(PACKAGES.rglob("*.py")):
        yield str(path.relative_to(PACKAGES)), path.read_bytes()


def stand_ins() -> dict[str, str]:
    """Modules that would read files, of which the page has none, with the result put in."""
    symbols = runpy.run_path(str(PACKAGES / "latex2mathml/symbols_parser.py"))["SYMBOLS"]
    return {
        "latex2mathml/__init__.py": "",
        "latex2mathml/symbols_parser.py": f"SYMBOLS = {symbols!r}\nconvert_symbol = SYMBOLS.get",
        "pydantic/plugin/_loader.py": "def get_plugins(): return ()",
    }


def main() -> None:
    replaced = stand_ins()
    with zipfile.ZipFile("/output/library.zip", "w") as library:
        for name, source in sources():
            if not name.startswith(OF_NO_USE):
                level = 0 if name.startswith(KEEP_DOCSTRINGS) else 2
                code = compile(replaced.get(name, source), f"/lib/{name}", "exec", optimize=level)
                library.writestr(f"{name}c", MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
