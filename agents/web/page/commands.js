// What the buttons and keys do, by the names that `data-command` gives.

import { openDeals } from "./dialogs/calendar.js";
import { dealAsking, dealWinnable } from "./dialogs/deals.js";
import { openDialog } from "./basics/dialogs.js";
import * as game from "./game/game.js";
import * as cursor from "./table/cursor.js";
import * as hand from "./table/hand.js";
import { table } from "./table/table.js";
import { hint, stopPlan } from "./advice/hints.js";
import { notify } from "./basics/notices.js";
import { review } from "./advice/review.js";
import { openSettings } from "./dialogs/settings.js";
import { openStatistics } from "./dialogs/statistics.js";
import { openCards } from "./dialogs/tracker.js";
import { inTurn } from "./basics/turns.js";
import { verdict } from "./advice/verdict.js";
import { pause, watch } from "./advice/watch.js";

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

function finish() {
  if (game.view.finish) return game.finish();
  if (game.view.status === "playing") notify("Auto-finish waits until the win is certain.");
}

async function fullscreen() {
  try {
    if (document.fullscreenElement) await document.exitFullscreen();
    else await document.documentElement.requestFullscreen();
  } catch {
    notify("This browser does not allow full screen here.");
  }
}

/** A command that first takes the game back from an agent or a plan that is being played. */
const pausing = (command) => () => {
  pause();
  stopPlan();
  return command();
};

const commands = {
  draw: pausing(() => inTurn(hand.draw)),
  undo: pausing(() => inTurn(game.undo)),
  redo: pausing(() => inTurn(game.redo)),
  restart: pausing(() => inTurn(game.restart)),
  finish: pausing(() => inTurn(finish)),
  new: pausing(() => dealAsking({}, { always: true })),
  winnable: pausing(dealWinnable),
  hint: pausing(hint),
  verdict: pausing(verdict),
  review: pausing(review),
  watch: pausing(watch),
  deals: pausing(openDeals),
  cards: () => inTurn(openCards),
  statistics: () => inTurn(openStatistics),
  settings: pausing(() => inTurn(openSettings)),
  rules: () => openDialog("rules"),
  fullscreen,
};

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // After a pointer's click, Space should draw a card and not press the same button again.
  if (event.detail && !button?.closest("dialog")) button?.blur();
  if (button?.dataset.command && game.view) commands[button.dataset.command]();
});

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
