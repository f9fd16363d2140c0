// The dialog of statistics: each variant apart, and "Any run" and winnable deals too, as their odds differ so much.

import { byId, html } from "../basics/dom.js";
import { ask, openDialog } from "../basics/dialogs.js";
import * as game from "../game/game.js";
import { clearResults, gamesLike, isEased, results, summarise } from "../game/results.js";
import { clockText, percent, variantTitle } from "../basics/words.js";
import { loadFromFile, saveToFile } from "./backup.js";

const choice = byId("statistics-variant");

const winRate = ({ played, won }) => (played ? percent(won / played) : "–");

function show(id, figures) {
  const tile = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  byId(id).replaceChildren(...Object.entries(figures).map(tile));
}

function showFigures() {
  const games = gamesLike(JSON.parse(choice.value));
  const own = summarise(games.filter(({ helped }) => !helped));
  const helped = summarise(games.filter(({ helped }) => helped));
  show("figures", {
    Played: own.played,
    Won: own.won,
    "Win rate": winRate(own),
    Streak: own.streak,
    "Best streak": own.bestStreak,
    "Best time": own.bestTime === null ? "–" : clockText(own.bestTime),
  });
  show("helped-figures", { Played: helped.played, Won: helped.won, "Win rate": winRate(helped) });
}

export function openStatistics() {
  const onTable = { ...game.record, eased: isEased(game.record) };
  const kindOf = ({ variant, eased, winnable }) => JSON.stringify({ variant, eased, winnable: Boolean(winnable) });
  const kinds = new Set([onTable, ...results()].map(kindOf));
  const label = ({ variant, eased, winnable }) =>
    `${variant.includes("=") ? variant : variantTitle(variant)}${eased ? ", any run" : ""}${winnable ? ", winnable deals" : ""}`;
  choice.replaceChildren(...[...kinds].map((value) => html("option", { value }, label(JSON.parse(value)))));
  showFigures();
  openDialog("statistics");
}

choice.addEventListener("change", showFigures);

byId("save-to-file").addEventListener("click", saveToFile);
byId("load-from-file").addEventListener("click", () => byId("backup-file").click());
byId("backup-file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await loadFromFile(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
  openStatistics();
});

byId("clear-statistics").addEventListener("click", async () => {
  const text = "The results of every variant, and the calendar, will be gone for good.";
  const answer = await ask("Clear statistics?", text, { keep: "Keep them", clear: "Clear them" });
  if (answer === "clear") clearResults(game.record.id);
  showFigures();
});
