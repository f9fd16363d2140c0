// @ts-check
// The API's facts in a player's terms: columns count from 1, and every card is named in full.

import { Wording } from "../basics/wording.js";
import { about } from "./about.js";

/** @typedef {import("../basics/wording.js").Fact} Fact */

const OWN = {
  over_capacity:
    "a run of {count} is too long: only {longest} can move at once with {spare:empty column/empty columns} to spare",
};

/** @param {Fact[]} facts */
export function inWords(facts) {
  const usual = Object.entries(/** @type {Record<string, string>} */ (/** @type {any} */ (about).templates));
  const templates = Object.fromEntries(usual.map(([code, text]) => [code, text.replaceAll(":name}", ":card}")]));
  return new Wording({ ...templates, ...OWN }, 1).sentences(facts);
}

/** @param {Fact} refusal The fact that a move is illegal. */
export const whyNot = (refusal) => `${inWords([refusal.why])}.`;
