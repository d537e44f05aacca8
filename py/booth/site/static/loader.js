// All that must work before Python does: the downloads, the composer, and news of a failed start.
(() => {
  "use strict";

  const PATIENCE_MS = 45_000;
  const WORDS = {
    starting: ["Starting… Your message will be sent in a moment.", "正在启动…消息稍后会自动发送。"],
    failed: ["The page could not start.", "页面无法启动。"],
    reload: ["Reload to try again.", "请刷新重试。"],
    slow: [
      "Starting is taking unusually long. It is still trying; check your connection, or reload.",
      "启动耗时过长，仍在尝试。请检查网络连接，或刷新页面。",
    ],
    wasm: [
      "It needs WebAssembly, which this browser lacks or has switched off.",
      "本页面需要 WebAssembly，但此浏览器不支持或已将其禁用。",
    ],
    file: [
      "It was opened as a file, but it needs a web server. Run “python3 serve.py” in a checkout, or “python3 -m http.server” in a built folder.",
      "本页面是以文件方式打开的，但它需要 Web 服务器。请在源码目录运行“python3 serve.py”，或在构建目录运行“python3 -m http.server”。",
    ],
    unbuilt: [
      "This is the source of the page, not the built site. Run “python3 serve.py”.",
      "这是页面的源文件，而不是构建后的站点。请运行“python3 serve.py”。",
    ],
    download: ["A file is missing or damaged:", "文件缺失或已损坏："],
  };

  const root = document.documentElement;
  const byId = (id) => document.getElementById(id);
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const built = document.currentScript.dataset;
  const files = JSON.parse(built.files ?? "null");

  // Language

  const asked = new URLSearchParams(location.search).get("lang");
  const chinese = /^zh\b/i.test(/^(zh|en)\b/i.test(asked) ? asked : navigator.language);
  const say = (key) => WORDS[key][+chinese];
  root.lang = chinese ? "zh" : "en";
  for (const element of chinese ? document.querySelectorAll("[data-zh-label]") : []) {
    element.setAttribute("aria-label", element.dataset.zhLabel);
  }
  for (const element of chinese ? document.querySelectorAll("[data-zh-placeholder]") : []) {
    element.placeholder = element.dataset.zhPlaceholder;
  }

  // Or the page would jump when Python starts, and hides it.
  try {
    if (innerWidth > 900 && localStorage.getItem("booth sidebar hidden")) byId("app").className = "toggled";
  } catch {
    // Storage is blocked.
  }

  // Where Firefox blocks storage it refuses channels too, and PyScript opens one as it loads.
  try {
    new BroadcastChannel("booth").close();
  } catch {
    window.BroadcastChannel = class extends EventTarget { postMessage() {} close() {} };
  }

  // The early composer

  const box = byId("message"), early = new AbortController();
  // With the query and the route: a message for one agent or thread must not reach another.
  const storageKey = `booth early ${location.href}`;
  let texts = [], bubbles = [], handedOver = [], notice, failed = false;

  function withStorage(use) {
    try {
      return use(sessionStorage);
    } catch {
      // Blocked or full: the message is still sent, but would not survive a reload.
    }
  }

  function hold(text) {
    const article = make("article", { className: "message" });
    article.dataset.role = "user";
    article.append(make("div", { className: "bubble", textContent: text }));
    byId("transcript").append(article);
    bubbles.push(article);
    texts.push(text);
    withStorage((storage) => storage.setItem(storageKey, JSON.stringify(texts)));
    byId("status").textContent = say("starting");
  }

  function release() {
    if (bubbles.length) byId("status").textContent = "";
    for (const bubble of bubbles.splice(0)) bubble.remove();
    withStorage((storage) => storage.removeItem(storageKey));
    return texts.splice(0);
  }

  function send(event) {
    event.preventDefault();
    if (failed || !box.value.trim()) return;
    hold(box.value);
    box.value = "";
  }

  function onKey(event) {
    const composing = event.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !composing) send(event);
  }

  // The notice asks for a reload, which must not cost the person what they wrote.
  function keepDraft() {
    if (box.value) withStorage((storage) => storage.setItem(`${storageKey} draft`, box.value));
  }

  box.addEventListener("keydown", onKey, { signal: early.signal });
  byId("composer").addEventListener("submit", send, { signal: early.signal });
  addEventListener("pagehide", keepDraft, { signal: early.signal });
  withStorage((storage) => {
    box.value ||= storage.getItem(`${storageKey} draft`) ?? "";
    storage.removeItem(`${storageKey} draft`);
    JSON.parse(storage.getItem(storageKey) ?? "[]").forEach(hold);
  });

  function warn(message) {
    notice?.remove();
    notice = make("div", { className: "notice error", textContent: message });
    notice.setAttribute("role", "alert");
    byId("notices").append(notice);
    const unsent = root.dataset.run === "loading" ? handedOver.splice(0) : [];
    box.value = [...unsent, ...release(), box.value].filter(Boolean).join("\n\n");
  }

  function fail(reason) {
    if (failed) return; // the first cause is the real one
    failed = true;
    clearTimeout(watchdog);
    console.error(reason);
    const message = String(reason?.message ?? reason).trim();
    // A traceback ends with its cause; the console has all of it.
    warn(`${say("failed")} ${message.startsWith("Traceback") ? message.split("\n").at(-1) : message}`);
  }

  function handOver() {
    if (early.signal.aborted) return [];
    early.abort();
    clearTimeout(watchdog);
    notice?.remove();
    setTimeout(keepOffline, 1000); // once the first answer is under way
    handedOver = release();
    return [...handedOver];
  }

  const watchdog = setTimeout(() => warn(say("slow")), PATIENCE_MS);
  window.booth = { fail, handOver };
  if (location.protocol === "file:") return fail(say("file"));
  if (!files) return fail(say("unbuilt"));
  if (!window.WebAssembly) return fail(say("wasm"));

  // Downloads

  // A name is that of a file, or a path into a folder, such as "pyscript/core.js".
  function pathOf(name) {
    const folder = Object.keys(files).find((key) => key.endsWith("/") && name.startsWith(key));
    return folder ? files[folder] + name.slice(folder.length) : files[name] ?? name;
  }

  const urlOf = (name) => new URL(pathOf(name), location.href).href;
  const used = new Set();
  let worker;

  const missing = (name, detail = "") => `${say("download")} ${pathOf(name)}${detail}. ${say("reload")}`;
  const blame = (name) => (error) => {
    throw new Error(missing(name, error.message ? ` (${error.message})` : ""));
  };

  async function get(url) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    used.add(url);
    return response;
  }

  // A host that compressed this small binary file will compress the large ones.
  const first = get(urlOf("head.bin"));
  const hostCompresses = first.then((response) => response.headers.has("Content-Encoding"));

  // Two, so that the snapshot is copied while the WebAssembly is checked.
  const [compiler, downloader] = [0, 1].map(() => new Worker(urlOf("downloads.js")));
  const workersUp = Promise.all([compiler, downloader].map((each) => {
    each.onerror = () => fail(missing("downloads.js"));
    return new Promise((up) => (each.onmessage = up));
  }));

  async function ask(thread, name, type) {
    const gzipped = !(await hostCompresses), url = urlOf(name) + (gzipped ? ".gz" : "");
    const { port1, port2 } = new MessageChannel();
    thread.postMessage({ url, type, gzipped }, [port2]);
    const { data } = await new Promise((answer) => (port1.onmessage = answer));
    port1.close();
    if (data.error) throw new Error(data.error);
    used.add(url);
    return data.result;
  }

  const pieces = (name) => ask(downloader, name, "application/octet-stream").catch(blame(name));
  const compile = (name) => ask(compiler, name, "application/wasm").catch(blame(name));
  const load = (name) => import(urlOf(name)).catch(blame(name));

  async function loadLarge(name) {
    let url = urlOf(name);
    if (await hostCompresses) used.add(url);
    else url = URL.createObjectURL(new Blob(await pieces(name), { type: "text/javascript" }));
    return import(url).catch(blame(name));
  }

  async function download(name) {
    const buffer = await new Blob(await pieces(name)).arrayBuffer();
    worker?.postMessage({ used: [...used] });
    return buffer;
  }

  // For an import that cannot wait. Such a request may return only text, here one byte a character.
  function downloadNow(name) {
    const request = new XMLHttpRequest();
    request.open("GET", urlOf(name), false);
    request.overrideMimeType("text/plain; charset=x-user-defined");
    request.send();
    if (request.status !== 200) blame(name)(new Error(`HTTP ${request.status}`));
    const text = request.responseText, data = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) data[i] = text.charCodeAt(i);
    return data;
  }

  async function keepOffline() {
    try {
      await navigator.serviceWorker.register("sw.js");
    } catch {
      return; // there is none on plain HTTP, or where storage is blocked
    }
    worker = (await navigator.serviceWorker.ready).active;
    const small = [...MODULES, "loader.js", "downloads.js", "booth.css", "icon.svg"].map(urlOf);
    worker.postMessage({ used: [...used, ...small], all: Object.keys(files).map(urlOf), page });

    // The browser fetches some lazy files by itself, such as a font that a style sheet names.
    const folders = Object.keys(files).filter((name) => name.endsWith("/")).map(urlOf);
    new PerformanceObserver((entries) => {
      const urls = entries.getEntries().map((entry) => entry.name);
      const lazy = urls.filter((url) => folders.some((folder) => url.startsWith(folder)));
      if (lazy.length) worker.postMessage({ used: lazy });
    }).observe({ type: "resource", buffered: true });
  }

  // The start

  const PYSCRIPT = built.pyscript.split(" ").map((name) => `pyscript/${name}`);
  const MODULES = ["interpreter.js", "machine.js", "pyodide.js", ...PYSCRIPT];
  const TEXTS = ["pyscript.toml", "entry.py"];
  const page = location.href.split("#")[0];

  async function start() {
    const head = first.then((response) => response.arrayBuffer()).catch(blame("head.bin"));
    head.catch(fail);
    const emscripten = loadLarge("emscripten.js");
    const binaries = Object.keys(files).filter((name) => name.endsWith(".wasm")).sort().reverse();
    const modules = new Map(binaries.map((name) => [name, compile(name)]));
    const memory = [pieces("memory.bin")];
    const parts = Promise.all([emscripten, ...modules.values(), ...memory]);
    parts.catch(fail);
    window.booth.parts = { compiled: (name) => modules.get(name), emscripten, head, memory };

    // PyScript would ask for these one after another, and keep quiet if one were missing.
    for (const name of MODULES) {
      const onerror = () => fail(missing(name));
      document.head.append(make("link", { rel: "modulepreload", href: urlOf(name), onerror }));
    }
    for (const name of TEXTS) get(urlOf(name)).then((response) => response.text()).catch(blame(name)).catch(fail);
    const entry = make("script", { type: "py", src: urlOf("entry.py") });
    const attributes = { config: urlOf("pyscript.toml"), async: "false", target: "notices" };
    for (const [name, value] of Object.entries(attributes)) entry.setAttribute(name, value);
    // PyScript sets itself up for MicroPython too, and would fetch every plugin for that.
    const unused = make("mpy-config", { textContent: urlOf("pyscript.toml") });
    document.head.append(entry, unused);

    // A worker needs this thread to start, and what follows keeps it busy.
    await workersUp;
    const python = load("interpreter.js").then((interpreter) => interpreter.loadPyodide());
    await Promise.all([parts, python, startPyScript()]);
  }

  async function startPyScript() {
    const { hooks } = await load("pyscript/core.js");
    hooks.worker.onBeforeRunAsync.clear(); // it is for workers, and would need 'unsafe-eval'
    hooks.main.onReady.add((runner) => {
      runner.io.stderr = fail;
      // Without PyScript's prelude, which compiles its own Python package on every visit.
      runner.run = (code) => {
        try {
          runner.interpreter.pyimport("builtins").exec(code, runner.interpreter.globals);
        } catch (error) {
          fail(error);
        }
      };
    });
  }

  const settings = fetch("settings.json", { cache: "no-cache" }).then((response) => {
    if (response.status === 404) return "{}";
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return response.text();
  }).catch(blame("settings.json"));
  settings.catch(fail);

  const hasBundle = (module) => `${module}.bin` in files;
  Object.assign(window.booth, { settings, download, downloadNow, hasBundle, urlOf });
  start().catch(fail);
})();
