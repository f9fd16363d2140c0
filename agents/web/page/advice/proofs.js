// What the solver has shown about this game, kept for as long as it holds.
//
// Two searches from neighbouring positions may find lines that undo each other, so a player who is
// on a winning line must be given the rest of that line, and never a new one.

import * as game from "../game/game.js";

let win = null; // {of, from, line, chosen}: a whole line that wins, the solver's from move `from` on
let loss = null; // {of, line}: a line after which the game is lost

const thisGame = () => [game.record.id, game.record.capacity, game.record.auto_home].join();
const startsWith = (line, start) => start.every((move, at) => line[at] === move);

/**
 * `moves` win from the position after the first `length` moves of the game's line. The server is
 * asked, by `ask`, which of them are automatic, as the page does not count those.
 */
export async function rememberWin(length, moves, ask) {
  const [of, line] = [thisGame(), [...game.record.line.slice(0, length), ...moves]];
  const { chosen } = await ask("moves", { moves: line });
  win = { of, from: length, line, chosen };
}

/** The game is lost after the first `length` moves of its line. */
export function rememberLoss(length) {
  if (!provedLost(length)) loss = { of: thisGame(), line: game.record.line.slice(0, length) };
}

/** What is left of the winning line, or null if the game is not on it. */
export function winningMoves() {
  const { line } = game.record;
  const onLine = win?.of === thisGame() && line.length >= win.from && startsWith(win.line, line);
  return onLine ? win.line.slice(line.length) : null;
}

/** How long the game's line was when it left the winning line, or null if it has not. */
export function leftLineAt() {
  const at = win?.of === thisGame() ? game.record.line.findIndex((move, index) => move !== win.line[index]) : -1;
  return at >= 0 && at >= win.from ? at : null;
}

/** How many moves the player must still choose, on the winning line. */
export const movesToWin = () => win.chosen.filter((at) => at >= game.record.line.length).length;

/** Whether the game is known to be lost after the first `length` moves of its line, or all of them. */
export const provedLost = (length) =>
  loss?.of === thisGame() && startsWith(game.record.line.slice(0, length), loss.line);
