// The log of finished and abandoned games, from which statistics and the calendar are computed.

import { load, save } from "../basics/storage.js";

const isResult = (result) =>
  typeof result.id === "string" &&
  typeof result.variant === "string" &&
  typeof result.won === "boolean" &&
  (result.seconds === null || Number.isFinite(result.seconds));

/** Oldest first. Read afresh each time, as another tab may have added to it. */
export const results = () => load("results", (saved) => saved.games.every(isResult))?.games ?? [];

/** Log a game once. A loss can still become a win, by undoing; a win stays. */
export function logResult(record, won) {
  const games = results();
  const at = games.findIndex((result) => result.id === record.id);
  if (at >= 0 && (games[at].won || !won)) return;
  const { id, variant, daily } = record;
  const seconds = won && !record.helped ? record.seconds : null;
  games[at < 0 ? games.length : at] = { id, variant, daily, won, seconds };
  save("results", { games });
}

export function clearResults() {
  save("results", { games: [] });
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
