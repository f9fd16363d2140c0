// @ts-check
// The label of a deal that can be won, which stays only while the hints win from the position on
// the table, and the way back once they do not.

import { ApiError, call, nullIfRefused } from "./basics/api.js";
import { byId } from "./basics/dom.js";
import { inTurn } from "./basics/turns.js";
import { dealAsking, dealWinnable } from "./dialogs/deals.js";
import * as game from "./game/game.js";

/** @typedef {{wins: boolean, grade?: string | null}} Graded */

const QUIET_MS = 250; // a check plays a whole game, so moves in quick succession share one

/** @type {Map<string, Graded>} The answers about this game, by request. */
const known = new Map();
let timer = 0;

/**
 * Whether the hints win this game, with `changes` to its request. They do not if it is impossible.
 *
 * @param {object} changes
 * @returns {Promise<Graded>}
 */
async function graded(changes = {}) {
  const request = { ...game.request(), ...changes };
  const key = JSON.stringify(request);
  const answer = known.get(key) ?? (await call("grade", request).catch(nullIfRefused)) ?? { wins: false };
  known.set(key, answer);
  return answer;
}

/** Undo to the latest position from which the hints win. */
async function goBack() {
  const { line } = game.record;
  for (const length of [line.length, .../** @type {any} */ (game.view).chosen.toReversed()]) {
    if ((await graded({ moves: line.slice(0, length) })).wins) return game.rewind(length);
  }
}

/** If the moves so far do not stand under the first rules, the deal must be started again. */
async function restoreRules() {
  const [{ deal, variant }, rules] = [game.record, game.pickedRules()];
  if (await game.changeRules(rules)) await goBack();
  else dealAsking({ deal, variant, ...rules }); // which takes a later turn, and so is not awaited
}

/** @returns {Promise<{label?: string, ended?: [why: string, button: string, action: () => unknown]}>} */
async function standing() {
  const rules = game.pickedRules();
  const hasOtherRules = rules.capacity !== game.record.capacity || rules.auto_home !== game.record.auto_home;
  const [now, opening] = await Promise.all([graded(), graded({ ...rules, moves: [] })]);
  if (now.wins) return { label: opening.wins && opening.grade ? `Winnable, ${opening.grade}` : "Winnable" };
  if (!opening.wins) return { ended: ["The hints do not win this deal.", "Deal another", () => void dealWinnable()] };
  if (hasOtherRules) return { ended: ["Under your new rules the hints no longer win.", "Change back", restoreRules] };
  return { ended: ["The hints no longer win from here.", "Go back", goBack] };
}

/** @param {Awaited<ReturnType<typeof standing>>} shown */
function show({ label = "", ended }) {
  byId("grade").textContent = label;
  byId("promise").hidden = !ended;
  if (!ended) return;
  [byId("promise-text").textContent, byId("promise-action").textContent] = ended;
  byId("promise-action").onclick = () => inTurn(ended[2]);
}

async function check() {
  const seen = game.view;
  try {
    const found = await standing();
    if (game.view === seen) show(found);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (game.view === seen) show({}); // with no answer, nothing is promised
  }
}

game.onChange((/** @type {{dealing?: boolean, made?: string[]}} */ { dealing, made }) => {
  clearTimeout(timer);
  if (dealing) {
    known.clear();
    show({});
  }
  if (game.record.winnable) timer = setTimeout(check, made ? QUIET_MS : 0);
});
