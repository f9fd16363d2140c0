// The pieces that advice is made of.

import { html } from "../basics/dom.js";
import { inTurn } from "../basics/turns.js";
import { percent } from "../basics/words.js";
import * as game from "../game/game.js";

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
