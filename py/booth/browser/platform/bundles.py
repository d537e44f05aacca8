"""Code that the start-up snapshot leaves out, fetched when it is first needed.

A bundle is bytecode, with the regular expressions that it will ask for already compiled: Python's
own compiler would hold the page up for as much as a second.
"""

import _sre  # type: ignore[import-not-found]
import asyncio
import marshal
import sys
from collections.abc import Sequence
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import js
import pyodide_js
from pyodide.ffi import create_once_callable

SITE_PACKAGES = "/lib/python3.14/site-packages"


class Finder:
    """Imports from the bundles that have arrived. The build installs it."""

    def __init__(self) -> None:
        self.code: dict[str, tuple[bool, bytes]] = {}  # whether it is a package, and its bytecode
        self.homes: dict[str, str] = {}  # the bundle of each module that is not in the snapshot

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.code and name in self.homes:
            js.console.warn(f"The page waits for a download, to import {name}.")
            _unpack(js.booth.downloadNow(f"{self.homes[name]}.bin").to_bytes())
        if name not in self.code:
            return None
        spec = ModuleSpec(name, self)  # type: ignore[arg-type]
        if self.code[name][0]:
            spec.submodule_search_locations = [f"{SITE_PACKAGES}/{name.replace('.', '/')}"]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        code = marshal.loads(self.code[module.__name__][1])
        module.__file__ = code.co_filename
        exec(code, vars(module))


FINDER = Finder()
_downloads: dict[str, asyncio.Future[list[str]]] = {}
_styles: dict[str, asyncio.Future[None]] = {}
_ready: set[str] = set()
_patterns: dict[tuple[object, int], bytes] = {}
_word_lists: dict[tuple[str, str, str], str] = {}
_compiler: Any = import_module("re._compiler")
_compile_slowly = _compiler.compile


def loaded(module: str) -> bool:
    # A lexer's module may have been imported by another's, with its own patterns still to come.
    return module in _ready


async def load(module: str) -> None:
    """Imports a module or a package, in pieces. If a download fails, the next call tries again."""
    is_lexer = module.startswith("pygments.lexers.")
    needed = ["pygments.lexers", module] if is_lexer else [module]
    for names in await asyncio.gather(*map(_fetch, filter(js.booth.hasBundle, needed))):
        for name in names:
            if name not in sys.modules:
                import_module(name)
                await asyncio.sleep(0)
    import_module(module)
    if is_lexer:
        vars(sys.modules["pygments.lexer"])["regex_opt"] = _pattern_for_words
    _ready.add(module)


async def load_styles(name: str) -> None:
    """Adds a style sheet of site/static/ that index.html does not link. Raises OSError."""

    async def download() -> None:
        link, outcome = js.document.createElement("link"), asyncio.Future[str]()
        link.rel, link.href = "stylesheet", js.booth.urlOf(name)
        link.onload = link.onerror = create_once_callable(lambda e: outcome.set_result(e.type))
        js.document.head.append(link)
        if await outcome == "error":
            link.remove()
            del _styles[name]
            raise OSError(f"Could not download {name}.")

    if name not in _styles:
        _styles[name] = asyncio.ensure_future(download())
    await asyncio.shield(_styles[name])


def npm_url(path: str) -> str:
    """The URL of a file that pyscript.toml lists under `lazy.npm`, given as "PACKAGE/FILE"."""
    return str(js.booth.urlOf(path))


async def load_library() -> None:
    """Makes the rest of the standard library, of pydantic and of PyScript importable."""
    await _fetch("library")


async def load_packages(url: str) -> None:
    """Makes the packages in a zip importable."""
    response, _ = await asyncio.gather(js.fetch(url), load_library())
    if not response.ok:
        raise OSError(f"{url}: HTTP {response.status}")
    import io
    import zipfile  # from the library

    with zipfile.ZipFile(io.BytesIO((await response.arrayBuffer()).to_bytes())) as archive:
        for member in archive.namelist():
            archive.extract(member, SITE_PACKAGES)
            await asyncio.sleep(0)
    invalidate_caches()


async def _fetch(bundle: str) -> list[str]:
    async def download() -> list[str]:
        try:
            return _unpack((await js.booth.download(f"{bundle}.bin")).to_bytes())
        except Exception:
            del _downloads[bundle]
            raise

    if bundle not in _downloads:
        _downloads[bundle] = asyncio.ensure_future(download())
    return await asyncio.shield(_downloads[bundle])


def _unpack(data: bytes) -> list[str]:
    """Takes a bundle in, and returns its modules in the order to import them."""
    bundle = marshal.loads(data)
    FINDER.code.update(bundle["code"])
    _patterns.update(bundle["patterns"])
    _word_lists.update(bundle["words"])
    _compiler.compile = _compile_pattern
    for address, table in bundle["memory"]:  # what the build took out of the interpreter
        pyodide_js._module.HEAPU8.subarray(address, address + len(table)).assign(table)
    return list(bundle["code"])


def _compile_pattern(pattern: object, flags: int = 0) -> object:
    if ready := _patterns.get((pattern, flags)):
        return _sre.compile(pattern, *marshal.loads(ready))
    return _compile_slowly(pattern, flags)


def _pattern_for_words(words: Sequence[str], prefix: str = "", suffix: str = "") -> str:
    known = _word_lists.get(("\n".join(sorted(words)), prefix, suffix))
    return known or str(sys.modules["pygments.regexopt"].regex_opt(words, prefix, suffix))
