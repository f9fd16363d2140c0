// Runs actions one at a time, so that quick taps and keys apply in order to the latest position.

import { byId } from "../../dom.js";
import { ApiError } from "./api.js";
import { notify } from "./notices.js";

let last = Promise.resolve();
let waiting = 0;

function count(change) {
  waiting += change;
  byId("table").ariaBusy = waiting > 0;
}

/** Run `action` after those before it, which it must not wait for. A refusal becomes a notice. */
export function inTurn(action) {
  count(1);
  last = last
    .then(action)
    .catch((error) => void (error instanceof ApiError ? notify(error.message) : reportError(error)))
    .finally(() => count(-1));
  return last;
}

/** Resolves when the actions so far are done. */
export const settled = () => inTurn(() => {});
