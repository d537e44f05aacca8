// Adds a chat launcher to any page. The chat itself loads, in a frame, when it is first opened.
(() => {
  "use strict";
  if (window.Booth?.open) return; // the script is on the page twice

  const script = document.currentScript, options = script.dataset;
  const address = new URL(".", script.src);
  const language = options.lang || document.documentElement.lang;
  address.searchParams.set("embed", location.origin);
  if (language) address.searchParams.set("lang", language);

  const WORDS = {
    en: ["Open chat", "Close chat", "Chat"],
    zh: ["打开聊天", "关闭聊天", "聊天"],
    de: ["Chat öffnen", "Chat schließen", "Chat"],
    es: ["Abrir el chat", "Cerrar el chat", "Chat"],
    ja: ["チャットを開く", "チャットを閉じる", "チャット"],
    ar: ["فتح الدردشة", "إغلاق الدردشة", "الدردشة"],
  };
  const [OPEN, CLOSE, TITLE] = WORDS[(language || navigator.language).slice(0, 2)] ?? WORDS.en;
  const PHONE = "(max-width: 600px), (max-height: 500px)";
  // In px, since rem would follow the host page's font size.
  const STYLE = `
    :host { all: initial !important; }
    :host::before, :host::after { display: none !important; }
    @media print { button, dialog { display: none !important; } }
    * { box-sizing: border-box; }
    button { display: grid; place-items: center; padding: 0; border: 0; border-radius: 50%; cursor: pointer; }
    button:focus-visible { outline: 2px solid #fff; box-shadow: 0 0 0 4px #1c1f1e; }
    svg { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linecap: round; stroke-linejoin: round; }
    .launcher, dialog { position: fixed; z-index: 2147483000; inset: auto 20px 20px auto; }
    .launcher { width: 56px; height: 56px; background: #0f6b62; color: #fff; box-shadow: 0 4px 16px #0004; }
    .launcher:hover { filter: brightness(1.12); }
    .launcher:has(+ [open]) { visibility: hidden; }
    .launcher svg { width: 28px; height: 28px; }
    .unread::after { content: ""; position: absolute; top: 0; right: 0; width: 11px; height: 11px; border: 2px solid #fff; border-radius: 50%; background: #d93025; }
    dialog { width: 400px; height: min(680px, 100dvh - 40px); max-width: none; max-height: none; margin: 0; padding: 0; overflow: hidden; border: 0; border-radius: 16px; color-scheme: light dark; background: light-dark(#fdfdfc, #1a1b1b); box-shadow: 0 0 0 1px #8883, 0 12px 40px #0003; }
    iframe { display: block; width: 100%; height: 100%; border: 0; }
    .close { position: absolute; top: 4px; right: 6px; width: 44px; height: 44px; background: none; color: light-dark(#5c625f, #a2a9a5); }
    .close:hover { background: #8882; }
    .close svg { width: 20px; height: 20px; }
    @media ${PHONE} { dialog { inset: 0; width: 100%; height: 100dvh; border-radius: 0; } }`;

  // The launcher and the panel. No markup or inline style is parsed, which a strict CSP forbids.

  function iconButton(className, label, drawing, onclick) {
    const button = Object.assign(document.createElement("button"), { className, onclick });
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    button.setAttribute("aria-label", label);
    svg.setAttribute("viewBox", "0 0 24 24");
    path.setAttribute("d", drawing);
    button.appendChild(svg).append(path);
    return button;
  }

  const BUBBLE = "M7 5h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3h-5l-4 3v-3H7a3 3 0 0 1-3-3V8a3 3 0 0 1 3-3z";
  const launcher = iconButton("launcher", options.label || OPEN, BUBBLE, () => open());
  launcher.setAttribute("aria-haspopup", "dialog");
  launcher.style.background = options.color ?? "";
  const panel = document.createElement("dialog");
  panel.setAttribute("aria-label", TITLE);
  panel.append(iconButton("close", CLOSE, "M6 6l12 12M18 6L6 18", () => close()));
  const widget = document.createElement("booth-widget"), shadow = widget.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(launcher, panel);

  const emit = (name, detail) => dispatchEvent(new CustomEvent(`booth:${name}`, { detail }));
  const isPhone = () => matchMedia(PHONE).matches;

  function stored(name, text) {
    const key = `booth-widget ${name} ${address.host}${address.pathname}`;
    try {
      return text === undefined ? sessionStorage.getItem(key) : sessionStorage.setItem(key, text);
    } catch {
      // Storage is blocked: the next page starts afresh.
    }
  }

  function open(takesFocus = true) {
    load();
    if (panel.open) return;
    if (!takesFocus) panel.setAttribute("open", "");
    else if (isPhone()) panel.showModal(); // which makes the covered page inert
    else panel.show();
    if (takesFocus && matchMedia("(hover: hover)").matches) { // or a keyboard would come up
      frame.focus();
      command({ booth: "focus" });
    }
    launcher.classList.remove("unread");
    stored("open", "yes");
    emit("open");
  }

  function close() {
    const hadFocus = shadow.activeElement;
    panel.close();
    if (hadFocus) launcher.focus();
  }

  panel.onkeydown = (event) => event.key === "Escape" && close();
  panel.onclose = () => {
    stored("open", panel.open ? "yes" : "");
    emit("close");
  };

  // The bridge. Commands wait until the frame has taken in the latest state, such as a new user.

  const state = { booth: "state", version: 0, token: options.token ?? "", context: {} };
  const waiting = [], signingOut = [];
  let frame, isListening = false, isReady = false;
  const post = (message) => frame.contentWindow?.postMessage(JSON.stringify(message), address.origin);

  function load() {
    // Not in <body>, which some sites replace on each navigation, or transform.
    if (!widget.isConnected) document.documentElement.append(widget);
    frame ??= panel.appendChild(
      Object.assign(document.createElement("iframe"), { title: TITLE, allow: "clipboard-write", src: address.href }),
    );
  }

  function command(message) {
    if (message) waiting.push(message);
    while (isReady && waiting.length) {
      const next = waiting.shift();
      post(next);
      if (next.booth === "sign-out") isReady = false;
    }
  }

  function change(fields) {
    Object.assign(state, fields, { version: state.version + 1 });
    isReady = false;
    if (isListening) post(state);
  }

  addEventListener("message", ({ source, origin, data }) => {
    if (!frame || source !== frame.contentWindow || origin !== address.origin) return;
    const { booth: kind, ...detail } = JSON.parse(data);
    if (kind === "hello") {
      isListening = true;
      change({ kept: stored("rows") ?? "" });
      delete state.kept;
    } else if (kind === "keep") { // for a frame that the browser denies storage
      stored("rows", detail.text);
    } else if (kind === "ready") {
      isReady = detail.version === state.version;
      command();
    } else if (kind === "close") {
      close();
    } else if (kind === "revoked") {
      state.token = "";
    } else if (kind === "signed-out") {
      signingOut.shift()?.();
    } else {
      if (!panel.open && (kind === "answer" || detail.status === "waiting")) launcher.classList.add("unread");
      emit(kind, detail);
    }
  });

  window.Booth = {
    open: () => open(),
    close,
    send(text) {
      if (typeof text !== "string" || !text.trim()) throw new TypeError("Booth.send needs some text.");
      open();
      command({ booth: "send", text });
    },
    setContext: (context) => change({ context: JSON.parse(JSON.stringify({ ...context })) }),
    identify: (token) => change({ token: String(token ?? "") }),
    signOut() {
      load();
      change({ token: "" });
      command({ booth: "sign-out" });
      return new Promise((done) => signingOut.push(done));
    },
  };

  function start() {
    document.documentElement.append(widget);
    emit("ready");
    if (stored("open") && !isPhone()) open(false); // on a phone it would hide the new page
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
