// A snapshot as the pages of memory that differ from a machine that has only just been loaded.
import { Buffer } from "node:buffer";
import { PAGE_BYTES } from "../static/machine.js";

const EMPTY = new Uint8Array(PAGE_BYTES);

// Freed memory keeps its old bytes, which would be downloaded. So allocate it all, and clear it.
function clearUnused(machine) {
  const top = machine._sbrk(0), blocks = [];
  for (const size of [65532, 4092, 508, 124, 60, 28, 12]) {
    for (let block = 0; block + size < top;) {
      blocks.push(block = machine._malloc(size));
      machine.HEAPU8.fill(0, block, block + size);
    }
  }
  for (const block of blocks) machine._free(block);
  machine.HEAPU8.fill(0, machine._emscripten_stack_get_end(), machine._emscripten_stack_get_current());
}

export class Snapshotter {
  // Memory before and after the C constructors. What those write depends on the host.
  #earlier = [];

  watch(settings) {
    let machine;
    const remember = () => this.#earlier.push(machine.HEAPU8.slice());
    settings.preRun.push((module) => ((machine = module), remember()));
    return Object.assign(settings, { onRuntimeInitialized: remember });
  }

  // `head` is Pyodide's own header. `memory` is 32-bit words (the size of the memory, the number
  // of runs, the start and length of each), and then the bytes of the runs.
  take(pyodide) {
    clearUnused(pyodide._module);
    const whole = pyodide.makeMemorySnapshot();
    const headSize = new Uint32Array(whole.buffer)[1];
    const heap = whole.subarray(headSize);
    const page = (bytes, at) => (at < bytes.length ? bytes.subarray(at, at + PAGE_BYTES) : EMPTY);
    const runs = [];
    for (let at = 0; at < heap.length; at += PAGE_BYTES) {
      if (this.#earlier.every((old) => !Buffer.compare(page(old, at), page(heap, at)))) continue;
      const last = runs.at(-1);
      if (last && last[0] + last[1] === at) last[1] += PAGE_BYTES;
      else runs.push([at, PAGE_BYTES]);
    }
    const table = Uint32Array.from([heap.length, runs.length, ...runs.flat()]);
    const bytes = runs.map(([at, length]) => heap.subarray(at, at + length));
    return {
      head: whole.subarray(0, headSize),
      memory: Buffer.concat([new Uint8Array(table.buffer), ...bytes]),
    };
  }
}
