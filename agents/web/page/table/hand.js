// Turns what the player does with cards into moves, by looking in the server's list of legal ones.

import * as game from "../game/game.js";
import { settings } from "../game/settings.js";
import { announce, notify } from "../basics/notices.js";
import { foundationFor, isColumn, isFoundation } from "./piles.js";
import { mark, piles, topSpot } from "./table.js";
import { cardWords, moveName, parseMove, rankOf } from "../basics/words.js";
import { inWords } from "../game/about.js";

/** The spot that has been picked up, or null. */
export let selected = null;

let lastTap = null; // what a tap needs to know of the tap before it

const countAt = (spot) => piles.get(spot.pile).length - spot.index;
const cardAt = (spot) => piles.get(spot.pile)[spot.index];
const moveTo = (spot, pile) => moveName(spot.pile, isFoundation(pile) ? "f" : pile, countAt(spot));

export const canPickUp = (spot) => spot.index >= 0 && (isColumn(spot.pile) || spot.pile === "w");
const accepts = (spot, pile) => game.view.legal_moves.includes(moveTo(spot, pile));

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
  const { refusal } = await game.play(move);
  if (refusal) notify(inWords([refusal]));
  return !refusal;
}

export const draw = () => attempt("d");

function decline(why) {
  select(null);
  notify(why);
  return false;
}

/** Move a spot's cards onto a pile, or say why not. */
function drop(spot, pile) {
  if (isFoundation(pile) && countAt(spot) > 1) {
    return decline("Cards go to the foundations one at a time.");
  }
  select(null);
  return attempt(moveTo(spot, pile));
}

/** End a drag of the card at `spot` over some piles, which come most covered first. */
export function dropOver(spot, under) {
  // A finger that slips during a tap leaves the card selected, as the tap would have.
  if (!under.length || under[0] === spot.pile) return;
  // The answer to an earlier move can overtake a drag.
  const card = cardWords(cardAt(spot));
  if (isFoundation(spot.pile)) return decline(`The ${card} has already gone home.`);
  if (spot.pile === "w" && countAt(spot) > 1) return decline(`A draw has covered the ${card}.`);
  // A card that touches a pile where it is welcome goes there.
  const pile = under.find((each) => accepts(spot, each)) ?? under[0];
  return isColumn(pile) || isFoundation(pile) ? drop(spot, pile) : select(null);
}

/** Where a spot's cards can go, but for the move of a whole column into an empty one. */
function sensiblePlaces(spot) {
  const wholeColumn = isColumn(spot.pile) && spot.index === 0;
  return destinations(spot).filter((pile) => !wholeColumn || isFoundation(pile) || piles.get(pile).length);
}

/** Home if possible; else onto a card, burying the highest cards; else into an empty column. */
function bestPlace(spot) {
  const merit = (pile) => {
    if (isFoundation(pile)) return Infinity;
    return piles.get(pile).length ? Math.min(...piles.get(pile).map(rankOf)) : 0;
  };
  return sensiblePlaces(spot).sort((a, b) => merit(b) - merit(a))[0];
}

/** Why the cards of a spot have no sensible place. The server judges those that lie under others. */
async function whyItStays(spot) {
  const card = `The ${cardWords(cardAt(spot))}`;
  if (destinations(spot).length) return `${card} could only move to another empty column, which gains nothing.`;
  if (countAt(spot) === 1) return `${card} has nowhere to go.`;
  const others = [...piles.keys()].filter((pile) => isColumn(pile) && pile !== spot.pile);
  const moves = others.sort((a, b) => piles.get(b).length - piles.get(a).length).map((pile) => moveTo(spot, pile));
  const unlimited = await game.suppose({ capacity: "free" });
  const tooLong = moves.find((move) => unlimited.legal_moves.includes(move));
  const { refusal } = await game.suppose({ move: tooLong ?? moves[0] });
  if (tooLong) return inWords([refusal]);
  return refusal.why.code === "not_a_run" ? `${card} is covered. ${inWords([refusal])}` : `${card} has nowhere to go.`;
}

async function send(spot) {
  const best = bestPlace(spot);
  return best ? drop(spot, best) : decline(await whyItStays(spot));
}

/** Onto a card only one length of run can fit, so a tap anywhere in the column is enough. */
function fitted(spot, pile) {
  if (accepts(spot, pile) || !piles.get(pile).length) return spot;
  const fit = game.view.legal_moves
    .map(parseMove)
    .find(({ source, target }) => source === spot.pile && target === pile);
  return fit ? { pile: spot.pile, index: piles.get(spot.pile).length - fit.count } : spot;
}

const isSelected = (spot) => selected?.pile === spot.pile && selected.index === spot.index;
const isCard = (spot) => canPickUp(spot) && !spot.bare && Boolean(cardAt(spot));

/** Draw, pick a card up, or put the selected one down. Resolves to whether a card was moved. */
async function activate(spot) {
  if (!spot || isSelected(spot)) return select(null);
  if (spot.pile === "s") return draw();
  if (selected && selected.pile !== spot.pile && spot.pile !== "w") {
    if (await drop(fitted(selected, spot.pile), spot.pile)) return true;
  } else if (isFoundation(spot.pile) && spot.index >= 0) {
    notify("A card on a foundation stays there.");
  }
  return select(isCard(spot) ? spot : null);
}

/** Enter on a spot. A second one sends the card to its best place. */
export const enter = (spot) => (isSelected(spot) ? send(spot) : activate(spot));

/** The one place that a tap can mean its card to go, or null if the player has a choice. */
function onlyPlace(spot) {
  const putsDown = selected && selected.pile !== spot.pile && spot.pile !== "w";
  if (!settings().one_tap || putsDown || isSelected(spot) || !isCard(spot)) return null;
  const places = sensiblePlaces(spot);
  return places.length === 1 ? places[0] : null;
}

/** Whether a tap is on the card that the last one moved: the player was going to tap its place. */
function confirms(spot) {
  const sent = lastTap?.view === game.view && lastTap.sent;
  if (!sent || !spot || selected) return false;
  if (isFoundation(sent.pile)) return isFoundation(spot.pile);
  return spot.pile === sent.pile && spot.index >= Math.min(sent.index, topSpot(sent.pile).index);
}

/** A tap on a spot, or on the bare table if that is null. `aimed`: the player saw its card there. */
export async function tap(spot, { aimed }) {
  const isNeedless = confirms(spot);
  lastTap = null;
  if (isNeedless) return;
  const place = aimed && onlyPlace(spot);
  const sent = place && { pile: place, index: piles.get(place).length };
  const sendable = spot && isCard(spot) && bestPlace(spot);
  const moved = await (place ? drop(spot, place) : activate(spot));
  lastTap = spot && { spot, sendable, moved, sent, view: game.view };
}

/** The second half of a double-tap sends the card that the first was on, whatever was selected. */
export async function tapAgain(again, how) {
  if (!again || again.pile === "s") return tap(again, how);
  if (lastTap?.view !== game.view || lastTap.spot.pile !== again.pile) return enter(again);
  if (lastTap.sent) return void (lastTap = null);
  const { spot, sendable, moved } = lastTap;
  if (moved ? !sendable : !isCard(spot)) return;
  // The first tap was taken for the place of the selected card.
  if (moved) await game.undo();
  return send(spot);
}

game.onChange(() => select(null));
