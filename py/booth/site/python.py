"""The page's Python, as a memory snapshot and bundles of bytecode. Each step is cached."""

import marshal
import tempfile
import zipfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from booth.site.cache import cached, digest
from booth.site.edits import remove_codec_tables
from booth.site.tools import BUNDLED_APART, STEPS, deno, progress

ENTRY = "booth.browser.main"
LANGUAGES = "py/booth/markdown/languages.py"
PYC_HEADER = 16

Code = dict[str, tuple[bool, bytes]]


def build_python(
    runtime: Path, sources: Mapping[str, bytes], lazy: Sequence[str]
) -> dict[str, bytes]:
    """The interpreter, the snapshot's two files and the bundles, by name."""

    def step(name: str, library: Path, inputs: Mapping[str, bytes], doing: str) -> Path:
        def make(output: Path) -> None:
            progress(doing)
            with tempfile.TemporaryDirectory() as folder:
                for path, content in inputs.items():
                    Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, path).write_bytes(content)
                script = "run", "--no-config", "--allow-all", STEPS / "run.js"
                arguments = name, runtime, library, output, folder
                deno(output, [*script, *arguments], f"Failed while {doing}:")

        recipe = [*sorted(STEPS.glob("[!._]*.*")), STEPS.parent / "static/machine.js"]
        others = {"page.py", "lexers.py"} - {f"{name}.py"}
        scripts = [script.read_bytes() for script in recipe if script.name not in others]
        return cached(name, digest(str(library), *scripts, *inputs, *inputs.values()), make)

    compiled = step("bytecode", runtime / "stdlib.zip", {}, "compiling Python's library")
    library = compiled / "library.zip"
    code = _read_code(library)
    codecs = [name for name in code if b"_multibytecodec" in code[name][1] and "encodings." in name]
    general = [name for name in code if name.partition(".")[0] not in BUNDLED_APART]
    general = [name for name in general if name not in codecs]
    homes = dict.fromkeys(general, "library") | dict.fromkeys(codecs, "east_asian")

    job = repr({"entry": ENTRY, "lazy": lazy, "homes": homes}).encode()
    page = step("page", library, {"job": job, **sources}, "importing the page's Python")
    result = marshal.loads((page / "result").read_bytes())
    wanted = repr(_lexers(sources[LANGUAGES])).encode()
    lexers = step("lexers", library, {"lexers": wanted}, "compiling the highlighters")
    recordings = marshal.loads((lexers / "recordings").read_bytes())

    code |= result["code"]
    present = set(result["imported"])
    core = present | set(recordings["pygments.lexers"]["modules"])
    tables = marshal.loads((compiled / "east_asian").read_bytes())
    bundles = {
        "library": _bundle({"modules": general}, code, present),
        "east_asian": _bundle({"modules": codecs, "memory": tables}, code, present),
    }
    for name, recording in (recordings | result["recordings"]).items():
        have = core if name.startswith("pygments.lexers.") else present
        bundles[name] = _bundle(recording, code, have)
    files = {name: (page / name).read_bytes() for name in ("head.bin", "memory.bin")}
    files["python.wasm"] = remove_codec_tables((runtime / "python.wasm").read_bytes(), tables)
    return files | {f"{name}.bin": bundle for name, bundle in bundles.items()}


def _read_code(library: Path) -> Code:
    with zipfile.ZipFile(library) as archive:
        return {
            path.removesuffix(".pyc").removesuffix("/__init__").replace("/", "."): (
                path.endswith("/__init__.pyc"),
                archive.read(path)[PYC_HEADER:],
            )
            for path in archive.namelist()
        }


def _lexers(source: bytes) -> dict[str, list[str]]:
    names: dict[str, Any] = {}
    exec(source, names)
    lexers: dict[str, list[str]] = {"pygments.lexers": []}
    for module, lexer in sorted(set(names["LANGUAGES"].values())):
        lexers.setdefault(module, []).append(lexer)
    return lexers


def _bundle(recording: Mapping[str, Any], code: Code, present: Collection[str]) -> bytes:
    modules = [name for name in recording["modules"] if name in code and name not in present]
    bundle = {
        "code": {name: code[name] for name in modules},
        "patterns": recording.get("patterns", {}),
        "memory": recording.get("memory", []),
        "words": recording.get("words", {}),
    }
    return marshal.dumps(bundle, 2)  # later versions mark shared objects, and so vary between runs
