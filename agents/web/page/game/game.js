// The game in progress. The server knows the rules; this knows the history, and saves it.
// Whatever changes the game is called through `inTurn`. It changes nothing if the server fails, or
// if another tab has changed the saved game first.

import { call, nullIfRefused } from "../basics/api.js";
import { notify } from "../basics/notices.js";
import { keyOf, onChangeElsewhere, setAside } from "../basics/storage.js";
import { inTurn } from "../basics/turns.js";
import { dayOf } from "./daily.js";
import { logResult, results, wonBefore } from "./results.js";
import { dropDaily, isBehind, keepDaily, keptDailies, saveGame, savedGame, takeUp } from "./saving.js";

const OVERTAKEN = "The game had changed in another tab, so that was not done. Here it is as it stands.";

/** @type {import("./saving.js").GameRecord} What is saved. */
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

/** The rules under which this deal was picked as one that can be won. */
export const pickedRules = () => record.picked_under ?? { capacity: record.capacity, auto_home: record.auto_home };

/** Whether there are moves, made or undone, that a new deal would drop. */
export const hasHistory = () => view.chosen.length > 0 || record.undone.length > 0;

/** How many moves were chosen in the first `length` of the line, which has automatic ones too. */
export const movesIn = (length) => view.chosen.filter((start) => start < length).length;

/** Note that `move` was shown as advice. Making it, by any means, makes this a game with help. */
export const advise = (move) => advised.add(move);

export function seconds() {
  return record.seconds + (runningSince === null ? 0 : (performance.now() - runningSince) / 1000);
}

function putClockOn(time) {
  record.seconds += Math.max(time - seconds(), 0);
}

// The saved time is that of the last move. So windows that show one game tell each other theirs.
const clocks = new BroadcastChannel(keyOf("clock"));
const shareTime = (isReply = false) => clocks.postMessage({ id: record.id, time: seconds(), isReply });

clocks.addEventListener("message", ({ data: { id, time, isReply } }) => {
  if (id !== record?.id) return;
  if (!isReply) shareTime(true);
  putClockOn(time);
});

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
  if (view.status !== "playing") logResult(record, view.status === "won");
  if (!change.elsewhere) saveGame(record);
  for (const listener of listeners) listener(change);
}

/** The position that this game is about to change to. A tab that is behind catches up instead. */
async function ask(changes, signal) {
  const answer = await call("moves", { ...request(), ...changes }, signal);
  if (!isBehind()) return answer;
  inTurn(() => catchUp().then(() => notify(OVERTAKEN)));
  throw new DOMException(OVERTAKEN, "AbortError");
}

/** What the server says of this game with `changes` to its request. The game stays as it is. */
export const suppose = (changes) => call("moves", { ...request(), ...changes });

/** The opening of a deal, which is not yet dealt. `rules` are as for `start`. */
export const lookUp = (rules) => call("moves", requestFor({ ...rules, line: [] }));

/** The position of a stored game, or null if it is damaged. An unreachable server is no sign of that. */
export const replay = (saved) => call("moves", requestFor(saved)).catch(nullIfRefused);

/** Whether this game is an unfinished daily deal, to be kept while `opening` is played. */
export function willBeKept(opening) {
  if (!record?.daily || record.won || view.status !== "playing" || !hasHistory()) return false;
  return opening.deal !== view.deal || opening.position.variant !== view.position.variant;
}

/** Keep this game or count it as lost, as `opening` takes its place. Says so if it is kept. */
function leaveFor(opening) {
  setClock();
  if (willBeKept(opening)) {
    keepDaily(record);
    return "Your unfinished daily deal is kept under Daily.";
  }
  if (!record.won) logResult(record, false);
  return null;
}

/** The keys that mark a deal as picked because it can be won. It stays so however it is dealt again. */
function asPicked({ deal, variant }, winnable) {
  const isPicked = (other) => other?.winnable && other.deal === deal && other.variant === variant;
  if (!winnable && isPicked(record)) return { winnable: record.winnable, picked_under: pickedRules() };
  return (winnable || results().some(isPicked)) && { winnable: winnable || "ungraded" };
}

