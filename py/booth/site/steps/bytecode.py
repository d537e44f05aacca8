"""Runs in Pyodide: compiles the standard library and the packages into `library.zip`."""

import dis
import marshal
import runpy
import zipfile
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from pathlib import Path

from pyodide._package_loader import DSO_DIR, SITE_PACKAGES

from .east_asian import tables

PACKAGES = Path("/runtime/packages")
OF_NO_USE = (
    "_pyrepl/",
    "__phello__/",
    "antigravity.py",
    "pydantic/mypy.py",
    "pydantic/v1/",
)
# Pyodide's C code reads the docstrings of these.
KEEP_DOCSTRINGS = ("_pyodide/",)

# Modules that others import but that the page seldom runs, with what is read from each at import.
# They stay bytecode until anything else is read, which takes a quarter of the space.
DEFERRED = {
    **dict.fromkeys(
        """asyncio/sslproto.py bz2.py glob.py hmac.py locale.py lzma.py selectors.py
        shutil.py ssl.py tempfile.py urllib/request.py""".split(),  # noqa: SIM905
        "",
    ),
    "dis.py": "COMPILER_FLAG_NAMES = " + repr(dis.COMPILER_FLAG_NAMES),
    "socket.py": "from _socket import AF_INET6, AF_UNSPEC, AI_PASSIVE, TCP_NODELAY",
    "sysconfig/__init__.py": """
def get_config_var(name):
    return "" if name == "TZPATH" else __import__(__name__).get_config_vars().get(name)
""",
    "html/entities.py": """
class _Late:
    def __contains__(self, name): return name in self.table()
    def __getitem__(self, name): return self.table()[name]
    def __iter__(self): return iter(self.table())
    def __getattr__(self, name): return getattr(self.table(), name)
    def table(self): return __getattr__("html5") if html5 is self else html5
html5 = _Late()
""",
    "subprocess.py": "PIPE, STDOUT, DEVNULL = -1, -2, -3",
    "pyodide/_package_loader.py": f"""
from pathlib import PosixPath
from pyodide_js import loadedPackages
SITE_PACKAGES, DSO_DIR = {SITE_PACKAGES!r}, {DSO_DIR!r}
def init_loaded_packages(): pass
""",
}
DEFERRAL = """
def __getattr__(name):
    if name.startswith("__") and name != "__all__":
        raise AttributeError(name)
    del globals()["__getattr__"]
    exec(__import__("marshal").loads({code!r}), globals())
    return getattr(__import__("sys").modules[__name__], name)
"""


def sources() -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile("/runtime/stdlib.zip") as stdlib:
        yield from ((name, stdlib.read(name)) for name in stdlib.namelist() if name.endswith(".py"))
    for path in sorted(PACKAGES.rglob("*.py")):
        yield str(path.relative_to(PACKAGES)), path.read_bytes()


def stand_ins() -> dict[str, str]:
    """For modules that would read files, open sockets, or copy a large table."""
    symbols = runpy.run_path(str(PACKAGES / "latex2mathml/symbols_parser.py"))["SYMBOLS"]
    return {
        "asyncio/unix_events.py": """
from .base_events import BaseEventLoop as EventLoop, BaseEventLoop as SelectorEventLoop
from .events import _BaseDefaultEventLoopPolicy as _DefaultEventLoopPolicy
__all__ = ("EventLoop", "SelectorEventLoop")
""",
        "latex2mathml/__init__.py": "",
        "markdown_it/common/entities.py": """
from html.entities import html5
class Entities:
    def __contains__(self, name): return f"{name};" in html5
    def __getitem__(self, name): return html5[f"{name};"]
entities = Entities()
""",
        "latex2mathml/symbols_parser.py": f"SYMBOLS = {symbols!r}\nconvert_symbol = SYMBOLS.get",
        "pydantic/plugin/_loader.py": "def get_plugins(): return ()",
    }


def bytecode(name: str, source: str | bytes) -> bytes:
    level = 0 if name.startswith(KEEP_DOCSTRINGS) else 2
    return marshal.dumps(compile(source, f"/lib/{name}", "exec", optimize=level))


def main() -> None:
    Path("/output/east_asian").write_bytes(marshal.dumps(tables()))
    replaced = stand_ins()
    with zipfile.ZipFile("/output/library.zip", "w") as library:
        for name, source in sources():
            if name.startswith(OF_NO_USE):
                continue
            code = bytecode(name, replaced.get(name, source))
            if name in DEFERRED:
                code = bytecode(name, DEFERRED[name] + DEFERRAL.format(code=code))
            library.writestr(f"{name}c", MAGIC_NUMBER + bytes(12) + code)
