// Turns what the player does with cards into moves, by looking in the server's list of legal ones.

import * as game from "../game/game.js";
import { announce, notify } from "../basics/notices.js";
import { foundationFor, isColumn, isFoundation } from "./piles.js";
import { mark, piles, topSpot } from "./table.js";
import { cardWords, forPlayers, moveName, parseMove, rankOf } from "../basics/words.js";

/** The spot that has been picked up, or null. */
export let selected = null;

const countAt = (spot) => piles.get(spot.pile).length - spot.index;
const cardAt = (spot) => piles.get(spot.pile)[spot.index];
const moveTo = (spot, pile) => moveName(spot.pile, isFoundation(pile) ? "f" : pile, countAt(spot));

export const canPickUp = (spot) => spot.index >= 0 && (isColumn(spot.pile) || spot.pile === "w");
export const accepts = (spot, pile) => game.view.legal_moves.includes(moveTo(spot, pile));

function destinations(spot) {
  const home = foundationFor(cardAt(spot), piles);
  return [home, ...[...piles.keys()].filter(isColumn)].filter((pile) => accepts(spot, pile));
}

export function select(spot) {
  selected = spot;
  mark("selected", spot ? [spot] : []);
  mark("welcoming", spot ? destinations(spot).map(topSpot) : []);
  if (spot) announce(`${cardWords(cardAt(spot))} picked up.`);
}

async function attempt(move) {
  const { refused } = await game.play(move);
  if (refused) notify(forPlayers(refused));
  return !refused;
}

export const draw = () => attempt("d");

/** Move a spot's cards onto a pile, or say why not. */
export async function drop(spot, pile) {
  select(null);
  if (!isFoundation(pile) || countAt(spot) === 1) return attempt(moveTo(spot, pile));
  notify("Cards go to the foundations one at a time.");
  return false;
}

/** Home if possible; else onto a card, burying the highest cards; else into an empty column. */
export async function send(spot) {
  const merit = (pile) => {
    if (isFoundation(pile)) return Infinity;
    return piles.get(pile).length ? Math.min(...piles.get(pile).map(rankOf)) : 0;
  };
  const wholeColumn = isColumn(spot.pile) && spot.index === 0;
  const [best] = destinations(spot)
    .filter((pile) => merit(pile) || !wholeColumn)
    .sort((a, b) => merit(b) - merit(a));
  if (best) return drop(spot, best);
  select(null);
  notify(`The ${cardWords(cardAt(spot))} has nowhere to go.`);
  return false;
}

/** Onto a card only one length of run can fit, so a tap anywhere in the column is enough. */
function fitted(spot, pile) {
  if (accepts(spot, pile) || !piles.get(pile).length) return spot;
  const fit = game.view.legal_moves
    .map(parseMove)
    .find(({ source, target }) => source === spot.pile && target === pile);
  return fit ? { pile: spot.pile, index: piles.get(spot.pile).length - fit.count } : spot;
}

/** A tap or Enter on a spot. Doing it `twice` sends the card to its best place. */
export async function activate(spot, { twice = false } = {}) {
  if (!spot) return select(null);
  if (spot.pile === "s") return draw();
  const same = selected?.pile === spot.pile && selected.index === spot.index;
  if (same) return twice ? send(spot) : select(null);
  if (selected && selected.pile !== spot.pile && spot.pile !== "w") {
    if (await drop(fitted(selected, spot.pile), spot.pile)) return;
  } else if (isFoundation(spot.pile) && spot.index >= 0) {
    notify("A card on a foundation stays there.");
  }
  select(canPickUp(spot) && !spot.bare && cardAt(spot) ? spot : null);
}

game.onChange(() => select(null));
