// @ts-check
// Answers the page's questions with the engine, as a server would. The export puts it beside the engine.

import { InputError, load } from "../engine/index.js";

/** @type {Map<number, AbortController>} */
const running = new Map();
/** @type {ReturnType<typeof load> | null} */
let loading = null;

/**
 * @param {string} route A path with its query, as under `/v1/`.
 * @param {unknown} body
 * @param {AbortSignal} signal
 */
async function answer(route, body, signal) {
  /** @type {any} */
  const engine = await (loading ??= load()).catch((error) => {
    loading = null;
    throw error;
  });
  const [name, query] = route.split("?");
  return engine[name](body ?? Object.fromEntries(new URLSearchParams(query)), { signal });
}

addEventListener("message", async ({ data: { id, route, body } }) => {
  if (!route) return running.get(id)?.abort();
  const controller = new AbortController();
  running.set(id, controller);
  try {
    postMessage({ id, status: 200, answer: await answer(route, body, controller.signal) });
  } catch (error) {
    const detail = /** @type {Error} */ (error).message;
    postMessage({ id, status: error instanceof InputError ? 422 : 0, answer: { detail } });
  }
  running.delete(id);
});
