// Shows the solver's winning line move by move, for as long as the player follows it.

import { counted, moveWords } from "../basics/words.js";
import * as game from "../game/game.js";
import { dismiss, lightUp, tell } from "./coach.js";
import { aside, fromHere, offer } from "./parts.js";
import { movesToWin, winningMoves } from "./proofs.js";
import { watchLine } from "./watch.js";

let guiding = false;

const stopping = (action) => () => {
  guiding = false;
  action();
};

/** Show the next move of the known winning line, if the game is on it. */
export function guide() {
  const moves = winningMoves();
  guiding = Boolean(moves?.length);
  if (!guiding) return;
  tell(
    moveWords(moves[0], game.view.position),
    "This move keeps the win.",
    offer({
      "Play it": fromHere(() => game.play(moves[0])),
      "Watch it win": stopping(watchLine),
      Hide: stopping(dismiss),
    }),
    aside(`The solver's line, made knowing the stock, has ${counted(movesToWin(), "move")} left.`),
  );
  lightUp(moves[0]);
}

game.onChange(() => guiding && guide());
