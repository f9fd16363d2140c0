// The dialog of statistics: each variant apart, as their odds differ so much.

import { byId, html } from "../../dom.js";
import { ask, openDialog } from "../basics/dialogs.js";
import * as game from "../game/game.js";
import { clearResults, results, summarise } from "../game/results.js";
import { clockText, percent, variantTitle } from "../basics/words.js";

const choice = byId("statistics-variant");

function showFigures() {
  const total = summarise(results().filter(({ variant }) => variant === choice.value));
  const figures = {
    Played: total.played,
    Won: total.won,
    "Win rate": total.played ? percent(total.won / total.played) : "–",
    Streak: total.streak,
    "Best streak": total.bestStreak,
    "Best time": total.bestTime === null ? "–" : clockText(total.bestTime),
  };
  byId("figures").replaceChildren(
    ...Object.entries(figures).map(([name, value]) =>
      html("div", {}, html("dt", {}, name), html("dd", {}, value)),
    ),
  );
}

export function openStatistics() {
  const variants = new Set([game.record.variant, ...results().map(({ variant }) => variant)]);
  const label = (name) => (name.includes("=") ? name : variantTitle(name));
  choice.replaceChildren(...[...variants].map((value) => html("option", { value }, label(value))));
  showFigures();
  openDialog("statistics");
}

choice.addEventListener("change", showFigures);

byId("clear-statistics").addEventListener("click", async () => {
  const text = "The results of every variant, and the calendar, will be gone for good.";
  const answer = await ask("Clear statistics?", text, { keep: "Keep them", clear: "Clear them" });
  if (answer === "clear") clearResults();
  showFigures();
});
