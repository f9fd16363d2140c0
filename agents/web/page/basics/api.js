// Every question that the page asks goes through `call`.

import { exchange, UNANSWERED } from "./exchange.js";
import { waitFor } from "./waiting.js";

export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }

  /** Whether the server found fault with the request, so that sending it again is no use. */
  get refused() {
    return this.status === 413 || this.status === 422;
  }

  /** Whether no answer came at all. */
  get unanswered() {
    return this.status === 0;
  }
}

const PATIENCE_SECONDS = 90; // beyond any time that the request gives the solver

/** GET `route`, or POST `body` to it. Once `signal` is aborted, this throws its reason. */
export async function call(route, body, signal) {
  signal?.throwIfAborted();
  const [controller, seconds] = [new AbortController(), body?.seconds ?? 0];
  const giveUp = () => controller.abort();
  const timer = setTimeout(giveUp, 1000 * (seconds + PATIENCE_SECONDS));
  signal?.addEventListener("abort", giveUp);
  const reply = await waitFor(exchange(route, body, controller.signal), seconds, giveUp).catch(() => null);
  clearTimeout(timer);
  signal?.removeEventListener("abort", giveUp);
  signal?.throwIfAborted();
  if (!reply) throw new ApiError(UNANSWERED);
  const { status, answer } = reply;
  if (status === 200 && answer) return answer;
  throw new ApiError(answer?.detail ?? `The server answered ${status}.`, status);
}
