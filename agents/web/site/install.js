// @ts-check
// Keeps the site for use offline, and moves to a new export once all of it has arrived.
// The game is saved after every move, so a reload loses nothing.

const workers = navigator.serviceWorker; // a browser offers none without HTTPS

if (workers) {
  let isKept = Boolean(workers.controller);
  workers.addEventListener("controllerchange", () => (isKept ? location.reload() : (isKept = true)));
  const registered = workers.register("service-worker.js");
  // An installed page may stay open for weeks. Offline, there is nothing newer to find.
  const lookForNews = () => document.hidden || registered.then((kept) => kept.update()).catch(() => {});
  document.addEventListener("visibilitychange", lookForNews);
  lookForNews();
}
