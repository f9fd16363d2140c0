// @ts-check
// Streaks of daily deals: days in a row whose deal the player won alone, on that day or later.

import { results } from "./results.js";

const DAY_MS = 24 * 60 * 60 * 1000;

/** @param {string} day As YYYY-MM-DD. */
const numberOf = (day) => Date.parse(day) / DAY_MS;

function daysWon() {
  const won = results().filter((each) => each.won && !each.helped && !each.eased);
  return new Set(won.flatMap(({ daily }) => (daily ? [numberOf(daily)] : [])));
}

/**
 * How many of `days` lie in a row, from `first` on in the direction of `step`.
 *
 * @param {Set<number>} days
 * @param {number} first
 * @param {1 | -1} step
 */
function inARow(days, first, step) {
  let count = 0;
  while (days.has(first + step * count)) count += 1;
  return count;
}

/**
 * The streak that is alive, and the longest. Today's deal breaks none until the day is over.
 *
 * @param {string} today
 */
export function dailyStreaks(today) {
  const [days, now] = [daysWon(), numberOf(today)];
  const current = inARow(days, days.has(now) ? now : now - 1, -1);
  const starts = [...days].filter((day) => !days.has(day - 1));
  return { current, best: Math.max(0, ...starts.map((day) => inARow(days, day, 1))) };
}

/**
 * The length of the streak that a won day is part of.
 *
 * @param {string} day
 */
export function streakAround(day) {
  const days = daysWon();
  return inARow(days, numberOf(day), -1) + inARow(days, numberOf(day) + 1, 1);
}
