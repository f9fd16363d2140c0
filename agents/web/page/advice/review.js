// Where a game slipped: the solver's finding, and the drops in the chance of winning.

import { ApiError } from "../basics/api.js";
import { moveWords } from "../basics/words.js";
import { inWords } from "../game/about.js";
import * as game from "../game/game.js";
import { consult, meanwhile, tell } from "./panel.js";
import { dropsOf, isSlip } from "./drops.js";
import { guide, watchWin } from "./guide.js";
import { allowed, aside, fromHere, longer, offer, progress } from "./parts.js";
import { rememberLoss, rememberWin } from "./proofs.js";

const FIRST_SECONDS = 10;
const PEEKING = "The solver judges with the stock in view, so a slip may have been only bad luck.";

function proofWords({ first_loss: firstLoss }) {
  if (firstLoss === null) return "No loss was proved.";
  return `After move ${game.movesIn(firstLoss)} it was lost for certain.`;
}

/** The move that was played is called the slip only if the very next position is proved lost. */
async function slip(found, drop, ask, thinkLonger) {
  const number = game.movesIn(found.last_win) + 1;
  const goBack = fromHere(() => game.rewind(found.last_win).then(guide));
  const buttons = offer({ "Go back there": goBack, "Think longer": thinkLonger });
  if (!found.exact) {
    const doubt = `The solver could not tell which move from there on lost it. ${proofWords(found)}`;
    return [`Still winnable before move ${number}`, doubt, buttons];
  }
  const { position } = await ask("moves", { moves: game.record.line.slice(0, found.last_win) });
  const cards = (move) => `the ${moveWords(move, position)}`;
  const played = found.played === "d" ? "You drew a card." : `You moved ${cards(found.played)}.`;
  const better = found.better_move === "d" ? "Drawing" : `Moving ${cards(found.better_move)}`;
  const words = `${drop ? inWords(drop.facts.slice(0, 1)) : played} ${better} would have kept the win.`;
  return [`It slipped at move ${number}`, words, buttons];
}

/** What the solver found, as a heading and its parts. */
async function finding(found, chances, ask, thinkLonger) {
  if (found.won) return ["Nothing slipped", "The game was won."];
  if (found.first_loss !== null) rememberLoss(found.first_loss);
  if (found.first_loss === 0) return ["It could never be won", "No way of playing this deal wins."];
  if (found.last_win === null) {
    const words = `The solver found none even from the start. ${proofWords(found)}`;
    return ["No win was found", words, offer({ "Think longer": thinkLonger })];
  }
  await rememberWin(found.last_win, found.line, ask);
  if (found.played !== null) return slip(found, chances.drops.find((drop) => isSlip(drop, found)), ask, thinkLonger);
  const buttons = offer({ "Show a move": guide, "Watch it win": watchWin });
  return ["Nothing has slipped", "With the stock in view, this game can still be won.", buttons];
}

/** The graph comes first, as it needs no solver, and it stays if the solver is busy. */
export function review(seconds = allowed(FIRST_SECONDS)) {
  return consult("Reviewing…", async (ask) => {
    const chances = await ask("chances");
    meanwhile(progress(seconds), dropsOf(chances));
    try {
      const found = await ask("review", { seconds });
      const parts = await finding(found, chances, ask, !found.exact && longer(review, seconds));
      tell(...parts, dropsOf(chances, found), aside(PEEKING));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const retry = offer({ "Try again": () => review(seconds) });
      tell("No answer from the solver", error.message, retry, dropsOf(chances));
    }
  });
}
