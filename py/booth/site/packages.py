"""Downloads the page's packages: from npm through Deno, and from PyPI through pip."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from booth.site.cache import cached, digest
from booth.site.tools import BuildError, deno, progress, run

PAGE_PYTHON = (3, 14)
PAGE_PLATFORM = ["--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14"]


def ensure_npm(pins: Mapping[str, bytes]) -> Path:
    """The `node_modules` of this `deno.json` and `deno.lock`."""

    def install(folder: Path) -> None:
        progress("downloading Pyodide, PyScript and the page's other npm packages")
        for name, content in pins.items():
            (folder / name).write_bytes(content)
        deno(folder, ["install", "--frozen"], "Could not download the page's npm packages.")

    return cached("npm", digest(*pins.values()), install) / "node_modules"


def npm_files(folder: Path, patterns: Sequence[str]) -> dict[str, bytes]:
    """The files of one installed package that match, by their paths in it."""
    files: dict[str, bytes] = {}
    for pattern in patterns:
        if not (found := sorted(filter(Path.is_file, folder.glob(pattern)))):
            raise BuildError(f"No npm package pinned in deno.json has {folder.name}/{pattern}.")
        files |= {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}
    return files


def download_wheels(directory: Path, arguments: Sequence[str], failure: str) -> list[Path]:
    """Has pip fetch wheels that suit the page's Python."""
    pip = [sys.executable, "-m", "pip", "download", "--only-binary=:all:", *PAGE_PLATFORM]
    run([*pip, "--dest", directory, *arguments], failure)
    return sorted(directory.glob("*.whl"))
