// A deal and its rules as an address to share.

import { about } from "./about.js";
import * as game from "./game.js";

/** A link to the deal on the table, with every rule spelled out. */
export function shareLink() {
  const { variant, capacity, auto_home } = game.view.position;
  const query = new URLSearchParams({ deal: game.record.deal, variant, capacity, auto_home });
  if (game.record.winnable) query.set("winnable", "1");
  return `${location.origin}${location.pathname}?${query}`;
}

/**
 * The deal and the rules that the page's address names, or null. A capacity left out is the
 * variant's usual one; only auto-home, a convenience, is left to the player's settings.
 */
export function linkedDeal() {
  // In `?deal=#ms24`, as pasted from PySolFC, the browser takes the number for a fragment.
  const pasted = location.search.endsWith("deal=") ? location.hash : "";
  const query = new URLSearchParams(location.search + pasted);
  if (!query.has("deal")) return null;
  const { deal, variant, capacity, auto_home } = Object.fromEntries(query);
  return {
    deal,
    variant: variant || about.variants[0].name,
    capacity: capacity || null,
    ...(auto_home && { auto_home }),
    ...(query.has("winnable") && { winnable: "ungraded" }),
  };
}

/** Tidy the address once its deal has been seen to, so that a reload resumes the game. */
export const forgetLink = () => history.replaceState(null, "", location.pathname);
