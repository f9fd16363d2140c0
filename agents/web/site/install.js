// @ts-check
// Keeps the site for use offline, and moves to a new export once all of it has arrived.
// The game is saved after every move, so a reload loses nothing.

import { notify } from "../page/basics/notices.js";

const workers = navigator.serviceWorker; // a browser offers none without HTTPS

if (workers) {
  let isKept = Boolean(workers.controller);
  workers.addEventListener("controllerchange", () => {
    if (isKept) location.reload();
    else notify("The game is now stored on this device, and works offline.");
    isKept = true;
  });
  const registered = workers.register("service-worker.js");
  // An installed page may stay open for weeks. Offline, there is nothing newer to find.
  const lookForNews = () => document.hidden || registered.then((kept) => kept.update()).catch(() => {});
  document.addEventListener("visibilitychange", lookForNews);
  lookForNews();
}

// Browsers clear the storage of sites that have not asked. Some ask the player in turn, so wait for one.
for (const kind of ["pointerup", "keydown"]) addEventListener(kind, () => navigator.storage?.persist?.(), { once: true });
