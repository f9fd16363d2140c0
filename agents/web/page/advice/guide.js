// Shows the solver's winning line move by move, and the way back to it once the player has left it.

import { counted, moveWords } from "../basics/words.js";
import * as game from "../game/game.js";
import { dismiss, lightUp, tell } from "./panel.js";
import { aside, fromHere, offer } from "./parts.js";
import { leftLineAt, movesToWin, winningMoves } from "./proofs.js";
import { moving, watchLine } from "./watch.js";

let guiding = false;

function hide() {
  guiding = false;
  dismiss();
}

/** Have the line played out. The player who takes over is guided along the rest. */
export function watchWin() {
  guiding = true;
  watchLine();
}

function showWayBack(length) {
  const back = offer({ "Undo to return to it": fromHere(() => game.rewind(length)), Hide: hide });
  tell("You have left the solver's line", "The game may still be won another way, or it may not.", back);
}

/** Show the next move of the known winning line, or that the game has just left it. */
export function guide() {
  const [moves, left] = [winningMoves(), leftLineAt()];
  guiding = Boolean(moves?.length) || left !== null;
  if (left !== null && left === game.view.chosen.at(-1)) showWayBack(left);
  if (!moves?.length) return;
  tell(
    moveWords(moves[0], game.view.position),
    "This move keeps the win.",
    offer({
      "Play it": fromHere(() => game.play(moves[0])),
      "Watch it win": watchWin,
      Hide: hide,
    }),
    aside(`The solver's line, made knowing the stock, has ${counted(movesToWin(), "move")} left.`),
  );
  lightUp(moves[0]);
}

game.onChange(() => guiding && !moving && guide());
