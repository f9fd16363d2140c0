// Runs actions one at a time, so that quick taps and keys apply in order to the latest position.

import { byId } from "./dom.js";
import { ApiError } from "./api.js";
import { notify } from "./notices.js";

let last = Promise.resolve();
let waiting = 0;
let outages = 0;

function count(change) {
  waiting += change;
  byId("table").ariaBusy = waiting > 0;
}

function report(error) {
  if (error.unanswered) outages += 1;
  if (error instanceof ApiError) notify(error.message);
  else if (error.name !== "AbortError") reportError(error);
}

/**
 * Run `action` after those before it, which it must not wait for. A refusal becomes a notice.
 *
 * If one of those gets no answer, this one is dropped: it was meant for a position that never came,
 * and would only wait as long again. An action that fails or is dropped resolves to undefined.
 */
export function inTurn(action) {
  const outagesBefore = outages;
  count(1);
  last = last
    .then(() => (outages === outagesBefore ? action() : undefined))
    .catch(report)
    .finally(() => count(-1));
  return last;
}
