// The log of finished and abandoned games, from which statistics and the calendar are computed.

import { load, save } from "../basics/storage.js";

const isResult = (result) =>
  typeof result.id === "string" &&
  typeof result.variant === "string" &&
  typeof result.won === "boolean" &&
  (result.seconds === null || Number.isFinite(result.seconds));

/** Read afresh each time, as another tab may have added to it. */
const readLog = () => load("results", (saved) => saved.games.every(isResult)) ?? { games: [] };

/** Oldest first. A result without `helped` is the player's own. */
export const results = () => readLog().games;

/** What has been counted for a game, even if the statistics have been cleared since. */
const resultOf = (id, { games, cleared }) => [...games, cleared].find((result) => result?.id === id);

/**
 * Log a game once. A loss can still become a win, by undoing, but help never mends a loss that was
 * the player's own.
 */
export function logResult({ id, variant, daily, helped, seconds }, won) {
  const log = readLog();
  const earlier = resultOf(id, log);
  if (earlier && (earlier.won || !won || Boolean(earlier.helped) !== helped)) return;
  const result = { id, variant, daily, won, helped, seconds: won && !helped ? seconds : null };
  save("results", { ...log, games: [...log.games.filter((each) => each !== earlier), result] });
}

/** Forget every result. That of the game on the table, `id`, is noted so that it cannot return. */
export function clearResults(id) {
  save("results", { games: [], cleared: resultOf(id, readLog()) });
}

export function summarise(games) {
  const total = { played: games.length, won: 0, streak: 0, bestStreak: 0, bestTime: null };
  for (const { won, seconds } of games) {
    total.won += won;
    total.streak = won ? total.streak + 1 : 0;
    total.bestStreak = Math.max(total.bestStreak, total.streak);
    if (seconds !== null) total.bestTime = Math.min(total.bestTime ?? Infinity, seconds);
  }
  return total;
}
