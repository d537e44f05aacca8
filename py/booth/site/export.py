"""Writes the site into a folder of the user's, for a file host."""

import ast
from collections.abc import Mapping
from pathlib import Path

from booth.site import BuildError, ensure_site
from booth.site.cache import digest
from booth.site.packages import PAGE_PYTHON
from booth.site.unpacking import gzipped, unpacked

# What the last export wrote, a line "DIGEST NAME" a file: only those may be replaced or removed.
RECEIPT = ".booth-files"


def export_site(directory: Path, extras: Mapping[str, bytes]) -> None:
    if "app.py" in extras:
        _check_syntax(extras["app.py"])
    files = _read(ensure_site()) | {**extras}
    try:
        _write(directory, files)
    except OSError as error:
        raise BuildError(f"Cannot write {error.filename}: {error.strerror}.") from None


def _check_syntax(app: bytes) -> None:
    try:
        # As the page's Python would read it, even if this one is newer.
        tree = ast.parse(app, "app.py", feature_version=PAGE_PYTHON)
        compile(tree, "app.py", "exec", dont_inherit=True)
    except SyntaxError as error:
        where = f" on line {error.lineno}" if error.lineno else ""
        raise BuildError(f"The app has a syntax error{where}: {error.msg}") from None


def _read(site: Path) -> dict[str, bytes]:
    built = sorted(filter(Path.is_file, site.rglob("*")))
    files = {file.relative_to(site).as_posix(): file.read_bytes() for file in built}
    for asset in {name.rpartition(".")[0] for name in files if name.endswith((".gz", ".zst"))}:
        if asset not in files:
            files[asset] = unpacked(site / asset)
        if f"{asset}.gz" not in files:
            files[f"{asset}.gz"] = gzipped(site / asset)
    return files


def _write(directory: Path, files: Mapping[str, bytes]) -> None:
    receipt = directory / RECEIPT
    lines = receipt.read_text("utf-8").splitlines() if receipt.exists() else []
    earlier = {name: mark for mark, _, name in (line.partition(" ") for line in lines)}
    marks = {name: digest(content) for name, content in files.items()}
    found = {
        name: digest((directory / name).read_bytes())
        for name in {*earlier, *files}
        if (directory / name).exists()
    }
    ours = {name for name, mark in found.items() if mark in (earlier.get(name), marks.get(name))}
    if in_the_way := sorted((found.keys() & files.keys()) - ours):
        raise BuildError(
            f"{directory / in_the_way[0]} was not written by `booth build`, or has been edited"
            " since. Move it away, or choose another folder."
        )
    # The page last, so that a host that is serving this folder never names a missing file.
    for name in sorted(files, key=lambda name: name.startswith("index.html")):
        if found.get(name) != marks[name]:
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(files[name])
    receipt.write_text("".join(f"{mark} {name}\n" for name, mark in marks.items()), "utf-8")
    for name in ours - files.keys():
        (directory / name).unlink()
