// Runs one step of the build inside Pyodide: run.js STEP RUNTIME LIBRARY OUTPUT [INPUT]
// The step sees the folders as /steps, /runtime, /output and /input.
import { fileURLToPath, pathToFileURL } from "node:url";
import { boot, EXTENSIONS } from "../static/machine.js";
import { Snapshotter } from "./snapshot.js";

const [step, runtime, library, output, input] = Deno.args;
const script = (name) => import(pathToFileURL(`${runtime}/${name}`));
const { default: createModule } = await script("emscripten.js");
const snapshotter = new Snapshotter();

const pyodide = await boot({
  loadPyodide: (await script("pyodide.js")).loadPyodide,
  compiled: async (name) => WebAssembly.compile(await Deno.readFile(`${runtime}/${name}`)),
  create: (settings) => createModule(snapshotter.watch(settings)),
  stdLibURL: library,
  env: {
    PYTHONDONTWRITEBYTECODE: "1",
    PYTHONHASHSEED: "0",
    PYTHONNODEBUGRANGES: "1", // tracebacks keep their lines, and lose their columns
  },
  _sysExecutable: "/bin/python",
  _makeSnapshot: true,
});

const steps = fileURLToPath(new URL(".", import.meta.url));
for (const [name, root] of Object.entries({ steps, runtime, output, input })) {
  if (!root) continue;
  pyodide.FS.mkdir(`/${name}`);
  pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root }, `/${name}`);
}
for (const name of EXTENSIONS) pyodide.FS.writeFile(`/lib/${name}.so`, "");

try {
  pyodide.runPython("import sys; sys.path.insert(0, '/')");
  pyodide.runPython(`__import__("steps.${step}").${step}.main()`);
  if (step === "page") {
    const path = pyodide.runPython("repr(sys.path)");
    pyodide.runPython("sys.modules['steps.page'].tidy()");
    const { head, memory } = snapshotter.take(pyodide);
    Deno.writeFileSync(`${output}/head.bin`, head);
    Deno.writeFileSync(`${output}/memory.bin`, memory);
    pyodide.runPython(`sys.path[:] = ${path}; __import__("steps.page").page.record_bundles()`);
  }
} catch (error) {
  console.error(error.type ? error.message : error);
  Deno.exit(1);
}
Deno.exit(0);
