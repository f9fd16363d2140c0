// Where every pile and card goes on a table of a given size, in pixels.

import { isColumn, isFoundation } from "./piles.js";

const TALL = 1.4; // a card's height over its width
const WIDEST = 132;
const BOLD_BELOW = 58; // narrower cards show their bold face
const LABEL = 18; // room for the numbers over the columns
const FOUNDATIONS = 8;

function measure(width, height, columns) {
  // On a phone held sideways, the stock and the waste share the foundations' row.
  const oneRow = height < 440 && width > height;
  const margin = Math.min(16, width * (width < 600 ? 0.008 : 0.014), height * 0.02);
  const slots = Math.max(columns, oneRow ? 13 : FOUNDATIONS);
  const share = (width - 2 * margin) / slots;
  const rows = oneRow ? 3.9 : 4.8;
  const card = Math.max(12, Math.min(share * 0.92, (height - 50) / rows / TALL, WIDEST));
  const pitch = Math.min(share, card * 1.25);
  return { oneRow, margin, slots, card, pitch, bold: card < BOLD_BELOW };
}

/** Offsets for a fan of `count` cards in `room`: the newest stay readable, the oldest close up. */
function fan(count, step, room) {
  const gaps = Math.max(count - 1, 0);
  const tight = Math.min(step, (room * 0.3) / Math.max(gaps, 1));
  const open = gaps * step <= room ? gaps : Math.floor((room - gaps * tight) / (step - tight));
  const closed = gaps - open;
  return Array.from({ length: count }, (_, index) =>
    index <= closed ? index * tight : closed * tight + (index - closed) * step,
  );
}

/**
 * For each pile its `slot`, a box for each of its `cards`, and the `zone` that takes taps and drops.
 */
export function layOut(width, height, piles) {
  const columns = [...piles.keys()].filter(isColumn).length;
  const { oneRow, margin, slots, card, pitch, bold } = measure(width, height, columns);
  const box = (x, y, scale = 1) => ({ x, y, scale, w: card * scale, h: card * TALL * scale });
  const rowStart = (count, scale = 1) => (width - (pitch * (count - 1) + card) * scale) / 2;
  const left = rowStart(slots);

  // An upright phone has height to spare, which goes to the piles outside the columns.
  const spare = bold && !oneRow && height > card * 11;
  const homeScale = spare ? Math.min(slots / FOUNDATIONS, 1.25) : 1;
  const talonScale = spare ? Math.min(1.55, 60 / card) : 1;
  const top = bold ? 6 : 14;
  const homeLeft = oneRow ? left + pitch * (slots - FOUNDATIONS) : rowStart(FOUNDATIONS, homeScale);
  const talonTop = oneRow ? top : height - top - card * TALL * talonScale;
  const columnsTop = top + card * TALL * homeScale + LABEL + (bold ? 0 : 8);
  const columnsHeight = (oneRow ? height : talonTop) - top - columnsTop;

  function foundation(pile, cards) {
    const slot = box(homeLeft + Number(pile[1]) * pitch * homeScale, top, homeScale);
    return { slot, zone: slot, cards: cards.map(() => slot) };
  }

  function column(pile, cards) {
    const slot = box(rowStart(columns) + Number(pile) * pitch, columnsTop);
    const roomy = card * (bold ? (spare ? 0.74 : 0.56) : 0.35);
    const step = Math.min(roomy, (columnsHeight - slot.h) / Math.max(cards.length - 1, 1));
    const zone = { x: slot.x - (pitch - card) / 2, y: slot.y, w: pitch, h: columnsHeight };
    return { slot, zone, cards: cards.map((_, index) => box(slot.x, slot.y + index * step)) };
  }

  function talon(pile, cards) {
    const slot = box(left + (pile === "w" ? pitch * talonScale * 1.06 : 0), talonTop, talonScale);
    if (pile === "s") return { slot, zone: slot, cards: [] };
    const right = oneRow ? homeLeft - pitch * 0.3 : width - left;
    const offsets = fan(cards.length, slot.w * (bold ? 0.57 : 0.32), right - slot.x - slot.w);
    return {
      slot,
      zone: { ...slot, w: slot.w + (offsets.at(-1) ?? 0) },
      cards: offsets.map((offset) => box(slot.x + offset, slot.y, talonScale)),
    };
  }

  const places = new Map();
  for (const [pile, cards] of piles) {
    const place = isFoundation(pile) ? foundation : isColumn(pile) ? column : talon;
    places.set(pile, place(pile, cards));
  }
  return { card, bold, places };
}
