// The server's position as piles to draw: "f0" to "f7", the columns "0" up, "s" and "w".

import { RANKS, SUITS, rankOf } from "../basics/words.js";

export const isFoundation = (pile) => pile[0] === "f";
export const isColumn = (pile) => /^\d/.test(pile);
export const foundationSuit = (pile) => SUITS[Number(pile[1]) >> 1];

/** A map from each pile to its cards, deepest first. The stock's are unknown, so it has none. */
export function pilesOf(position) {
  const piles = new Map();
  [...SUITS].forEach((suit, index) => {
    const tops = position.foundations.filter((card) => card[1] === suit).map(rankOf);
    for (const twin of [0, 1]) {
      const cards = [...RANKS.slice(0, tops[twin] ?? 0)].map((rank) => rank + suit);
      piles.set(`f${2 * index + twin}`, cards);
    }
  });
  position.columns.forEach((cards, column) => piles.set(String(column), cards));
  return piles.set("s", []).set("w", position.waste);
}

/** The foundation that shows `card` once the server has sent it home. */
export function foundationFor(card, piles) {
  const first = 2 * SUITS.indexOf(card[1]);
  return piles.get(`f${first}`).length === rankOf(card) - 1 ? `f${first}` : `f${first + 1}`;
}
