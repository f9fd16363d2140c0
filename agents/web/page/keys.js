// The keyboard.

import { stopPlan } from "./advice/hints.js";
import { commands } from "./commands.js";
import * as cursor from "./table/cursor.js";
import * as game from "./game/game.js";
import * as hand from "./table/hand.js";
import { table } from "./table/table.js";
import { inTurn } from "./basics/turns.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const LETTERS = {
  " ": "draw",
  d: "draw",
  u: "undo",
  z: "undo",
  r: "redo",
  h: "hint",
  n: "new",
  a: "finish",
  f: "fullscreen",
  w: "watch",
  c: "cards",
  "?": "rules",
};
const REPEATABLE = ["undo", "redo"];

function escape() {
  stopPlan();
  if (hand.selected) hand.select(null);
  else if (document.fullscreenElement) document.exitFullscreen();
}

function actionFor(event) {
  const key = event.key?.toLowerCase();
  const onControl = event.target.matches("button, a, summary") && !table.contains(event.target);
  if (event.altKey) return null;
  if (event.ctrlKey || event.metaKey) {
    if (key === "z") return event.shiftKey ? commands.redo : commands.undo;
    return null;
  }
  if (key === "escape") return escape;
  if (Object.hasOwn(ARROWS, key)) return () => inTurn(() => cursor.step(...ARROWS[key]));
  if (onControl && (key === " " || key === "enter")) return null;
  const name = Object.hasOwn(LETTERS, key) ? LETTERS[key] : null;
  // A key held a moment too long must not run through the stock.
  if (event.repeat && (name || key === "enter") && !REPEATABLE.includes(name)) return () => {};
  return key === "enter" ? () => inTurn(cursor.enter) : name && commands[name];
}

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, select, textarea");
  if (!game.view || typing || document.querySelector("dialog[open]")) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
