// The keyboard's place on the table. It is the focused pile, and a depth within a column.

import * as game from "../game/game.js";
import * as hand from "./hand.js";
import { announce } from "../basics/notices.js";
import { isColumn, isFoundation } from "./piles.js";
import { mark, piles, slotOf, table, topSpot } from "./table.js";
import { cardWords, parseMove } from "../basics/words.js";

let pile = "s";
let depth = 0; // how many cards lie on the one at the cursor
let visible = false;

function spot() {
  const top = topSpot(pile);
  return { pile, index: top.index - Math.min(depth, Math.max(top.index, 0)) };
}

function draw() {
  if (!piles.has(pile)) pile = "s";
  for (const each of piles.keys()) slotOf(each).tabIndex = each === pile ? 0 : -1;
  mark("cursor", visible ? [spot()] : []);
}

function rows() {
  const all = [...piles.keys()];
  return [all.filter(isFoundation), all.filter(isColumn), ["s", "w"]];
}

/** Whether a longer run than the one at the cursor has somewhere to go. */
function canGoDeeper() {
  const longer = ({ source, count }) => source === pile && count > depth + 1;
  return !hand.selected && game.view.legal_moves.map(parseMove).some(longer);
}

/** Move by one pile to the side, or up or down: through a column's run, then to the next row. */
export function step(right, down) {
  const grid = rows();
  const row = grid.findIndex((each) => each.includes(pile));
  const at = grid[row].indexOf(pile);
  if ((down < 0 && canGoDeeper()) || (down > 0 && depth > 0)) {
    depth -= down;
    announce(`${cardWords(piles.get(pile)[spot().index])}, run of ${depth + 1}.`);
  } else if (visible) {
    const next = grid.at((row + down) % grid.length);
    pile = right ? next.at((at + right) % next.length) : next[Math.min(at, next.length - 1)];
    depth = 0;
  }
  visible = true;
  slotOf(pile).focus();
  draw();
}

/** Pick up or put down at the cursor. A second Enter on a card sends it to its best place. */
export const enter = () => visible && hand.enter(spot());

table.addEventListener("focusin", (event) => {
  if (!event.target.matches(".slot:focus-visible")) return;
  pile = event.target.dataset.pile;
  visible = true;
  draw();
});

for (const leaving of ["pointerdown", "focusout"]) {
  table.addEventListener(leaving, (event) => {
    if (table.contains(event.relatedTarget) || !piles.size) return;
    visible = false;
    depth = 0;
    draw();
  });
}

game.onChange(() => {
  depth = 0;
  draw();
});
