// The `interpreter` of pyscript.toml: Pyodide, restored from the build's snapshot.
// It starts on import, so that the restore does not wait for PyScript to ask for it.
import { boot } from "./machine.js";
import { loadPyodide as loadStockPyodide, version } from "./pyodide.js";

const { compiled, emscripten, head, memory } = window.booth.parts;
delete window.booth.parts; // or the page would keep the snapshot's bytes for ever

// Lets a key press, or a paint, in between two long steps.
const breathe = () => globalThis.scheduler?.yield?.() ?? new Promise((done) => setTimeout(done));

// steps/snapshot.js describes the format.
function restore(machine, buffer) {
  const [size, count] = new Uint32Array(buffer, 0, 2);
  const runs = new Uint32Array(buffer, 8, count * 2);
  if (size > machine.HEAPU8.length && !machine.growMemory(size)) throw new Error("Out of memory");
  let from = runs.byteOffset + runs.byteLength;
  for (let i = 0; i < runs.length; from += runs[i + 1], i += 2) {
    machine.HEAPU8.set(new Uint8Array(buffer, from, runs[i + 1]), runs[i]);
  }
}

const pyodide = boot({
  loadPyodide: loadStockPyodide,
  compiled,
  stdLibURL: "data:,",
  _loadSnapshot: head,
  async create(settings) {
    await emscripten;
    const machine = await createPyodideModule(settings);
    const buffer = await memory.pop();
    await breathe();
    restore(machine, buffer);
    return machine;
  },
});

export const loadPyodide = () => pyodide;
export { version };
