"""Runs in Pyodide: imports the page, leaving the interpreter as the snapshot should find it."""

import gc
import marshal
import sys
import zipimport
from ast import literal_eval
from functools import partial
from importlib import import_module
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from pathlib import Path
from types import FunctionType

from .recording import record

# Imported only when something happens: an error is formatted, a huge number is read, and so on.
# Whatever is missing here still works, at the price of fetching the whole library.
USED_LATE = """
    _pylong asyncio encodings.ascii encodings.latin_1 encodings.unicode_escape
    encodings.utf_16 encodings.utf_16_be encodings.utf_16_le encodings.utf_8_sig
    pydantic.errors pydantic.type_adapter pyodide.ffi pyodide.webloop random rpds traceback
"""
BUNDLES = "booth.browser.platform.bundles"
UNTYPED = ("/lib/markdown_it/", "/lib/pydantic", "/lib/typing_", "py/")


class Extensions:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        file = f"/lib/{name}.so"
        if not Path(file).exists():
            return None
        return ModuleSpec(name, ExtensionFileLoader(name, file), origin=file)


def compile_sources() -> dict[str, tuple[bool, bytes]]:
    code = {}
    for path in sorted(Path("/input/py").rglob("*.py")):
        relative = path.relative_to("/input/py")
        is_package = path.stem == "__init__"
        name = ".".join((relative.parent if is_package else relative.with_suffix("")).parts)
        compiled = compile(path.read_bytes(), f"py/{relative}", "exec")
        code[name] = is_package, marshal.dumps(compiled)
    return code


def main() -> None:
    job, code = literal_eval(Path("/input/job").read_text()), compile_sources()
    sys.meta_path.append(Extensions())
    sys.path.append("/input/py")
    finder = import_module(BUNDLES).FINDER
    sys.path.remove("/input/py")
    sys.meta_path.insert(0, finder)
    finder.code.update(code)
    for name in [*USED_LATE.split(), job["entry"]]:
        import_module(name)

    waiting = [name for name in code if name not in sys.modules]
    homes = {
        name: bundle
        for bundle in sorted(job["lazy"])
        for name in waiting
        if f"{name}.".startswith(f"{bundle}.")
    }
    for bundle in set(job["lazy"]) - set(homes.values()):
        raise ImportError(f"pyscript.toml lists {bundle} as lazy, but it is missing or imported.")
    # Our other modules stay in the snapshot as bytecode, ready to be imported.
    finder.code = {name: code[name] for name in waiting if name not in homes}
    finder.homes = homes | {
        name: home for name, home in job["homes"].items() if name not in sys.modules
    }
    lazy_code = {name: code[name] for name in homes}
    Path("/output/result").write_bytes(marshal.dumps((list(sys.modules), homes, lazy_code)))


def record_bundles() -> None:
    """Finds what each lazy module imports. The snapshot is taken, so this cannot affect it."""
    imported, homes, code = marshal.loads(Path("/output/result").read_bytes())
    finder = sys.modules[BUNDLES].FINDER
    finder.code, finder.homes = finder.code | code, {}

    def import_all(bundle: str) -> None:
        for name in homes:
            if homes[name] == bundle:
                import_module(name)

    recordings = {name: record(partial(import_all, name)) for name in sorted({*homes.values()})}
    result = {"imported": imported, "recordings": recordings, "code": code}
    Path("/output/result").write_bytes(marshal.dumps(result))


def tidy() -> None:
    """Forgets the build's files, which the page will not have."""
    finder = sys.modules[BUNDLES].FINDER
    # Last, so that a user's own package wins over a module of the same name in a bundle.
    sys.meta_path[:] = [
        *(
            other
            for other in sys.meta_path
            if other is not finder and type(other) is not Extensions
        ),
        finder,
    ]
    sys.path[:] = [path for path in sys.path if path.endswith("site-packages")]
    for name, module in list(sys.modules.items()):
        if isinstance(getattr(module, "__loader__", None), zipimport.zipimporter):
            module.__loader__ = finder
            if module.__spec__:
                module.__spec__.loader = finder
        if name.partition(".")[0] == __package__:
            del sys.modules[name]
    # Each annotated function carries a second function, which only a type checker would call.
    for function in gc.get_objects():
        if type(function) is FunctionType and function.__code__.co_filename.startswith(UNTYPED):
            function.__annotations__ = {}
    sys.path_importer_cache.clear()
    zipimport._zip_directory_cache.clear()  # type: ignore[attr-defined]
    sys.modules["linecache"].clearcache()
    gc.collect()
    gc.freeze()  # so that no later collection walks through all of this
    gc.set_threshold(50_000)  # frozen values make no cycles, and a snapshot makes many of them
