// The pieces that advice is made of.

import { html } from "../basics/dom.js";
import { inTurn } from "../basics/turns.js";
import { counted, percent } from "../basics/words.js";
import { about } from "../game/about.js";
import * as game from "../game/game.js";

const GROWTH = 4; // of the solver's time, when it is asked to think longer
const TICK_MS = 200;

/** A remark in small print, if there is one. */
export const aside = (text) => text && html("p", { class: "aside" }, text);

/** A row of buttons, from labels and their functions or commands. One with neither is left out. */
export function offer(actions) {
  const attributes = (action) => (typeof action === "string" ? { "data-command": action } : { click: () => action() });
  const buttons = Object.entries(actions)
    .filter(([, action]) => action)
    .map(([label, action]) => html("button", attributes(action), label));
  return buttons.length > 0 && html("div", { class: "buttons" }, buttons);
}

/** A button's action that changes the game, but only from the position that it was offered in. */
export function fromHere(action) {
  const seen = game.view;
  return () => inTurn(() => game.view === seen && action());
}

export function chance(probability) {
  if (probability === null) return null;
  const meter = html("meter", { value: probability, "aria-hidden": "true" });
  const figure = html("b", {}, percent(probability));
  return html("p", { class: "chance" }, html("span", {}, "Chance of winning ", figure), meter);
}

/** As much of `seconds` as the solver may think for. */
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
