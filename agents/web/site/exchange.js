// @ts-check
// Takes the place of the page's own `exchange.js`: questions go to the engine, in a worker.

export const UNANSWERED = "No answer came. Your game is safe; try again in a moment.";
const NO_ENGINE = { status: 0, answer: { detail: "The game's engine could not be loaded. Reload the page." } };

const worker = new Worker(new URL("../../engine/worker.js", import.meta.url), { type: "module" });
const broken = new Promise((resolve) => worker.addEventListener("error", () => resolve(NO_ENGINE)));

/** @type {(route: string, body: unknown, signal: AbortSignal) => Promise<{status: number, answer: any}>} */
export const exchange = (route, body, signal) =>
  new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => (port1.close(), resolve(data));
    signal.addEventListener("abort", () => (port1.postMessage("abort"), reject(signal.reason)));
    broken.then(resolve);
    worker.postMessage({ route, body }, [port2]);
  });
