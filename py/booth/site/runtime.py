"""What the page takes from others: Pyodide, PyScript and the Python packages."""

import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from booth.site import edits, wasm
from booth.site.cache import cached, digest
from booth.site.packages import download_wheels, npm_files
from booth.site.tools import progress

EXTENSIONS = ["pydantic_core._pydantic_core", "rpds.rpds"]
PYSCRIPT_CHUNK = "core-C9KDLldu.js"
# All of PyScript that a start loads. It fetches its error plugin even to switch that off.
PYSCRIPT_FILES = ["core.js", PYSCRIPT_CHUNK, "toml-V4Savzlc.js", "error-D2315lOB.js"]


def ensure_runtime(npm: Path, packages: Sequence[str]) -> Path:
    """A folder of Pyodide's scripts, the WebAssembly files, `stdlib.zip` and `packages/`."""
    recipe = [npm / "pyodide/package.json", npm / "@pyscript/core/package.json"]
    recipe += map(Path, (__file__, edits.__file__, wasm.__file__))
    key = digest(*map(Path.read_bytes, recipe), *packages)
    return cached("runtime", key, lambda folder: _assemble(npm, packages, folder))


def pyscript_files(npm: Path) -> dict[str, bytes]:
    """Under their published names, by which they import each other."""
    files = npm_files(npm / "@pyscript/core/dist", PYSCRIPT_FILES)
    return files | {PYSCRIPT_CHUNK: edits.edit_pyscript(files[PYSCRIPT_CHUNK].decode()).encode()}


def _assemble(npm: Path, packages: Sequence[str], folder: Path) -> None:
    progress("downloading the page's Python packages")
    installed = folder / "packages"
    shutil.copytree(npm / "@pyscript/core/src/stdlib/pyscript", installed / "pyscript")
    with tempfile.TemporaryDirectory() as downloads:
        failure = "Could not download the page's Python packages."
        for wheel in download_wheels(Path(downloads), ["--no-deps", "--", *packages], failure):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(installed)
    extensions = []
    for name in EXTENSIONS:
        (binary,) = installed.glob(name.replace(".", "/") + ".*.so")
        extensions.append(binary.rename(folder / f"{name}.wasm").read_bytes())

    pyodide = npm / "pyodide"
    shutil.copy(pyodide / "python_stdlib.zip", folder / "stdlib.zip")
    loader = edits.edit_loader((pyodide / "pyodide.mjs").read_text("utf-8"))
    (folder / "pyodide.js").write_bytes(loader.encode())
    module, script = edits.edit_interpreter(
        (pyodide / "pyodide.asm.wasm").read_bytes(),
        (pyodide / "pyodide.asm.mjs").read_text("utf-8"),
        extensions,
    )
    (folder / "python.wasm").write_bytes(module)
    (folder / "emscripten.js").write_bytes(script.encode())
