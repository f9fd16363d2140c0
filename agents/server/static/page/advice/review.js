// Where a lost game slipped, by the solver's review.

import { html } from "../../dom.js";
import { call } from "../basics/api.js";
import { consult, lightUp, offer, tell } from "./coach.js";
import * as game from "../game/game.js";
import { inTurn } from "../basics/turns.js";
import { watchLine } from "./watch.js";
import { moveWords } from "../basics/words.js";

const SECONDS = 30; // the server cuts this to its own cap
const PEEKING = "The solver judges with the stock in view, so a slip may have been only bad luck.";

/** The page numbers only the moves that were chosen; the review counts automatic ones too. */
const movesIn = (length) => game.view.chosen.filter((start) => start < length).length;

/** A bar of the game's positions: those known to be winnable, the undecided, and the lost. */
function timeline({ last_win: lastWin, first_loss: firstLoss }) {
  const all = game.view.chosen.length + 1;
  const winnable = lastWin === null ? 0 : movesIn(lastWin) + 1;
  const lost = firstLoss === null ? 0 : all - movesIn(firstLoss);
  const parts = Object.entries({ winnable, unsure: all - winnable - lost, lost });
  const label = `Positions: ${parts.map(([kind, count]) => `${count} ${kind}`).join(", ")}`;
  const bars = parts.map(([kind, count]) => {
    const bar = html("i", { class: kind });
    bar.style.flexGrow = count;
    return bar;
  });
  return html("div", { class: "timeline", role: "img", "aria-label": label, title: label }, bars);
}

async function goBack(found) {
  await game.rewind(found.last_win);
  tell(
    moveWords(found.better_move, game.view.position),
    "This move keeps the win. Redo replays what you did.",
    offer({ "Watch it win": () => watchLine(found.line) }),
  );
  lightUp(found.better_move);
}

async function showSlip(found, proof) {
  const moves = game.record.line.slice(0, found.last_win);
  const { position } = await call("moves", { ...game.request(), moves });
  const number = movesIn(found.last_win) + 1;
  const [played, better] = [found.played, found.better_move].map((move) => moveWords(move, position));
  tell(
    found.exact ? `It slipped at move ${number}` : `Still winnable before move ${number}`,
    timeline(found),
    html("p", {}, `Played: ${played}.`, html("br"), `Winning: ${better}.`),
    offer({ "Go back there": () => inTurn(() => goBack(found)) }),
    html("p", { class: "aside" }, found.exact ? "" : `${proof} `, PEEKING),
  );
}

export async function review() {
  const found = await consult("review", { seconds: SECONDS }, "Reviewing…", PEEKING);
  if (!found) return;
  const seen = game.view;
  const proof =
    found.first_loss === null
      ? "No loss was proved."
      : `After move ${movesIn(found.first_loss)} it was lost for certain.`;
  if (found.won) tell("Nothing slipped", "The game was won.");
  else if (found.first_loss === 0) tell("It could never be won", "No way of playing this deal wins.");
  else if (found.last_win === null) {
    tell("No win was found", timeline(found), `The solver found none even from the start. ${proof}`);
  } else if (found.played === null) {
    const watch = offer({ "Watch it win": () => watchLine(found.line) });
    tell("Nothing has slipped", "With the stock in view, this game can still be won.", watch);
  } else inTurn(() => game.view === seen && showSlip(found, proof));
}
