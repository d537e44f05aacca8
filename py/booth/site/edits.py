"""The only changes that the build makes to Pyodide and PyScript. There are ten; add none lightly.

An edit is one stretch of one file. One that no longer fits, after an upgrade, stops the build.
Whatever an option or a hook can do is done there instead: see static/machine.js.
"""

import json
import re
from collections.abc import Collection, Mapping, Sequence

from booth.site import wasm
from booth.site.tools import BuildError

# Exports that pyodide.mjs and steps/snapshot.js use, beside those that pyodide.asm.mjs uses.
USED_ELSEWHERE = {"Py_Version", "sbrk", "emscripten_stack_get_end"}
BINDINGS = re.compile(r"var ([\w$,]+);function assignWasmExports\(wasmExports\)\{([^{}]+)\}")
BINDING = re.compile(r'[\w$]+=Module\["[\w$]+"\]=wasmExports\["([\w$]+)"\](?:\.value>>>0)?;')
TABLE_SCAN = re.compile(r"var updateTableMap=.*?;(?=var functionsInTableMap;)")
STRING_CONVERTERS = re.compile(r'function _python2js_ucs1\(.*?_python2js_ucs4\.sig="eii";')
STRINGS_IN_BULK = """
function joinCodePoints(heap, start, length) {
  try {
    let text = "";
    for (const end = start + length; start < end; start += 4096) {
      text += String.fromCodePoint.apply(null, heap.subarray(start, Math.min(end, start + 4096)));
    }
    return text;
  } catch (error) {
    Module.handle_js_error(error);
    return Module.error;
  }
}
function _python2js_ucs1(at, length) { return joinCodePoints(HEAPU8, at >>> 0, length) }
function _python2js_ucs2(at, length) { return joinCodePoints(HEAPU16, at >>> 1, length) }
function _python2js_ucs4(at, length) { return joinCodePoints(HEAPU32, at >>> 2, length) }
"""


def edit_npm_files(package: str, files: dict[str, bytes]) -> dict[str, bytes]:
    """vega-interpreter imports a package by name, which a worker cannot. Vega has those names."""
    if package != "vega-interpreter":
        return files
    names = "{ ascending, isString, DisallowedObjectProperties }"
    edit = f"import {names} from 'vega-util';", f"const {names} = globalThis.vega;"
    return {path: replace_once(data.decode(), *edit).encode() for path, data in files.items()}


def replace_once(text: str, old: str | re.Pattern[str], new: str) -> str:
    found = _find_once(text, old)
    return text[: found.start()] + new + text[found.end() :]


def _find_once(text: str, wanted: str | re.Pattern[str]) -> re.Match[str]:
    found = list(re.finditer(re.escape(wanted) if isinstance(wanted, str) else wanted, text))
    if len(found) != 1:
        raise BuildError(f"Expected to find {wanted!r} once, but found it {len(found)} times.")
    return found[0]


def edit_loader(script: str) -> str:
    """`pyodide.mjs`."""
    # 1. It would fetch the WebAssembly itself, by a fixed name, and hang if that failed.
    #    We need it under a hashed name, and as a .gz file where the host does not compress.
    return replace_once(
        script, "instantiateWasm:Ie(e.indexURL)", "instantiateWasm:e.instantiateWith(K())"
    )


def edit_interpreter(module: bytes, script: str, extensions: Sequence[bytes]) -> tuple[bytes, str]:
    """`pyodide.asm.wasm` and `pyodide.asm.mjs`, for these extension modules and no others."""
    # 2. Drop the exports that nothing uses. Each start would link 8,560 and not 463, and
    #    download 67 kB more.
    used = _words(BINDINGS.sub(lambda found: BINDING.sub("", found[2]), script)) | USED_ELSEWHERE
    used |= {word.removeprefix("_") for word in used}
    module = wasm.keep_exports(module, used, importers=[module, *extensions])

    # 3. Drop the script's variable for each of those, or it fails on a missing export. Saves 58 kB.
    script = _keep_bindings(script, wasm.exports(module))

    # 4. Give each function the same address in every browser, or the page fails in WebKit.
    script = _fix_addresses(script, wasm.table_slots(module))

    # 5. No stack switching: Chromium's heap profiler, which samples some visits, reads past the
    #    end of such a stack and crashes the tab.
    script = replace_once(
        script, "jspiSupported=newJspiSupported||oldJspiSupported", "jspiSupported=false"
    )

    # 6. Text that is not ASCII goes to JavaScript a character at a time: 113 ms of CPU for a
    #    million of them, against 15 ms.
    return module, replace_once(script, STRING_CONVERTERS, STRINGS_IN_BULK)


def remove_codec_tables(module: bytes, tables: Sequence[tuple[int, bytes]]) -> bytes:
    """`pyodide.asm.wasm` again, once steps/east_asian.py has found the tables in it."""
    # 7. The tables of GBK and its like arrive on first use. A first visit saves 181 kB.
    return wasm.blank_data(module, tables)


def edit_pyscript(script: str) -> str:
    """The chunk behind PyScript's `core.js`."""
    # 8. It watches the page, and would run any <script type="py"> or py-click that got into it.
    script = replace_once(script, "e.observe(t,{childList:!0,subtree:!0,attributes:!0}),t", "t")
    # 9. It waits for a database of cached packages, and so never starts where storage is blocked.
    script = replace_once(script, "new h(`${c}@${t}`)", "{sync(){},clear(){},close(){}}")
    # 10. It opens another for `pyscript.fs`: an uncaught error where storage is blocked.
    return replace_once(script, "no=new y(eo)", "no=new Map")


def _words(script: str) -> set[str]:
    return set(re.findall(r"[\w$]+", script))


def _keep_bindings(script: str, exports: Collection[str]) -> str:
    names, body = _find_once(script, BINDINGS).groups()
    body = BINDING.sub(lambda binding: binding[0] if binding[1] in exports else "", body)
    assigned = _words(body)
    names = ",".join(name for name in names.split(",") if name in assigned)
    kept = f"var {names};function assignWasmExports(wasmExports){{{body}}}"
    return replace_once(script, BINDINGS, kept)


def _fix_addresses(script: str, slots: Mapping[str, int]) -> str:
    """A function's address is its slot in a table, and the snapshot is full of such addresses.

    Emscripten finds an export's slot by comparing it with each entry, and adds a slot if none is
    the same object. In WebKit none ever is, so all later slots would move. We give it the slots.
    """
    known = f"for(const [name,slot] of Object.entries({json.dumps(slots)}))"
    known += "functionsInTableMap.set(wasmImports[name],slot)"
    return replace_once(script, TABLE_SCAN, f"var updateTableMap=start=>{{if(!start){known}}};")
