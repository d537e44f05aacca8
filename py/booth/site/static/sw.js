// Makes later visits work offline. It answers only for the site's own files, never for an agent.
// It knows no build: the page names the files to keep, and the page itself is network first.

const SCOPE = registration.scope;
const CACHE = `booth ${SCOPE}`;
const ASSETS = `${SCOPE}assets/`;
const CHANGING = ["settings.json", "app.py", "packages.zip", "custom.css"].map((name) => SCOPE + name);
const [SETTINGS, ...EXTRAS] = CHANGING;

addEventListener("install", (event) => {
  skipWaiting();
  // Where the browser can route by itself, nothing but those few files waits for this worker.
  const path = (url) => new URL(url).pathname.replace(/[^\w/-]/g, "\\$&");
  const at = (pathname) => ({ urlPattern: new URLPattern({ baseURL: SCOPE, pathname }) });
  event.waitUntil(
    event.addRoutes?.([
      { condition: at(`${path(ASSETS)}*`), source: { cacheName: CACHE } },
      ...[SCOPE, `${SCOPE}index.html`, ...CHANGING].map((url) => ({
        condition: at(path(url)),
        source: "race-network-and-fetch-handler",
      })),
      { condition: { urlPattern: new URLPattern({}) }, source: "network" },
    ]),
  );
});

async function stored(url) {
  const response = await caches.match(url, { cacheName: CACHE, ignoreVary: true });
  // `keep` stores no user's settings, but the worker of an older release may have.
  const isOwned = url === SETTINGS && response?.ok && (await response.clone().json()).owner;
  return isOwned ? undefined : response;
}

addEventListener("fetch", (event) => {
  const { request } = event, url = request.url.replace(/[?#].*/s, "");
  if (request.method !== "GET") return;
  const orStored = (key) => async (error) => (await stored(key)) ?? Promise.reject(error);
  if (url.startsWith(ASSETS)) {
    event.respondWith(stored(url).then((response) => response ?? fetch(request)));
  } else if (request.mode === "navigate" && [SCOPE, `${SCOPE}index.html`].includes(url)) {
    event.respondWith(fetch(request).catch(orStored(SCOPE)));
  } else if (CHANGING.includes(url)) {
    event.respondWith(fetch(request).catch(orStored(url)));
  }
});

// `used` are the assets that a page has fetched; `all` are those of its build.
addEventListener("message", (event) => event.waitUntil(keep(event.data)));

async function keep({ used, all, page }) {
  const cache = await caches.open(CACHE);
  // The page has just fetched these, so they come out of the HTTP cache, not off the network.
  const again = (url) => fetch(url, { cache: "force-cache" });
  for (const url of used) {
    if (await cache.match(url, { ignoreVary: true })) continue;
    const response = await again(url);
    if (!response.ok) return; // the stored page stays with the build that it has in full
    await cache.put(url, response);
  }
  if (!page) return;

  const html = await again(page), text = await html.clone().text();
  if (!all.every((url) => text.includes(url.slice(SCOPE.length)))) return; // a newer build is out
  const response = await again(SETTINGS);
  if (!response.ok && response.status !== 404) return;
  const named = response.ok ? await response.clone().json() : {};
  if (named.owner) {
    // Offline, nobody can tell who is signed in, and a stored copy would open the last user's
    // conversations for the next. So such a site keeps its assets only.
    await Promise.all([SCOPE, ...CHANGING].map((url) => cache.delete(url, { ignoreVary: true })));
  } else {
    // A copy, since a response that came through a redirect may not answer a navigation.
    await cache.put(SCOPE, new Response(text, html));
    for (const url of EXTRAS) {
      if (Object.values(named).includes(url.slice(SCOPE.length))) await cache.put(url, await again(url));
    }
    await cache.put(SETTINGS, response);
  }
  for (const request of await cache.keys()) {
    const { url } = request; // of a file, its .gz copy, or a file in a folder
    if (url.startsWith(ASSETS) && !all.some((start) => url.startsWith(start))) await cache.delete(request);
  }
}
