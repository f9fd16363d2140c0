// Every question that the page asks goes through `call`.

import { byId } from "./dom.js";
import { exchange, UNANSWERED } from "./exchange.js";

// Beyond any time that a request gives the solver, its answer is overdue, and then given up on.
const GRACE_SECONDS = 1.5;
const PATIENCE_SECONDS = 90;

/** @type {Set<() => void>} For each overdue answer, what gives up on it. */
const overdue = new Set();
const showWaiting = () => (byId("waiting").hidden = overdue.size === 0);

export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.unanswered = status === 0;
    this.refused = status === 413 || status === 422; // so sending the request again is no use
  }
}

/** For `catch`: makes a refusal null, and lets any other failure pass. */
export function nullIfRefused(error) {
  if (error.refused) return null;
  throw error;
}

/** GET `route`, or POST `body` to it. Once `signal` is aborted, this throws its reason. */
export async function call(route, body, signal) {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const giveUp = () => controller.abort();
  const after = (seconds, action) => setTimeout(action, 1000 * ((body?.seconds ?? 0) + seconds));
  const timers = [after(GRACE_SECONDS, () => overdue.add(giveUp) && showWaiting()), after(PATIENCE_SECONDS, giveUp)];
  signal?.addEventListener("abort", giveUp);
  const reply = await exchange(route, body, controller.signal).catch(() => null);
  for (const timer of timers) clearTimeout(timer);
  overdue.delete(giveUp);
  showWaiting();
  signal?.removeEventListener("abort", giveUp);
  signal?.throwIfAborted();
  if (!reply) throw new ApiError(UNANSWERED);
  const { status, answer } = reply;
  if (status === 200 && answer) return answer;
  throw new ApiError(answer?.detail ?? `The server answered ${status}.`, status);
}

byId("waiting").querySelector("button").addEventListener("click", () => overdue.forEach((giveUp) => giveUp()));
