// Cards in the player's hand. They are known by their elements, not by their places, and stay where
// they were dropped until the server has answered, so a drag can begin before the last has ended.

import { contains, overlap } from "./layout.js";
import { ALOFT, elementsAt, layout, placeCards, pointOf, put, spotAt, spotOf } from "./table.js";

const held = new Map(); // element -> {box, load}: where it is drawn, and the load that it is in

function restingBox(card) {
  const { pile, index } = spotOf(card);
  return layout.places.get(pile).cards[index];
}

/** The card that is seen under a pointer event, if there is one. */
export function cardAt(event) {
  const point = pointOf(event);
  const dropped = [...held.keys()].findLast((card) => contains(held.get(card).box, point));
  const spot = spotAt(event);
  if (dropped || !spot || spot.bare || spot.index < 0) return dropped;
  const reached = elementsAt({ pile: spot.pile, index: 0 }).slice(0, spot.index + 1);
  return reached.findLast((card) => !held.has(card));
}

/** A card, with those that are seen lying on it, lifted off the table. */
export class Load {
  #starts; // element -> where it was when lifted
  #box;

  constructor(card) {
    const together = (other) => held.get(other)?.load === held.get(card)?.load;
    const spot = spotOf(card);
    const cards = spot.pile === "w" ? [card] : elementsAt(spot).filter(together);
    this.#starts = new Map(cards.map((each) => [each, held.get(each)?.box ?? restingBox(each)]));
    this.moveBy(0, 0);
  }

  /** Carry the cards to `dx` and `dy` from where they were lifted. */
  moveBy(dx, dy) {
    [...this.#starts].forEach(([card, start], above) => {
      const box = { ...start, x: start.x + dx, y: start.y + dy };
      if (above === 0) this.#box = box;
      held.set(card, { box, load: this });
      for (const animation of card.getAnimations()) animation.cancel();
      card.classList.add("held");
      put(card, box, 2 * ALOFT + held.size + above);
    });
  }

  /** The piles that the lowest card overlaps, most covered first. */
  pilesUnder() {
    return [...layout.places]
      .map(([pile, { zone }]) => ({ pile, area: overlap(this.#box, zone) }))
      .filter(({ area }) => area > 0)
      .sort((a, b) => b.area - a.area)
      .map(({ pile }) => pile);
  }

  /** Let the cards fall into whichever pile they now belong to, unless they were lifted again. */
  release() {
    for (const card of this.#starts.keys()) {
      if (held.get(card)?.load !== this) continue;
      held.delete(card);
      card.classList.remove("held");
    }
    placeCards({ animate: true });
  }
}
