// Starts the page: the saved game, a linked deal, or a new one.

import "./table/celebration.js";
import "./status.js";
import "./table/pointer.js";
import "./commands.js";
import "./winnable.js";

import { tell } from "./advice/panel.js";
import { offer } from "./advice/parts.js";
import { damaged } from "./basics/storage.js";
import { inTurn } from "./basics/turns.js";
import { dealFirst, followLink } from "./dialogs/deals.js";
import { loadAbout } from "./game/about.js";
import * as game from "./game/game.js";
import { linkedDeal } from "./game/links.js";
import { results } from "./game/results.js";
import { keptDailies } from "./game/saving.js";
import { showLooks } from "./game/settings.js";

const DAMAGE = {
  game: "Your saved game could not be read, so it was set aside and a new one dealt.",
  dailies: "Your unfinished daily deals could not be read, so they were set aside.",
  results: "Your statistics could not be read, so they were set aside and begin again.",
  settings: "Your settings could not be read, so they are back to the usual ones.",
};

async function loadWhatWasSaved() {
  await loadAbout();
  showLooks();
  results();
  keptDailies();
  await game.catchUp();
  return true;
}

/** Resolves to whether the server answered every request. */
async function layTable() {
  if (!(await inTurn(loadWhatWasSaved))) return false;
  const linked = linkedDeal();
  if (linked && !(await followLink(linked))) return false;
  return Boolean(game.record ?? (await dealFirst()));
}

async function begin() {
  if (!(await layTable())) {
    const retry = offer({ "Try again": () => location.reload() });
    return tell("The game could not start", "No answer came. Nothing was lost.", retry);
  }
  if (damaged.size) {
    const spared = !damaged.has("results") && "Your statistics are untouched.";
    tell("Something saved was damaged", ...[...damaged].map((name) => DAMAGE[name]), spared);
  }
}

await begin();
document.body.dataset.ready = "";
