// @ts-check
// The saved game, which all tabs share, and the daily deals that were left unfinished.
//
// A tab can miss another's moves: it may have been frozen, or its request to catch up may have
// failed. So it remembers what it last read or wrote, and must not save over anything else.

import { load, save, setAside } from "../basics/storage.js";
import { isDay } from "./daily.js";

/**
 * @typedef {object} GameRecord
 * @property {string} id
 * @property {string} deal
 * @property {string} variant
 * @property {string | null} capacity Null for the variant's usual one.
 * @property {string} auto_home
 * @property {string | null} daily The day whose deal this is, as YYYY-MM-DD.
 * @property {string[]} line Every move, automatic ones too.
 * @property {string[][]} undone The pieces of line that redo restores, the next one last.
 * @property {number} seconds
 * @property {boolean} started Whether the player has moved.
 * @property {boolean} helped Whether an agent has moved, or advice was followed.
 * @property {boolean} won Whether the game was ever won.
 * @property {string} [winnable] The grade of a deal that was picked because the hints win it.
 * @property {{capacity: string | null, auto_home: string}} [picked_under] Its rules then, if they may have changed.
 */

/** @type {string | null} The `fingerprint` of the saved game, as this tab last knew it. */
let known = null;

/** @param {GameRecord} saved */
function isRecord(saved) {
  /** @param {string[]} texts */
  const areTexts = (texts) => texts.every((text) => typeof text === "string");
  return (
    areTexts([saved.id, saved.deal, saved.variant, saved.auto_home]) &&
    [saved.started, saved.helped, saved.won].every((flag) => typeof flag === "boolean") &&
    (saved.daily === null || isDay(saved.daily)) &&
    Number.isFinite(saved.seconds) &&
    saved.seconds >= 0 &&
    areTexts(saved.line) &&
    saved.undone.every(areTexts)
  );
}

/**
 * All of a game but its clock, which any tab that shows the game moves on.
 *
 * @param {GameRecord} record
 */
const fingerprint = (record) => JSON.stringify({ ...record, seconds: null, format: null });

/** @returns {GameRecord | null} */
export const savedGame = () => load("game", isRecord);

/** Whether the saved game has changed since this tab last took it up or saved it. */
export function isBehind() {
  const saved = savedGame();
  return saved !== null && fingerprint(saved) !== known;
}

/** @param {GameRecord} saved The saved game, which this tab is about to show. */
export function takeUp(saved) {
  known = fingerprint(saved);
}

/** @param {GameRecord} record Call this only if the tab is not behind. */
export function saveGame(record) {
  save("game", record);
  takeUp(record);
}

/** @returns {GameRecord[]} At most one game for each day. */
export function keptDailies() {
  /** @param {{games: GameRecord[]}} saved */
  const isSound = (saved) => saved.games.every(isRecord);
  return load("dailies", isSound)?.games ?? [];
}

/** @param {string | null} day */
const keptBut = (day) => keptDailies().filter(({ daily }) => daily !== day);

/** @param {GameRecord} record */
export const keepDaily = (record) => save("dailies", { games: [...keptBut(record.daily), record] });

/**
 * Keep a day's game no longer.
 *
 * @param {string | null} day
 * @param {{damaged?: boolean}} options A `damaged` game can still be rescued from storage.
 */
export function dropDaily(day, { damaged = false } = {}) {
  const games = keptBut(day);
  if (damaged) setAside("dailies");
  save("dailies", { games });
}
