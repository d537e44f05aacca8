"""What the page takes from others: Pyodide, PyScript and Python packages, all pinned."""

import shutil
import zipfile
from pathlib import Path

from booth.site.cache import cached, digest
from booth.site.linking import trim_links
from booth.site.tools import PINS, STEPS, BuildError, deno, download_wheels, progress

EXTENSIONS = ["pydantic_core._pydantic_core", "rpds.rpds"]
PYSCRIPT_TOML_PARSER = "toml-V4Savzlc.js"


def _strings_in_bulk(heap: str, shift: int, convert: str) -> dict[str, str]:
    """Pyodide builds a JavaScript string one character at a time, which is slow for a thread."""
    start = f"(ptr>>>{shift})"
    one_by_one = f"for(let i=0;i<len;++i){{jsstr+=String.{convert}({heap}[{start}+i>>>0])}}"
    piece = f"{heap}.subarray({start}+i,{start}+Math.min(len,i+4096))"
    in_bulk = f"for(let i=0;i<len;i+=4096){{jsstr+=String.{convert}.apply(null,{piece})}}"
    head = f'function _python2js_ucs{1 << shift}(ptr,len){{try{{let jsstr="";'
    return {head + one_by_one: f"{head}if(len<24){one_by_one}else {in_bulk}"}


# Our name for a script: where npm has it, and the exact edits that it needs.
SCRIPTS: dict[str, tuple[str, dict[str, str]]] = {
    "pyodide.js": (
        "pyodide/pyodide.mjs",
        # We compile the WebAssembly ourselves, while it downloads.
        {"instantiateWasm:Ie(e.indexURL)": "instantiateWasm:e.instantiateWith(K())"},
    ),
    "emscripten.js": (
        "pyodide/pyodide.asm.mjs",
        {
            # A classic script, which Chromium caches compiled, and one to compile as it arrives.
            "async function _createPyodideModule(": (
                '"use strict";globalThis.createPyodideModule=(async function('
            ),
            "export default _createPyodideModule;": ");",
            # The same for extension modules, whose tables nobody needs to look through.
            "return asyncLoad(libFile)": "return Module.compiledLibraries[libName]",
            "updateTableMap(tableBase,metadata.tableSize);": "",
            # This throws and catches. With the script's one huge function on the stack, an
            # attached debugger would have V8 parse all of that again.
            "FS.staticInit();": "await new Promise(r=>queueMicrotask(()=>r(FS.staticInit())));",
            # It would compile a wrapper for each of 274 OpenGL functions.
            "if(entry.value==-1){": 'if(entry.value==-1&&!symName.startsWith("emscripten_gl")){',
            **_strings_in_bulk("HEAPU8", 0, "fromCharCode"),
            **_strings_in_bulk("HEAPU16", 1, "fromCharCode"),
            **_strings_in_bulk("HEAPU32", 2, "fromCodePoint"),
            # And the other way, for a large read from the network.
            "for(let l=0;l<o;l++)HEAPU32[(s>>>2)+l>>>0]=n[l]": "HEAPU32.set(n.subarray(0,o),s>>>2)",
            # No stack switching: Chromium's heap profiler, which samples some visits, reads past
            # the end of such a stack and crashes the tab.
            "jspiSupported=newJspiSupported||oldJspiSupported": "jspiSupported=false",
            # The same objects, without waking Python's compiler.
            'API.rawRun("import _pyodide_core")': 't?[]:API.rawRun("import _pyodide_core")',
            'API.runPythonInternal_dict=API._pyodide._base.eval_code("{}"),': "",
            'API.runPythonInternal("import importlib; importlib")': (
                'API._pyodide._base.pyimport_impl("importlib")'
            ),
            'API.runPythonInternal("import __main__; __main__.__dict__")': 'o("__main__").__dict__',
            'API.runPythonInternal("import builtins; builtins.__dict__")': 'o("builtins").__dict__',
        },
    ),
    "pyscript.js": (
        "@pyscript/core/dist/core-C9KDLldu.js",
        {
            # It opens two databases of its own, and does not start where storage is blocked.
            "no=new y(eo)": "no=new Map",
            "new h(`${c}@${t}`)": "{sync(){},clear(){},close(){}}",
            # It would search each node that we draw for Python to run, which is slow and unsafe.
            "e.observe(t,{childList:!0,subtree:!0,attributes:!0}),t": "t",
            # Its plugins: even if switched off, they are fetched on behalf of MicroPython.
            "of Object.entries(Ns)": "of []",
            # To word the error that this test throws, V8 would parse the whole script again.
            "try{new _r(4,{maxByteLength:8})}catch(e){": "if(!_r){",
            'console.debug("[pyscript/main] PyScript Ready")': "0",
            # What its core.js does, which saves a request.
            "No as e,": "No as hooks,",
        },
    ),
    "toml.js": (f"@pyscript/core/dist/{PYSCRIPT_TOML_PARSER}", {}),
}


def replace_once(text: str, old: str, new: str) -> str:
    if text.count(old) != 1:
        raise BuildError(f"Expected to find {old!r} once, but found it {text.count(old)} times.")
    return text.replace(old, new)


def ensure_runtime() -> Path:
    """A folder of `SCRIPTS`, the WebAssembly files, `stdlib.zip` and `packages/`."""
    recipe = [STEPS / "deno.json", STEPS / "deno.lock", PINS]
    recipe += [Path(__file__), Path(__file__).with_name("linking.py")]
    return cached("runtime", digest(*map(Path.read_bytes, recipe)), _fetch)


def _fetch(folder: Path) -> None:
    downloads = folder / "downloads"
    downloads.mkdir()
    progress("downloading Pyodide and PyScript")
    for name in ("deno.json", "deno.lock"):
        shutil.copy(STEPS / name, downloads)
    deno(
        downloads,
        ["install", "--frozen"],
        "Could not download Pyodide and PyScript from npm.",
    )
    npm = downloads / "node_modules"
    for name, (source, edits) in SCRIPTS.items():
        text = (npm / source).read_text("utf-8").partition("\n//# sourceMappingURL=")[0]
        for old, new in edits.items():
            text = replace_once(text, old, new)
        (folder / name).write_bytes(text.encode())
    shutil.copy(npm / "pyodide/python_stdlib.zip", folder / "stdlib.zip")

    progress("downloading the page's Python packages")
    packages = folder / "packages"
    shutil.copytree(npm / "@pyscript/core/src/stdlib/pyscript", packages / "pyscript")
    failure = "Could not download the page's Python packages."
    for wheel in download_wheels(downloads, ["--no-deps", f"--requirement={PINS}"], failure):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(packages)
    for module in EXTENSIONS:
        (binary,) = packages.glob(module.replace(".", "/") + ".*.so")
        binary.rename(folder / f"{module}.wasm")

    wasm, script = trim_links(
        (npm / "pyodide/pyodide.asm.wasm").read_bytes(),
        (folder / "emscripten.js").read_text("utf-8"),
        [(folder / f"{module}.wasm").read_bytes() for module in EXTENSIONS],
    )
    (folder / "python.wasm").write_bytes(wasm)
    script = script.replace("import.meta.url", '"file:///"')  # for files that we hand it anyway
    (folder / "emscripten.js").write_bytes(script.encode())
    shutil.rmtree(downloads)
