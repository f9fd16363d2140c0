// @ts-check
// Serves the site from a cache that holds one whole export. The export writes `EXPORT` above this.

/* global EXPORT */

/** @type {{version: string, files: Record<string, string>}} The hash of each file, by its path. */
// @ts-expect-error: it is declared by the line that the export adds
const { version, files } = EXPORT;
/** @type {any} */
const worker = self;

const prefix = `ft-gym ${worker.registration.scope} `; // a host may have several exports
const cacheName = prefix + version;

async function install() {
  const cache = await caches.open(cacheName);
  /** @param {RequestCache} mode */
  const addAll = (mode) => cache.addAll(Object.entries(files).map(([file, integrity]) => new Request(file, { cache: mode, integrity })));
  // One wrong file, as during an upload, fails them all. The browser tries again at its next look.
  // By then it may hold half a file that the host, which dates files by the second, calls unchanged.
  await addAll("no-cache").catch(() => addAll("reload"));
  // Many hosts redirect from index.html, and a browser takes no redirected answer for a page.
  const index = /** @type {Response} */ (await cache.match("index.html"));
  await cache.put("./", new Response(index.body, index));
  await worker.skipWaiting();
}

async function activate() {
  const stale = (await caches.keys()).filter((other) => other.startsWith(prefix) && other !== cacheName);
  await Promise.all(stale.map((other) => caches.delete(other)));
  await worker.clients.claim();
}

/** @param {Request} request */
async function respond(request) {
  const url = request.url.replace(/index\.html(?=\?|$)/, "");
  return (await caches.match(url, { cacheName, ignoreSearch: true })) ?? fetch(request);
}

worker.addEventListener("install", (/** @type {any} */ event) => event.waitUntil(install()));
worker.addEventListener("activate", (/** @type {any} */ event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (/** @type {any} */ event) => event.respondWith(respond(event.request)));
