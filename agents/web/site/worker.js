// @ts-check
// Answers the page's questions with the engine, as a server would. The export puts it beside the engine.
// Each comes with a port for its answer, on which any message ends its search.

import { InputError, load } from "../engine/index.js";

/** @type {any} */
let loading = null;

addEventListener("message", async ({ data: { route, body }, ports: [port] }) => {
  const [[name, query], signal] = [route.split("?"), { aborted: false }];
  port.onmessage = () => (signal.aborted = true);
  try {
    const engine = await (loading ??= load().catch((error) => ((loading = null), Promise.reject(error))));
    const answer = await engine[name](body ?? Object.fromEntries(new URLSearchParams(query)), { signal });
    port.postMessage({ status: 200, answer });
  } catch (error) {
    const detail = /** @type {Error} */ (error).message;
    port.postMessage({ status: error instanceof InputError ? 422 : 0, answer: { detail } });
  }
});
