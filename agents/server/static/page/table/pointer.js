// Dragging and tapping, by mouse, finger or pen.

import * as game from "../game/game.js";
import * as hand from "./hand.js";
import { isColumn, isFoundation } from "./piles.js";
import { hold, pilesUnder, release, spotAt, table, topSpot } from "./table.js";
import { inTurn } from "../basics/turns.js";

const DRAG_PIXELS = 7;
const DOUBLE_TAP_MS = 400;

let press = null; // the pointer that is down on a card
let dragged = false; // whether the click that follows is only the end of a drag
let lastTap = -Infinity;

const travel = (event) => [event.clientX - press.x, event.clientY - press.y];

function abandon() {
  if (press && dragged) release();
  press = null;
}

table.addEventListener("pointerdown", (event) => {
  if (!event.isPrimary || event.button) return;
  const spot = spotAt(event);
  dragged = false;
  press = null;
  if (spot && !spot.bare && hand.canPickUp(spot)) {
    press = { spot, id: event.pointerId, x: event.clientX, y: event.clientY };
  }
});

addEventListener("pointermove", (event) => {
  if (press?.id !== event.pointerId) return;
  if (!dragged && Math.hypot(...travel(event)) < DRAG_PIXELS) return;
  if (!dragged) hand.select(press.spot);
  dragged = true;
  hold(press.spot, ...travel(event));
});

addEventListener("pointerup", (event) => {
  if (press?.id !== event.pointerId) return;
  const { spot } = press;
  const under = pilesUnder(spot, ...travel(event));
  const seen = game.view;
  press = null;
  if (!dragged) return;
  // A card that touches a pile where it is welcome goes there, unless it has hardly left its own.
  const welcoming = under[0] === spot.pile ? null : under.find((pile) => hand.accepts(spot, pile));
  const pile = welcoming ?? under[0] ?? spot.pile;
  inTurn(async () => {
    if (game.view !== seen) return;
    // A finger that slips during a tap leaves the card selected, as the tap would have.
    if (pile === spot.pile) return;
    if (isColumn(pile) || isFoundation(pile)) await hand.drop(spot, pile);
    else hand.select(null);
  }).then(() => press || release());
});

// The browser would take a quick drag for a fling, and spend the next tap on stopping it.
table.addEventListener("touchmove", (event) => press && dragged && event.preventDefault(), {
  passive: false,
});

addEventListener("pointercancel", abandon);
addEventListener("keydown", (event) => event.key === "Escape" && abandon());
game.onChange(() => (press = null));

table.addEventListener("click", (event) => {
  // Screen readers click a pile's button with no pointer.
  const named = event.detail === 0 && event.target.closest("[data-pile]")?.dataset.pile;
  if (dragged && !named) return;
  const twice = event.detail > 1 || event.timeStamp - lastTap < DOUBLE_TAP_MS;
  lastTap = event.timeStamp;
  inTurn(() => game.view && hand.activate(named ? topSpot(named) : spotAt(event), { twice }));
});
