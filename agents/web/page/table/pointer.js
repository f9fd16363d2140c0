// Dragging and tapping, by mouse, finger or pen.

import { isSecondTap } from "../basics/taps.js";
import { inTurn } from "../basics/turns.js";
import * as game from "../game/game.js";
import { Load, cardAt } from "./carry.js";
import * as hand from "./hand.js";
import { elementsAt, isOnCard, spotAt, spotOf, table, topSpot } from "./table.js";

const DRAG_PIXELS = 7;

let press = null; // the pointer that is down on a card, with its `load` once it has moved
let dragged = false; // whether the click that follows is only the end of a drag

const travel = (event) => [event.clientX - press.x, event.clientY - press.y];

function abandon() {
  press?.load?.release();
  press = null;
}

function showWhereItCanGo() {
  const spot = spotOf(press.card);
  if (hand.canPickUp(spot)) hand.select(spot);
}

table.addEventListener("pointerdown", (event) => {
  if (!event.isPrimary || event.button) return;
  abandon();
  dragged = false;
  const card = cardAt(event);
  if (card && hand.canPickUp(spotOf(card))) {
    press = { card, id: event.pointerId, x: event.clientX, y: event.clientY };
  }
});

addEventListener("pointermove", (event) => {
  if (press?.id !== event.pointerId) return;
  if (!dragged) {
    if (Math.hypot(...travel(event)) < DRAG_PIXELS) return;
    dragged = true;
    press.load = new Load(press.card);
    showWhereItCanGo();
  }
  press.load.moveBy(...travel(event));
});

addEventListener("pointerup", (event) => {
  if (press?.id !== event.pointerId) return;
  const { card, load } = press;
  load?.moveBy(...travel(event));
  press = null;
  if (!load) return;
  const under = load.pilesUnder();
  // The card's place is read in turn, once the moves before this one have been answered.
  inTurn(() => card.isConnected && hand.dropOver(spotOf(card), under)).then(() => load.release());
});

// The browser would take a quick drag for a fling, and spend the next tap on stopping it.
table.addEventListener("touchmove", (event) => press && dragged && event.preventDefault(), {
  passive: false,
});

addEventListener("pointercancel", abandon);
addEventListener("keydown", (event) => event.key === "Escape" && abandon());

game.onChange(() => {
  if (!press?.card.isConnected) abandon();
  else if (press.load) showWhereItCanGo();
});

/** The card that a click is squarely on, if there is one. */
function aimOf(event) {
  const spot = spotAt(event);
  return spot && isOnCard(event, spot) ? elementsAt(spot)[0] : null;
}

table.addEventListener("click", (event) => {
  // Screen readers click a pile's button with no pointer.
  const named = event.detail === 0 && event.target.closest("[data-pile]")?.dataset.pile;
  if (dragged && !named) return;
  const tap = isSecondTap(event) ? hand.tapAgain : hand.tap;
  const seen = !named && aimOf(event);
  inTurn(() => {
    // On a slow connection another card may have come under the finger, and must not fly off.
    const aimed = Boolean(seen) && seen === aimOf(event);
    return game.view && tap(named ? topSpot(named) : spotAt(event), { aimed });
  });
});
