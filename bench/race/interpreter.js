// Injected for memory and profiles only: catches Pyodide as it boots, as window.__python.
(() => {
  let create;
  const python = (window.__python = {});

  function take(machine, pyodide) {
    const builtins = pyodide.pyimport("builtins"), names = builtins.dict();
    python.machine = machine;
    python.exec = (code) => void builtins.exec(code, names);
    python.eval = (code) => builtins.eval(code, names);
    if (window.__pythonAtStart) python.exec(window.__pythonAtStart);
  }

  async function createAndWatch(settings) {
    const machine = await create(settings), finalize = machine.API.finalizeBootstrap;
    machine.API.finalizeBootstrap = (...given) => {
      const pyodide = finalize(...given);
      take(machine, pyodide);
      return pyodide;
    };
    return machine;
  }
  Object.defineProperty(window, "createPyodideModule", {
    get: () => create && createAndWatch,
    set: (value) => (create = value),
  });

  // Pyodide's own tracing holds each proxy, which would keep the collector from freeing it.
  python.countProxies = () => {
    const alive = new FinalizationRegistry(() => python.proxies--);
    python.proxies = 0;
    Object.assign(python.machine.pyproxy_alloc_map, {
      set(proxy) { python.proxies++; alive.register(proxy, null, proxy); },
      delete(proxy) { python.proxies -= alive.unregister(proxy); },
    });
    python.machine.enable_pyproxy_allocation_tracing();
  };
})();
