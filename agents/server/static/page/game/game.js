// The game in progress. The server knows the rules; this knows the history, and saves it.
// Whatever changes the game is called through `inTurn`, and changes nothing if the server fails.

import { call } from "../basics/api.js";
import { logResult } from "./results.js";
import { load, onChangeElsewhere, save, setAside } from "../basics/storage.js";
import { inTurn } from "../basics/turns.js";

/**
 * What is saved. `line` has every move, automatic ones too, and `undone` the pieces of line that
 * redo restores, the next one last. `started` says that the player has moved, `helped` that an
 * agent has, and `won` that the game was ever won.
 */
export let record = null;

/** The server's answer about the current position. */
export let view = null;

const listeners = [];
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

/** Whether leaving now would give up a game that counts. */
export const inProgress = () => Boolean(record?.started && !record.won && view.status === "playing");

export function seconds() {
  return record.seconds + (runningSince === null ? 0 : (performance.now() - runningSince) / 1000);
}

/** Bank the time so far. The clock runs from the first move, while the page can be seen. */
function setClock() {
  record.seconds = seconds();
  const live = (record.started || record.helped) && !record.won && view.status === "playing";
  runningSince = live && !document.hidden ? performance.now() : null;
}

function commit(answer, change = {}) {
  view = answer;
  record.line = view.line;
  record.won ||= view.status === "won";
  setClock();
  if (record.started && view.status !== "playing") logResult(record, view.status === "won");
  if (!change.elsewhere) save("game", record);
  for (const listener of listeners) listener(change);
}

const ask = (moves, move) => call("moves", { ...request(), moves, move });

/** Deal. `rules` has `deal`, `variant`, `capacity` and `auto_home`, and `daily` if it is one. */
export async function start(rules) {
  const fresh = { daily: null, ...rules, line: [], undone: [], seconds: 0 };
  const answer = await call("moves", requestFor(fresh));
  if (record?.started && !record.won) logResult(record, false);
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  const names = { deal: String(answer.deal), variant: answer.position.variant };
  record = { ...fresh, ...names, id, started: false, helped: false, won: false };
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
    if (error.status !== 422 && error.status !== 413) throw error;
    setAside("game");
  }
}

function advance(answer, helper) {
  const change = { made: answer.line.slice(record.line.length), before: view.position };
  record.undone = [];
  record[helper ? "helped" : "started"] = true;
  commit(answer, change);
  return change;
}

/** Try a move. Returns `{refused}`, the reason, or `{made}`, it and the automatic moves after. */
export async function play(move, { helper = false } = {}) {
  const answer = await ask(record.line, move);
  return answer.refused ? { refused: answer.refused } : advance(answer, helper);
}

/** Play out a certain win. */
export async function finish() {
  if (view.finish) advance(await ask([...record.line, ...view.finish]), !record.started);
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

/** Change this game's `capacity` or `auto_home`, if its moves stand under them. Says if it did. */
export async function changeRules(rules) {
  const line = view.chosen.length ? record.line : [];
  try {
    const answer = await call("moves", requestFor({ ...record, ...rules, line }));
    if (line.some((move, at) => answer.line[at] !== move)) return false;
    Object.assign(record, rules, { undone: [] });
    commit(answer);
    return true;
  } catch (error) {
    if (error.status === 422) return false;
    throw error;
  }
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
