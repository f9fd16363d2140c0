// Starts the page: the saved game, a linked deal, or a new one.

import "./table/follow.js";
import "./status.js";
import "./table/pointer.js";
import "./keys.js";

import { loadAbout } from "./game/about.js";
import { offer, tell } from "./advice/coach.js";
import { dealAsking, dealNow, takeLinkedDeal } from "./dialogs/deals.js";
import * as game from "./game/game.js";
import { results } from "./game/results.js";
import { loadSettings } from "./dialogs/settings.js";
import { damaged } from "./basics/storage.js";
import { inTurn } from "./basics/turns.js";

const DAMAGE = {
  game: "Your saved game could not be read, so it was set aside and a new one dealt.",
  results: "Your statistics could not be read, so they were set aside and begin again.",
  settings: "Your settings could not be read, so they are back to the usual ones.",
};

async function begin() {
  const linked = takeLinkedDeal();
  await inTurn(async () => {
    await loadAbout();
    loadSettings();
    results();
    await game.resume();
    if (!game.record) await dealNow();
  });
  if (!game.record) {
    const retry = offer({ "Try again": () => location.reload() });
    return tell("The game could not start", "The server did not answer. Nothing was lost.", retry);
  }
  const alreadyOn = linked?.deal === game.record.deal && linked.variant === game.record.variant;
  if (linked && !(alreadyOn && game.inProgress())) await dealAsking(linked);
  if (damaged.size) {
    const spared = !damaged.has("results") && "Your statistics are untouched.";
    tell("Something saved was damaged", ...[...damaged].map((name) => DAMAGE[name]), spared);
  }
}

await begin();
document.body.dataset.ready = "";
