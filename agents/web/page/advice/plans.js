// @ts-check
// Plays a whole plan for the player, slowly enough to be followed.

import * as game from "../game/game.js";
import { stillness } from "../table/table.js";
import { fromHere } from "./parts.js";

const BETWEEN_MOVES_MS = 260;

/**
 * The action of a "Play it" button. Each chosen move can be undone by itself.
 *
 * @param {string[]} plan Moves from the position on the table, automatic ones included.
 * @returns {() => Promise<unknown>}
 */
export function playing(plan) {
  return fromHere(async () => {
    for (let done = 0; done < plan.length; ) {
      if (done && !stillness.matches) await new Promise((next) => setTimeout(next, BETWEEN_MOVES_MS));
      game.advise(plan[done]);
      const { made } = /** @type {{made?: string[]}} */ (await game.play(plan[done]));
      if (!made) return;
      done += made.length;
    }
  });
}
