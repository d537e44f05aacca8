// Boots Pyodide. The build and the page both do it here, because a snapshot fits only a machine
// that was put together in the same way, with each extension module at the same address.

export const EXTENSIONS = ["pydantic_core._pydantic_core", "rpds.rpds"];
export const PAGE_BYTES = 1024;

// `compiled(name)` promises a WebAssembly.Module. `create(settings)` makes Emscripten's module.
export function boot({ loadPyodide, compiled, create, ...options }) {
  const libraries = Object.fromEntries(
    EXTENSIONS.map((name) => [`/lib/${name}.so`, compiled(`${name}.wasm`)]),
  );
  return new Promise((resolve, reject) =>
    loadPyodide({
      indexURL: "/",
      lockFileContents: { info: { abi_version: "2026_0" }, packages: {} },
      instantiateWith: (errorImports) => (imports, done) => {
        Promise.all([compiled("python.wasm"), errorImports])
          .then(async ([module, extra]) => {
            Object.assign(imports.env, extra);
            done(await WebAssembly.instantiate(module, imports), module);
          })
          .catch(reject);
      },
      createPyodideModule: (settings) =>
        create({
          ...settings,
          dynamicLibraries: Object.keys(libraries),
          compiledLibraries: libraries,
        }),
      ...options,
    }).then(resolve, reject)
  );
}
