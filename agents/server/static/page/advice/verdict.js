// "Can this still be won?", put to the solver.

import { consult, lightUp, offer, tell } from "./coach.js";
import * as game from "../game/game.js";
import { review } from "./review.js";
import { watchLine } from "./watch.js";
import { counted, moveWords } from "../basics/words.js";

const LONGER_SECONDS = 30; // the server cuts this to its own cap
const PEEKING = "The solver looks at the order of the stock, which you and the hints cannot.";

function showWin(moves) {
  const showFirst = () => {
    tell(moveWords(moves[0], game.view.position), "This move keeps the win.", PEEKING);
    lightUp(moves[0]);
  };
  tell(
    "Yes, it can be won",
    `The solver, which looks at the stock, wins in ${counted(moves.length, "move")}.`,
    offer({ "Show a move": showFirst, "Watch it win": () => watchLine(moves) }),
  );
}

export async function verdict(seconds) {
  const answer = await consult("solve", { seconds }, "Searching…", PEEKING);
  if (!answer) return;
  if (answer.verdict === "won") return answer.moves.length ? showWin(answer.moves) : tell("It is won");
  if (answer.verdict === "lost") {
    const why = "The solver, which looks at the stock, proved that every line fails.";
    return tell("No, it cannot be won", why, offer({ "Where did it slip?": review }));
  }
  tell(
    "Not known",
    "The solver, which looks at the stock, ran out of time with no answer.",
    offer({ "Search longer": !seconds && (() => verdict(LONGER_SECONDS)), Review: review }),
  );
}
