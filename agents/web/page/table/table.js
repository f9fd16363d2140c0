// Shows a position, moves the cards between positions, and says what lies under a point.
// A spot is `{pile, index}`: a card with those on top of it, or an empty pile if index is -1.

import { byId, html } from "../basics/dom.js";
import { onChange, view } from "../game/game.js";
import { face, suitIcon } from "./faces.js";
import { contains, layOut } from "./layout.js";
import { foundationSuit, isColumn, isFoundation, pilesOf } from "./piles.js";
import { capitalised, cardWords, counted, rankOf, suitWord } from "../basics/words.js";

const FLIGHT_MS = 190;
export const ALOFT = 200; // added to the z-index of a card that is off the table

export const table = byId("table");
export let piles = new Map();
export let layout = { places: new Map() };

export const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const upright = matchMedia("(orientation: portrait)"); // as in the style sheets
const slots = new Map(); // pile -> its button
let shown = new Map(); // pile -> the elements of its cards

const transformOf = (box) => `translate(${box.x}px, ${box.y}px) scale(${box.scale})`;

export function pileWords(pile) {
  if (isColumn(pile)) return `column ${Number(pile) + 1}`;
  if (isFoundation(pile)) return `foundation of ${suitWord(foundationSuit(pile))}`;
  return pile === "s" ? "stock" : "waste";
}

function pileLabel(pile, cards) {
  const name = capitalised(pileWords(pile));
  if (pile === "s") return `${name}: ${counted(view.stock_size, "card")}`;
  if (!cards.length) return `${name}: empty`;
  if (isColumn(pile)) return `${name}: ${cards.map(cardWords).join(", ")} on top`;
  return `${name}: ${counted(cards.length, "card")}, ${cardWords(cards.at(-1))} on top`;
}

function makeSlot(pile) {
  const kind = isColumn(pile) ? "column" : pileWords(pile).split(" ")[0];
  const attributes = { class: `slot ${kind}`, "data-pile": pile, tabindex: pile === "s" ? 0 : -1 };
  return html(
    "button",
    attributes,
    isFoundation(pile) && suitIcon(foundationSuit(pile)),
    isColumn(pile) && html("span", { class: "number" }, Number(pile) + 1),
    pile === "s" && html("span", { class: "count" }),
  );
}

function showSlots() {
  if (slots.size !== piles.size) {
    slots.clear();
    for (const pile of piles.keys()) slots.set(pile, makeSlot(pile));
    byId("slots").replaceChildren(...slots.values());
  }
  for (const [pile, slot] of slots) {
    slot.style.transform = transformOf(layout.places.get(pile).slot);
    slot.setAttribute("aria-label", pileLabel(pile, piles.get(pile)));
  }
  slots.get("s").classList.toggle("spent", view.stock_size === 0);
  slots.get("s").firstChild.textContent = view.stock_size;
}

function makeCard(card) {
  const element = html("div", { class: "card", role: "img", "data-card": card }, face(card));
  element.style.transform = transformOf(layout.places.get("s").slot);
  return byId("cards").appendChild(element);
}

/** Give each card an element, reusing them so that a card that moved is seen to travel. */
function assignElements() {
  const stays = (element, pile, index) => piles.get(pile)?.[index] === element?.dataset.card;
  const loose = [...shown].flatMap(([pile, elements]) =>
    elements.filter((element, index) => !stays(element, pile, index)),
  );
  const take = (card) => {
    const at = loose.findIndex((element) => element.dataset.card === card);
    return at < 0 ? makeCard(card) : loose.splice(at, 1)[0];
  };
  const before = shown;
  shown = new Map();
  for (const [pile, cards] of piles) {
    const elements = cards.map((card, index) => {
      const old = before.get(pile)?.[index];
      return stays(old, pile, index) ? old : take(card);
    });
    shown.set(pile, elements);
  }
  for (const element of loose) element.remove();
}

export function put(element, box, zIndex) {
  Object.assign(element.style, { transform: transformOf(box), zIndex });
}

