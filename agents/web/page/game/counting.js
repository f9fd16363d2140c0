// @ts-check
// What a game has done or will do to the statistics, in words. They are read from the log itself.

import { gamesLike, resultFor, results, summarise, wonBefore } from "./results.js";
import { streakAround } from "./streaks.js";

/** @typedef {import("./saving.js").GameRecord} GameRecord */
/** @typedef {import("./results.js").Result} Result */

/**
 * @param {GameRecord} record
 * @returns {Result | undefined}
 */
const logged = (record) => results().find(({ id }) => id === record.id);

/** @param {Result} result */
function where({ helped, eased, winnable }) {
  if (winnable) return " among your winnable deals";
  if (eased) return " among your games under “Any run”";
  return helped ? " among your games with help" : "";
}

/** @param {GameRecord} record */
export function costOfLeaving(record) {
  const result = logged(record);
  if (result?.won) return `Your win has been counted${where(result)}, but the moves will be gone.`;
  if (result) return `It has been counted as a loss${where(result)}, and its moves will be gone.`;
  const loss = record.won ? null : resultFor(record, false);
  if (loss) return `A game that you leave unfinished counts as a loss${where(loss)}.`;
  return "It will not count against you, but its moves will be gone.";
}

/** @param {Result} win One of the player's own. */
function feats(win) {
  const own = gamesLike(win).filter(({ helped }) => !helped);
  const { won, streak, bestTime } = summarise(own);
  const days = win.daily && !win.eased ? streakAround(win.daily) : 0;
  return [
    won === 1 && "Your first win!",
    won > 1 && win.seconds !== null && win.seconds === bestTime && "Your best time!",
    streak > 1 && `${streak} wins in a row.`,
    days > 1 && `A streak of ${days} daily deals.`,
  ];
}

/** @param {GameRecord} record A game that is won. */
export function meaningOfWin(record) {
  const result = logged(record);
  if (!result) return wonBefore(record) ? "You had won this deal before, so it does not count again." : "";
  if (!result.won) return `It was counted as a loss${where(result)} before, and stays one.`;
  const apart = where(result) && `It counts${where(result)}.`;
  return [...(result.helped ? [] : feats(result)), apart].filter(Boolean).join("\n");
}
