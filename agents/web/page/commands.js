// What the buttons and keys do, by the names that `data-command` gives.

import { openDeals } from "./dialogs/calendar.js";
import { dealAsking, dealWinnable } from "./dialogs/deals.js";
import { openDialog } from "./basics/dialogs.js";
import * as game from "./game/game.js";
import { draw } from "./table/hand.js";
import { hint, stopPlan } from "./advice/hints.js";
import { notify } from "./basics/notices.js";
import { review } from "./advice/review.js";
import { openSettings } from "./dialogs/settings.js";
import { openStatistics } from "./dialogs/statistics.js";
import { openCards } from "./dialogs/tracker.js";
import { inTurn } from "./basics/turns.js";
import { verdict } from "./advice/verdict.js";
import { pause, watch } from "./advice/watch.js";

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

export const commands = {
  draw: pausing(() => inTurn(draw)),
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