/**
 * Deal, or take up the game that was kept if it is that day's deal. Resolves to false, with nothing
 * changed, if another tab has changed the game.
 *
 * `rules` has `deal`, `variant`, `auto_home` and `capacity`, which is null for the usual one. A
 * deal that was picked because it can be won also has `winnable`, its grade or "ungraded".
 */
export async function start(rules) {
  const opening = await lookUp(rules);
  const { variant, capacity, auto_home } = opening.position;
  const named = { deal: String(opening.deal), variant, capacity: rules.capacity && capacity, auto_home };
  const daily = await dayOf(named);
  const kept = keptDailies().find((each) => each.daily === daily);
  const asLeft = kept && (await replay(kept));
  if (isBehind()) return false;
  const remarks = record ? [leaveFor(opening)] : [];
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  const unplayed = { line: [], undone: [], seconds: 0, started: false, helped: false, won: false };
  record = asLeft ? kept : { id, ...named, daily, ...unplayed, ...asPicked(named, rules.winnable) };
  runningSince = null;
  if (kept) remarks.push(asLeft ? "This one is as you left it." : "Your game of this deal could not be read.");
  if (wonBefore(record)) remarks.push("You have won this deal before, so it does not count again.");
  if (remarks.length) notify(remarks.filter(Boolean).join(" "));
  commit(asLeft || opening, { dealing: true });
  if (kept) dropDaily(daily, { damaged: !asLeft });
  return true;
}

/** Take up the saved game, if there is a sound one and this tab does not already show it. */
export async function catchUp() {
  const saved = savedGame();
  if (!saved) return;
  if (!isBehind()) return putClockOn(saved.seconds);
  const answer = await replay(saved);
  if (!answer) return setAside("game");
  const change = { dealing: saved.id !== record?.id, elsewhere: true };
  takeUp(saved);
  if (!change.dealing) saved.seconds = Math.max(saved.seconds, seconds());
  [record, runningSince] = [saved, null];
  commit(answer, change);
  shareTime();
}

function advance(answer, byAgent) {
  const change = { made: answer.line.slice(record.line.length), before: view.position };
  record.undone = [];
  record.started ||= !byAgent;
  record.helped ||= byAgent || advised.has(change.made[0]);
  commit(answer, change);
  return change;
}

/** Try a move. Returns `{refusal}`, the fact that it is illegal, or `{made}`, it and the automatic moves after. */
export async function play(move, { byAgent = false, signal } = {}) {
  const answer = await ask({ move }, signal);
  return answer.refusal ? { refusal: answer.refusal } : advance(answer, byAgent);
}

/** Play out a certain win. */
export async function finish() {
  if (!view.finish) return;
  const answer = await ask({ moves: [...record.line, ...view.finish] });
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
  const answer = await ask({ moves: record.line.slice(0, end) });
  record.undone = undone;
  commit(answer);
}

export const undo = () => rewind(record.line.length - 1);
export const restart = () => rewind(0);

export async function redo() {
  if (!record.undone.length) return;
  const answer = await ask({ moves: [...record.line, ...record.undone.at(-1)] });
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
  const replayed = await replay({ ...record, ...rules, line });
  return String(replayed?.line) === String(line) && String(replayed?.chosen) === String(chosen);
}

/** Change this game's `capacity` or `auto_home`, unless that would alter its history. Says which. */
export async function changeRules(rules) {
  if (hasHistory() && !(await historyStandsUnder(rules))) return false;
  const answer = await ask({ ...rules, moves: hasHistory() ? record.line : [] });
  Object.assign(record, record.winnable && { picked_under: pickedRules() }, rules);
  commit(answer);
  return true;
}

function bankTime() {
  if (!record) return;
  const wasRunning = runningSince !== null;
  setClock();
  if (wasRunning && !isBehind()) saveGame(record);
}

const followOtherTabs = () => inTurn(() => record && catchUp());

document.addEventListener("visibilitychange", bankTime);
addEventListener("pagehide", bankTime);
onChangeElsewhere("game", followOtherTabs);
// A tab that was frozen or offline may have missed that event, or failed to follow it.
document.addEventListener("visibilitychange", () => document.hidden || followOtherTabs());
addEventListener("online", followOtherTabs);
