// "Can this still be won?", put to the solver.

import { counted } from "../basics/words.js";
import * as game from "../game/game.js";
import { consult, dismiss, meanwhile, tell } from "./panel.js";
import { guide, watchWin } from "./guide.js";
import { allowed, aside, longer, offer, progress } from "./parts.js";
import { movesToWin, provedLost, rememberLoss, rememberWin, winningMoves } from "./proofs.js";
import { review } from "./review.js";

const FIRST_SECONDS = 3;
const PEEKING = "The solver looks at the order of the stock, which you and the hints cannot.";

function showWin() {
  if (!movesToWin()) return tell("It is won");
  tell(
    "Yes, it can be won",
    `The solver, which looks at the stock, wins in ${counted(movesToWin(), "move")}.`,
    offer({ "Show a move": guide, "Watch it win": watchWin }),
  );
}

function showLoss() {
  const why = "The solver, which looks at the stock, proved that every line fails.";
  tell("No, it cannot be won", why, offer({ "Where did it slip?": review }));
}

function showUnknown(seconds) {
  const thinkLonger = longer(verdict, seconds);
  tell(
    "Not known",
    `The solver, which looks at the stock, found no answer in ${counted(seconds, "second")}.`,
    offer({ "Think longer": thinkLonger, Review: review }),
    aside(!thinkLonger && "That is as long as it may think here."),
  );
}

export function verdict(seconds = allowed(FIRST_SECONDS)) {
  return consult("Searching…", async (ask) => {
    if (!winningMoves() && !provedLost()) {
      meanwhile(progress(seconds), offer({ Stop: dismiss }), aside(PEEKING));
      const answer = await ask("solve", { seconds });
      if (answer.verdict === "won") await rememberWin(game.record.line.length, answer.moves, ask);
      if (answer.verdict === "lost") rememberLoss(game.record.line.length);
    }
    if (winningMoves()) showWin();
    else if (provedLost()) showLoss();
    else showUnknown(seconds);
  });
}
