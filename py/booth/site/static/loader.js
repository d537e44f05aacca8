// All that must work before Python does: the downloads, the composer, and news of a failed start.
(() => {
  "use strict";

  const PATIENCE_MS = 45_000;

  const root = document.documentElement;
  const byId = (id) => document.getElementById(id);
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const built = document.currentScript.dataset;
  const files = JSON.parse(built.files ?? "null");

  const used = new Set(); // the URLs to keep for offline use

  const settings = fetch("settings.json", { cache: "no-cache" }).then((response) => {
    if (response.status === 404) return "{}";
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return response.text();
  });

  // Wording. Booth's own catalogue is fetched at once, and the owner's when the settings name it.

  const builtIn = Object.keys(files ?? {}).flatMap((name) => name.match(/^wording\.(.+)\.json$/)?.[1] ?? []);
  let picked = "";
  try {
    picked = localStorage.getItem("booth language") ?? "";
  } catch {
    // Storage is blocked.
  }
  const wanted = [new URLSearchParams(location.search).get("lang") ?? "", picked, ...navigator.languages]
    .flatMap((code) => [code.toLowerCase(), code.toLowerCase().split("-")[0]]);
  const labels = [...document.querySelectorAll("[aria-label], [placeholder]")].flatMap((element) =>
    ["aria-label", "placeholder"].map((name) => [element, name, element.getAttribute(name)]));
  const catalogues = new Map();
  let phrases = {};
  const say = (english) => phrases[english] ?? english;

  // Without its catalogue the page still works, in English.
  function catalogue(url) {
    if (url && !catalogues.has(url)) {
      catalogues.set(url, fetch(url).then((response) => response.json()).catch(() => ({})));
    }
    return catalogues.get(url);
  }

  async function translate(owners) {
    const languages = [...new Set(["en", ...builtIn, ...owners])];
    const language = wanted.find((code) => languages.includes(code)) ?? "en";
    const ours = files?.[`wording.${language}.json`] ?? files?.[`wording.${language.split("-")[0]}.json`];
    root.lang = language;
    root.dir = /^(ar|fa|he|ur)\b/.test(language) ? "rtl" : "ltr";
    if (ours) used.add(new URL(ours, location.href).href);
    const theirs = owners.includes(language) && `wording.${language}.json`;
    phrases = Object.assign({}, ...await Promise.all([ours, theirs].map(catalogue)));
    for (const [element, name, english] of labels) if (english) element.setAttribute(name, say(english));
    return JSON.stringify({ languages, phrases });
  }

  const wording = Promise.all([settings.then(JSON.parse).catch(() => ({})), translate([])]).then(([own]) => {
    if (own?.stylesheet) document.head.append(make("link", { rel: "stylesheet", href: own.stylesheet }));
    return translate(Array.isArray(own?.languages) ? own.languages : []);
  });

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
    byId("status").textContent = say("Starting… Your message will be sent in a moment.");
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
    warn(`${say("The page could not start.")} ${message.startsWith("Traceback") ? message.split("\n").at(-1) : message}`);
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

  const watchdog = setTimeout(() => warn(say("Starting is taking unusually long. It is still trying; check your connection, or reload.")), PATIENCE_MS);
  window.booth = { fail, handOver };
  if (location.protocol === "file:") return fail("It was opened as a file, but it needs a web server. Run “python3 serve.py” in a checkout, or “python3 -m http.server” in a built folder.");
  if (!files) return fail("This is the source of the page, not the built site. Run “python3 serve.py”.");
  if (!window.WebAssembly) {
    return void wording.then(() => fail(say("It needs WebAssembly, which this browser lacks or has switched off.")));
  }

  // Downloads

  // A name is that of a file, or a path into a folder, such as "pyscript/core.js".
  function pathOf(name) {
    const folder = Object.keys(files).find((key) => key.endsWith("/") && name.startsWith(key));
    return folder ? files[folder] + name.slice(folder.length) : files[name] ?? name;
  }

  const urlOf = (name) => new URL(pathOf(name), location.href).href;
  let worker;

  const missing = (name, detail = "") =>
    `${say("A file is missing or damaged:")} ${pathOf(name)}${detail}. ${say("Reload to try again.")}`;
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

  settings.catch(blame("settings.json")).catch(fail);

  const hasBundle = (module) => `${module}.bin` in files;
  Object.assign(window.booth, { settings, wording, download, downloadNow, hasBundle, urlOf });
  start().catch(fail);
})();
