// Everything around the table that reflects the game: the scores, the buttons and the ending.

import { byId } from "./basics/dom.js";
import { meaningOfWin } from "./game/counting.js";
import * as game from "./game/game.js";
import { isEased } from "./game/results.js";
import { announce, notify } from "./basics/notices.js";
import { cardWords, clockText, counted, dayWords, moveWords, variantTitle } from "./basics/words.js";

const TICK_MS = 250;

const write = (id, text) => byId(id).textContent === String(text) || (byId(id).textContent = text);
const button = (command) => document.querySelector(`#tools [data-command=${command}]`);

function showScores() {
  const { record, view } = game;
  const title = variantTitle(record.variant);
  const day = record.daily && dayWords(record.daily, { day: "numeric", month: "short", year: "numeric" });
  document.title = `${title} solitaire`;
  write("variant-name", title);
  write("deal-title", `${day ? `Daily, ${day}` : `Deal ${record.deal}`}${isEased(record) ? ", any run" : ""}`);
  write("move-count", view.chosen.length);
  write("home-count", `${view.home}/${8 * view.ranks}`);
  const { onto_card: ontoCard, into_empty: intoEmpty } = view.longest_run;
  const lessIntoEmpty = view.position.columns.some((cards) => !cards.length) && intoEmpty < ontoCard;
  write("capacity", lessIntoEmpty ? `${ontoCard} (${intoEmpty})` : ontoCard);
  byId("capacity").parentNode.title =
    `Up to ${counted(ontoCard, "card")} can move at once` +
    (lessIntoEmpty ? `, or ${intoEmpty} into an empty column.` : ".");
  write("clock", clockText(game.seconds()));
}

function winTitle({ started, helped }) {
  if (!started) return "The agent won";
  return helped ? "Won, with help" : "You won!";
}

function showEnding() {
  const { record, view } = game;
  const won = view.status === "won";
  byId("ending").hidden = view.status === "playing";
  byId("ending").dataset.status = view.status;
  byId("next-winnable").hidden = !record.winnable;
  byId("next-deal").classList.toggle("primary", !record.winnable);
  byId("finish").hidden = !view.finish;
  // Only a win leaves room on the table; anything else is said beside the cards.
  (won ? byId("table") : byId("notice")).after(byId("ending"));
  if (view.status === "playing") return;
  write("ending-title", won ? winTitle(record) : "No moves left");
  write("ending-meaning", won ? meaningOfWin(record) : "");
  write(
    "ending-text",
    won
      ? `${counted(view.chosen.length, "move")} in ${clockText(record.seconds)}.`
      : `${counted(view.home, "card")} reached the foundations, and nothing more can.`,
  );
}

function changeWords({ made, before, dealing }) {
  const { position, status, finish } = game.view;
  if (dealing) return `${byId("deal-title").textContent} is on the table.`;
  if (!made) return `Now at move ${game.view.chosen.length}.`;
  const drawn = made.length === 1 && made[0] === "d" && `Drew the ${cardWords(position.waste.at(-1))}`;
  return [
    drawn || moveWords(made[0], before),
    made.length > 1 && `${counted(made.length - 1, "card")} went home`,
    finish && "The win is certain: press A to finish",
    status !== "playing" && byId("ending-title").textContent,
    status === "won" && byId("ending-meaning").textContent,
  ]
    .filter(Boolean)
    .join(". ");
}

game.onChange((change) => {
  if (!change.dealing) notify("");
  showScores();
  showEnding();
  button("undo").disabled = button("restart").disabled = !game.view.chosen.length;
  button("redo").disabled = !game.record.undone.length;
  announce(changeWords(change));
});

setInterval(() => game.record && write("clock", clockText(game.seconds())), TICK_MS);
