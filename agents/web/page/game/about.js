// What this server offers: its variants, its agents, its limits and its templates.

import { call } from "../basics/api.js";
import { Wording } from "../basics/wording.js";

export let about = null;

export async function loadAbout() {
  about = await call("about");
}

/** @param {import("../basics/wording.js").Fact[]} facts The API's. For a player, columns count from 1. */
export const inWords = (facts) => new Wording(about.templates, 1).sentences(facts);
