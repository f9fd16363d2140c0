// The game in progress. The server knows the rules; this knows the history, and saves it.
// Whatever changes the game is called through `inTurn`, and changes nothing if the server fails.

import { call } from "../basics/api.js";
import { load, onChangeElsewhere, save, setAside } from "../basics/storage.js";
import { inTurn } from "../basics/turns.js";
import { dayOf } from "./daily.js";
import { logResult } from "./results.js";

/**
 * What is saved. `line` has every move, automatic ones too, and `undone` the pieces of line that
 * redo restores, the next one last. `started` says that the player has moved, `helped` that an
 * agent has or that advice was followed, and `won` that the game was ever won.
 */
export let record = null;

/** The server's answer about the current position. */
export let view = null;

const listeners = [];
const advised = new Set(); // the moves that the player has been shown in this position
let runningSince = null;

/** `listener` gets `{dealing}` for a new game, or `{made, before}` for a move, or neither. */
export const onChange = (listener) => listeners.push(listener);

const requestFor = ({ deal, variant, capacity, auto_home, line }) => ({
  deal,
  variant,
  capacity,
  auto_home,
  moves: line,
});

/** This game, as the API takes it. */
export const request = () => requestFor(record);

/** Whether there are moves, made or undone, that a new deal would drop. */
export const hasHistory = () => view.chosen.length > 0 || record.undone.length > 0;

/** How many moves were chosen in the first `length` of the line, which has automatic ones too. */
export const movesIn = (length) => view.chosen.filter((start) => start < length).length;

/** Note that `move` was shown as advice. Making it, by any means, makes this a game with help. */
export const advise = (move) => advised.add(move);

export function seconds() {
  return record.seconds + (runningSince === null ? 0 : (performance.now() - runningSince) / 1000);
}

/** Bank the time so far. The clock runs from the first move, while the page can be seen. */
function setClock() {
  record.seconds = seconds();
  const live = (record.started || record.helped) && view.status === "playing";
  runningSince = live && !document.hidden ? performance.now() : null;
}

function commit(answer, change = {}) {
  view = answer;
  advised.clear();
  record.line = view.line;
  record.won ||= view.status === "won";
  setClock();
  if (record.started && view.status !== "playing") logResult(record, view.status === "won");
  if (!change.elsewhere) save("game", record);
  for (const listener of listeners) listener(change);
}

const ask = (moves, move) => call("moves", { ...request(), moves, move });

/** The opening of a deal, which is not yet dealt. `rules` are as for `start`. */
export const lookUp = (rules) => call("moves", requestFor({ ...rules, line: [] }));

/** Deal. `rules` has `deal`, `variant`, `auto_home` and `capacity`, which is null for the usual. */
export async function start(rules) {
  const answer = await lookUp(rules);
  const { variant, capacity, auto_home } = answer.position;
  const named = { deal: String(answer.deal), variant, capacity: rules.capacity && capacity, auto_home };
  const daily = await dayOf(named);
  if (record?.started && !record.won) logResult(record, false);
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  const unplayed = { line: [], undone: [], seconds: 0, started: false, helped: false, won: false };
  record = { id, ...named, daily, ...unplayed };
  runningSince = null;
  commit(answer, { dealing: true });
}

function isRecord(saved) {
  const isLine = (line) => line.every((move) => typeof move === "string");
  return (
    [saved.id, saved.deal, saved.variant, saved.auto_home].every((text) => typeof text === "string") &&
    [saved.started, saved.helped, saved.won].every((flag) => typeof flag === "boolean") &&
    (saved.daily === null || !Number.isNaN(Date.parse(saved.daily))) &&
    Number.isFinite(saved.seconds) &&
    saved.seconds >= 0 &&
    isLine(saved.line) &&
    saved.undone.every(isLine)
  );
}

/** Take up the saved game, if there is a sound one. An unreachable server is no sign of damage. */
export async function resume() {
  const saved = load("game", isRecord);
  if (!saved) return;
  try {
    const answer = await call("moves", requestFor(saved));
    const change = { dealing: saved.id !== record?.id, elsewhere: true };
    [record, runningSince] = [saved, null];
    commit(answer, change);
  } catch (error) {
    if (!error.refused) throw error;
    setAside("game");
  }
}

function advance(answer, byAgent) {
  const change = { made: answer.line.slice(record.line.length), before: view.position };
  record.undone = [];
  record.started ||= !byAgent;
  record.helped ||= byAgent || advised.has(change.made[0]);
  commit(answer, change);
  return change;
}

/** Try a move. Returns `{refused}`, the reason, or `{made}`, it and the automatic moves after. */
export async function play(move, { byAgent = false } = {}) {
  const answer = await ask(record.line, move);
  return answer.refused ? { refused: answer.refused } : advance(answer, byAgent);
}

/** Play out a certain win. */
export async function finish() {
  if (!view.finish) return;
  const answer = await ask([...record.line, ...view.finish]);
  advised.clear(); // the ending is no one's choice, even if a hint named its first move
  advance(answer, !record.started);
}

/** Undo moves until the line is no longer than `length`. They can be redone. */
export async function rewind(length) {
  const undone = [...record.undone];
  let end = record.line.length;
  for (const start of view.chosen.toReversed()) {
    if (end <= length) break;
    undone.push(record.line.slice(start, end));
    end = start;
  }
  if (end === record.line.length) return;
  const answer = await ask(record.line.slice(0, end));
  record.undone = undone;
  commit(answer);
}

export const undo = () => rewind(record.line.length - 1);
export const restart = () => rewind(0);

export async function redo() {
  if (!record.undone.length) return;
  const answer = await ask([...record.line, ...record.undone.at(-1)]);
  record.undone.pop();
  commit(answer);
}

/** Whether every move, made or undone, is legal under `rules` and has the same automatic ones. */
async function historyStandsUnder(rules) {
  const [line, chosen] = [[...record.line], [...view.chosen]];
  for (const piece of record.undone.toReversed()) {
    chosen.push(line.length);
    line.push(...piece);
  }
  try {
    const replayed = await call("moves", requestFor({ ...record, ...rules, line }));
    return String(replayed.line) === String(line) && String(replayed.chosen) === String(chosen);
  } catch (error) {
    if (error.refused) return false;
    throw error;
  }
}

/** Change this game's `capacity` or `auto_home`, unless that would alter its history. Says which. */
export async function changeRules(rules) {
  if (hasHistory() && !(await historyStandsUnder(rules))) return false;
  const line = hasHistory() ? record.line : [];
  const answer = await call("moves", requestFor({ ...record, ...rules, line }));
  Object.assign(record, rules);
  commit(answer);
  return true;
}

function bankTime() {
  if (!record) return;
  const wasRunning = runningSince !== null;
  setClock();
  if (wasRunning) save("game", record);
}

document.addEventListener("visibilitychange", bankTime);
addEventListener("pagehide", bankTime);
// Tabs share one game, so an old tab never overwrites a newer game when it closes.
onChangeElsewhere("game", () => inTurn(resume));
