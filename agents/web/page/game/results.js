// The log of finished and abandoned games, from which statistics and the calendar are computed.

import { load, save, takeBack } from "../basics/storage.js";
import { about } from "./about.js";
import { isDay } from "./daily.js";

/**
 * @typedef {object} Result
 * @property {string} id The game's.
 * @property {string | null} deal Null if the result was stored without it.
 * @property {string} variant
 * @property {string | null} daily
 * @property {boolean} eased Whether any run could move, in a variant that does not allow that.
 * @property {boolean} [winnable] Whether the deal was picked because it can be won.
 * @property {boolean} helped
 * @property {boolean} won
 * @property {number | null} seconds The time of a win without help.
 */

const isResult = (result) =>
  typeof result.id === "string" &&
  typeof result.variant === "string" &&
  [result.won, result.helped, result.eased].every((flag) => typeof flag === "boolean") &&
  (result.daily === null || isDay(result.daily)) &&
  (result.seconds === null || Number.isFinite(result.seconds));

const isLog = (saved) => saved.games.every(isResult);

/** Format 1 named no deal and no rules, and at first no help. A daily deal is its date's digits. */
function fromFormat1({ games, cleared }) {
  const upgraded = (result) => {
    const deal = result.daily?.replaceAll("-", "") ?? null;
    return { daily: null, helped: false, ...result, deal, eased: false };
  };
  return { games: games.map(upgraded), cleared: cleared && upgraded(cleared) };
}

const UPGRADES = [fromFormat1];
const saveLog = (log) => save("results", log, UPGRADES);

/** Read afresh each time, as another tab may have added to it. */
function readLog() {
  const rescued = takeBack("results", isLog, UPGRADES);
  const log = load("results", isLog, UPGRADES) ?? { games: [] };
  if (!rescued) return log;
  const since = log.games.filter(({ id }) => !resultOf(id, rescued));
  const merged = { ...rescued, games: [...rescued.games, ...since] };
  saveLog(merged);
  return merged;
}

/** @returns {Result[]} Oldest first. */
export const results = () => readLog().games;

/** What has been counted for a game, even if the statistics have been cleared since. */
const resultOf = (id, { games, cleared }) => [...games, cleared].find((result) => result?.id === id);

/** Whether any run may move, in a variant that does not usually allow that. */
export function isEased({ variant, capacity }) {
  const usual = about.variants.find(({ name }) => name === variant)?.capacity;
  return capacity === "free" && usual !== "free" && !variant.includes("capacity=free");
}

/** The results that are counted together with one of this variant, eased or not, and picked or not. */
export const gamesLike = ({ variant, eased, winnable = false }) =>
  results().filter((result) => result.variant === variant && result.eased === eased && !result.winnable === !winnable);

/** Whether another game has won this deal. A deal that was won before its day is new on that day. */
export function wonBefore(record) {
  const isThisDeal = ({ deal, daily }) => deal === record.deal && daily === record.daily;
  const games = results().filter(({ variant, eased }) => variant === record.variant && eased === isEased(record));
  return games.some((result) => result.won && result.id !== record.id && isThisDeal(result));
}

/**
 * The result that a game adds by ending now, or null. A game counts once, and a deal no more once
 * it is won. A loss can still become a win, by undoing, but not by help or by an easier rule.
 */
export function resultFor(record, won) {
  const { id, deal, variant, daily, helped, seconds } = record;
  const [earlier, eased] = [resultOf(id, readLog()), isEased(record)];
  const mends = won && !earlier?.won && earlier?.helped === helped && earlier.eased === eased;
  if (!record.started || (earlier && !mends) || wonBefore(record)) return null;
  const picked = record.winnable && { winnable: true };
  return { id, deal, variant, daily, eased, helped, won, seconds: won && !helped ? seconds : null, ...picked };
}

/** A result of format 1 learns its deal and its rule, if its game is still on the table. */
function completeResult(record) {
  const log = readLog();
  const result = log.games.find(({ id, deal }) => id === record.id && deal === null);
  if (!result) return;
  Object.assign(result, { deal: record.deal, eased: isEased(record) });
  saveLog(log);
}

export function logResult(record, won) {
  completeResult(record);
  const [result, log] = [resultFor(record, won), readLog()];
  if (result) saveLog({ ...log, games: [...log.games.filter(({ id }) => id !== result.id), result] });
}

/** Forget every result. That of the game on the table, `id`, is noted so that it cannot return. */
export function clearResults(id) {
  saveLog({ games: [], cleared: resultOf(id, readLog()) });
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
