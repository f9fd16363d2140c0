// How long the solver may think, and how much of that time it has used.

import { html } from "../basics/dom.js";
import { counted } from "../basics/words.js";
import { about } from "../game/about.js";

const GROWTH = 4;
const TICK_MS = 200;

export const allowed = (seconds) => Math.min(seconds, about.limits.max_seconds);

/** An action that runs `search` with more time than `seconds`, unless the server allows no more. */
export function longer(search, seconds) {
  const more = allowed(GROWTH * seconds);
  return more > seconds && (() => search(more));
}

/** A bar that fills over `seconds`, for as long as it is on the page. */
export function progress(seconds) {
  const bar = html("progress", { max: seconds, value: 0 });
  const started = performance.now();
  const timer = setInterval(() => {
    bar.value = (performance.now() - started) / 1000;
    if (!bar.isConnected) clearInterval(timer);
  }, TICK_MS);
  const words = `The solver is thinking, for up to ${counted(seconds, "second")}.`;
  return html("label", { class: "thinking aside" }, words, bar);
}
