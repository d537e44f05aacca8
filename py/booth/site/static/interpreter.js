// The `interpreter` of pyscript.toml: Pyodide, restored from the build's snapshot.
// It starts on import, so that the restore does not wait for PyScript to ask for it.
import { boot } from "./machine.js";
import { loadPyodide as loadStockPyodide, version } from "./pyodide.js";

const { compiled, emscripten, head, memory } = window.booth.parts;
delete window.booth.parts; // or the page would keep the snapshot's bytes for ever

// Lets a key press, or a paint, in between two long steps.
const breathe = () => globalThis.scheduler?.yield?.() ?? new Promise((done) => setTimeout(done));

// steps/snapshot.js describes the format.
function restore(machine, pieces) {
  function fill(target) {
    for (let at = 0; at < target.length;) {
      const part = pieces[0].subarray(0, target.length - at);
      target.set(part, at);
      at += part.length;
      pieces[0] = pieces[0].subarray(part.length);
      if (!pieces[0].length) pieces.shift();
    }
    return target;
  }
  const words = (count) => new Uint32Array(fill(new Uint8Array(count * 4)).buffer);
  const [size, count] = words(2), runs = words(count * 2);
  if (size > machine.HEAPU8.length && !machine.growMemory(size)) throw new Error("Out of memory");

  // CPython calls C functions through a helper that needs WasmGC. Where a browser lacks that, as
  // Safari does before 18.2, the helper's address is 0. Keep this browser's, not the build's.
  const offset = machine.HEAP32[machine.__PyEM_EMSCRIPTEN_TRAMPOLINE_OFFSET / 4];
  const helperAt = (machine.__PyRuntime + offset) / 4, helper = machine.HEAP32[helperAt];
  for (let i = 0; i < runs.length; i += 2) fill(machine.HEAPU8.subarray(runs[i], runs[i] + runs[i + 1]));
  machine.HEAP32[helperAt] = helper;
}

const pyodide = boot({
  loadPyodide: loadStockPyodide,
  compiled,
  stdLibURL: "data:,",
  _loadSnapshot: head,
  async create(settings) {
    const machine = await (await emscripten).default(settings);
    const pieces = await memory.pop();
    await breathe();
    restore(machine, pieces);
    return machine;
  },
});

export const loadPyodide = () => pyodide;
export { version };
