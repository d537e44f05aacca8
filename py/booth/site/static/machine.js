// Boots Pyodide. The build and the page both do it here, because a snapshot fits only a machine
// that was put together in the same way, with each extension module at the same address.

export const EXTENSIONS = ["pydantic_core._pydantic_core", "rpds.rpds"];
export const PAGE_BYTES = 1024;

// Emscripten would compile a wrapper for each of 274 OpenGL functions, only to give it an address.
function leaveOutOpenGL(module, imports) {
  for (const { module: table, name } of WebAssembly.Module.imports(module)) {
    if (table === "GOT.func" && name.startsWith("emscripten_gl")) imports[table][name].value = 0;
  }
}

// `compiled(name)` promises a WebAssembly.Module. `create(settings)` makes Emscripten's module.
export function boot({ loadPyodide, compiled, create, ...options }) {
  let machine;

  async function instantiate(errorImports, imports, done) {
    const [python, ...extensions] = ["python", ...EXTENSIONS].map((name) => compiled(`${name}.wasm`));
    Object.assign(imports.env, await errorImports);
    leaveOutOpenGL(await python, imports);
    const instance = await WebAssembly.instantiate(await python, imports);
    const modules = await Promise.all(extensions);
    done(instance, await python);
    // At once, before the runtime takes a slot that only some browsers need: see interpreter.js.
    for (const [index, name] of EXTENSIONS.entries()) {
      const path = `/lib/${name}.so`;
      machine.preloadedWasm[path] = machine.loadWebAssemblyModule(modules[index], {}, path);
    }
  }

  return new Promise((resolve, reject) =>
    loadPyodide({
      indexURL: "/",
      lockFileContents: { info: { abi_version: "2026_0" }, packages: {} },
      instantiateWith: (errorImports) => (imports, done) => {
        instantiate(errorImports, imports, done).catch(reject);
      },
      // Emscripten makes its module out of the settings object itself.
      createPyodideModule: (settings) => create((machine = settings)),
      ...options,
    }).then(resolve, reject)
  );
}