function fly(element, box, zIndex, { delay, arriving }) {
  const from = { transform: element.style.transform, zIndex: element.style.zIndex || 0 };
  put(element, box, zIndex);
  const { transform } = element.style;
  if (stillness.matches || from.transform === transform) return;
  const during = zIndex + (arriving || from.zIndex > ALOFT ? ALOFT : 0);
  for (const animation of element.getAnimations()) animation.cancel();
  element.animate(
    [from, { ...from, zIndex: during, offset: 0.01 }, { transform, zIndex: during }],
    { duration: FLIGHT_MS, delay, easing: "ease-out", fill: "backwards" },
  );
}

/** Put each card in its place, except those that the player holds. */
export function placeCards({ animate, dealing }) {
  const arrives = (element, pile) => element.dataset.pile !== pile;
  const homeward = [...shown]
    .flatMap(([pile, elements]) => elements.filter((e) => isFoundation(pile) && arrives(e, pile)))
    .sort((a, b) => rankOf(a.dataset.card) - rankOf(b.dataset.card));
  for (const [pile, elements] of shown) {
    const { cards: boxes, indexScale = 1 } = layout.places.get(pile);
    elements.forEach((element, index) => {
      const covered = index < elements.length - 1;
      const dealt = dealing && isColumn(pile) ? 12 * (10 * index + Number(pile)) : 0;
      const delay = dealt + 55 * Math.max(homeward.indexOf(element), 0);
      if (!element.classList.contains("held")) {
        const flight = { delay, arriving: arrives(element, pile) };
        (animate ? fly : put)(element, boxes[index], index + 1, flight);
      }
      Object.assign(element.dataset, { pile, index });
      element.style.setProperty("--index", covered ? indexScale : 1);
      element.classList.toggle("covered", covered && !isFoundation(pile));
      element.classList.toggle("flat", isFoundation(pile) && index > 0);
      element.ariaHidden = isFoundation(pile) && covered;
      element.ariaLabel = `${cardWords(element.dataset.card)}, ${pileWords(pile)}`;
    });
  }
}

function fit() {
  const isUpright = upright.matches;
  layout = layOut({ width: table.clientWidth, height: table.clientHeight, isUpright }, piles);
  byId("counsel").style.setProperty("--free", `${Math.floor(layout.free)}px`);
  table.style.setProperty("--card", `${layout.card}px`);
  table.classList.toggle("small-cards", layout.bold);
  showSlots();
}

// Whatever reads the piles imports this module, so its own listener comes after this one.
onChange(({ dealing }) => {
  piles = pilesOf(view.position);
  if (dealing) {
    byId("cards").replaceChildren();
    shown.clear();
  }
  fit();
  assignElements();
  placeCards({ animate: !dealing || !view.chosen.length, dealing }); // a game that is taken up is not dealt again
  table.classList.toggle("won", view.status === "won");
});

export const topSpot = (pile) => ({ pile, index: piles.get(pile).length - 1 });
export const slotOf = (pile) => slots.get(pile);
export const spotOf = ({ dataset }) => ({ pile: dataset.pile, index: Number(dataset.index) });

export function elementsAt({ pile, index }) {
  return index < 0 ? [slots.get(pile)] : (shown.get(pile)?.slice(index) ?? []);
}

/** Give the CSS class `name` to these spots, and take it from all others. */
export function mark(name, spots) {
  for (const element of table.querySelectorAll(`.${name}`)) element.classList.remove(name);
  for (const element of spots.flatMap(elementsAt)) element.classList.add(name);
}

/** Where on the table a pointer event is. */
export function pointOf({ clientX, clientY }) {
  const frame = table.getBoundingClientRect();
  return { x: clientX - frame.left, y: clientY - frame.top };
}

/** Whether a pointer event is on the very card of `spot`, and not merely near its pile. */
export const isOnCard = (event, { pile, index }) =>
  index >= 0 && contains(layout.places.get(pile).cards[index], pointOf(event));

/** The spot under a pointer event, or null. Cards in flight count as having landed. */
export function spotAt(event) {
  const point = pointOf(event);
  const inside = (box) => contains(box, point);
  for (const [pile, { zone, cards }] of layout.places) {
    if (!inside(zone)) continue;
    const index = isColumn(pile) ? cards.findLastIndex(inside) : cards.length - 1;
    return { ...(index < 0 ? topSpot(pile) : { pile, index }), bare: index < 0 };
  }
  return null;
}

new ResizeObserver(() => {
  if (!piles.size) return;
  fit();
  placeCards({ animate: false });
}).observe(table);
