// @ts-check
// Takes the place of the page's own `exchange.js`: questions go to the engine, in a worker.

/** @typedef {{status: number, answer: any}} Reply */

const worker = new Worker(new URL("../../engine/worker.js", import.meta.url), { type: "module" });

/** @type {Map<number, (reply: Reply) => void>} */
const awaited = new Map();
let asked = 0;
let broken = false;

export const UNANSWERED = "No answer came. Your game is safe; try again in a moment.";
const NO_ENGINE = { status: 0, answer: { detail: "The game's engine could not be loaded. Reload the page." } };

worker.addEventListener("message", ({ data }) => awaited.get(data.id)?.(data));
worker.addEventListener("error", () => {
  broken = true;
  awaited.forEach((reply) => reply(NO_ENGINE));
});

/**
 * @param {string} route
 * @param {unknown} body
 * @param {AbortSignal} signal
 * @returns {Promise<Reply>}
 */
export async function exchange(route, body, signal) {
  if (broken) return NO_ENGINE;
  const id = ++asked;
  try {
    return await new Promise((resolve, reject) => {
      awaited.set(id, resolve);
      signal.addEventListener("abort", () => {
        worker.postMessage({ id });
        reject(signal.reason);
      });
      worker.postMessage({ id, route, body });
    });
  } finally {
    awaited.delete(id);
  }
}
