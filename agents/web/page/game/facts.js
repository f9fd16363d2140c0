// @ts-check
// The API's facts in a player's terms, in which columns count from 1.

import { Wording } from "../basics/wording.js";
import { about } from "./about.js";

/** @typedef {import("../basics/wording.js").Fact} Fact */

/** @param {Fact[]} facts */
export const inWords = (facts) => new Wording(/** @type {any} */ (about).templates, 1).sentences(facts);

/** @param {Fact} refusal The fact that a move is illegal. */
export const whyNot = (refusal) => inWords([refusal]);
