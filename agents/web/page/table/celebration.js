// @ts-check
// A win's celebration: the cards leave their foundations, circle the table, and go back.

import { rankOf } from "../basics/words.js";
import * as game from "../game/game.js";
import { layout, stillness, table } from "./table.js";

const CIRCLING_MS = 3000;
const STAGGER_MS = 2200; // from the first card's start to the last one's
const CORNERS = 28; // of the polygon that stands for the circle

/** @type {Animation[]} */
let flights = [];

/** The keyframes of one lap, in which a card is tilted like a spoke. */
function lap() {
  const width = /** @type {{card?: number}} */ (layout).card ?? 0;
  const [middleX, middleY] = [table.clientWidth / 2, table.clientHeight / 2];
  return Array.from({ length: CORNERS + 1 }, (_, corner) => {
    const angle = (2 * Math.PI * corner) / CORNERS;
    const x = middleX + (middleX - 0.8 * width) * Math.sin(angle);
    const y = middleY - (middleY - 0.8 * width) * Math.cos(angle);
    const transform = `translate(${x}px, ${y}px) rotate(${angle}rad) translate(-50%, -50%)`;
    return { transform, offset: 0.1 + (0.8 * corner) / CORNERS };
  });
}

function celebrate() {
  const cards = [.../** @type {NodeListOf<HTMLElement>} */ (table.querySelectorAll(".card"))];
  cards.sort((a, b) => rankOf(b.dataset.card) - rankOf(a.dataset.card));
  // The last cards are still on their way home.
  const ends = cards.flatMap((card) => card.getAnimations()).map((each) => each.effect?.getComputedTiming());
  const landed = Math.max(0, ...ends.map((timing) => Number(timing?.endTime)));
  const corners = lap();
  flights = cards.map((card, at) => {
    const delay = landed + (STAGGER_MS * at) / cards.length;
    return card.animate(corners, { duration: CIRCLING_MS, delay, id: "celebration" });
  });
}

game.onChange((/** @type {{made?: string[]}} */ { made }) => {
  for (const flight of flights.splice(0)) flight.cancel();
  if (made && table.classList.contains("won") && game.record.started && !stillness.matches) celebrate();
});
