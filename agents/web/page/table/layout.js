// Where every pile and card goes on a table of a given size, in pixels.

import { isColumn, isFoundation } from "./piles.js";

const TALL = 1.4; // a card's height over its width
const WIDEST = 132;
const BOLD_BELOW = 58; // narrower cards show their bold face
const FOUNDATIONS = 8;
const SHORT_TABLE = 440; // a lower one has a single row of piles over its columns
const LABEL = 18; // room for the numbers over the columns
const ADVICE = { wanted: 190, least: 104 }; // room kept under the columns of an upright screen

// In card widths: the strip that shows a covered card's rank and suit at full size, the step down a
// column that has room to spare, and the step across the waste.
const FACES = {
  full: { strip: 0.3, roomy: 0.35, across: 0.32 },
  bold: { strip: 0.54, roomy: 0.56, across: 0.57 },
};
const ROOMY_FOR_FINGERS = 0.74;

export const contains = (box, { x, y }) =>
  x >= box.x && x <= box.x + box.w && y >= box.y && y <= box.y + box.h;

/** The area that two boxes share. */
export function overlap(a, b) {
  const span = (start, size) =>
    Math.max(0, Math.min(a[start] + a[size], b[start] + b[size]) - Math.max(a[start], b[start]));
  return span("x", "w") * span("y", "h");
}

/** The size of a card, and the distance from one pile to the next in a row of `slots`. */
function measure(width, height, slots, rows) {
  const margin = Math.min(16, width * (width < 600 ? 0.008 : 0.014), height * 0.02);
  const share = (width - 2 * margin) / slots;
  const card = Math.max(12, Math.min(share * 0.92, (height - 50) / rows / TALL, WIDEST));
  return { slots, card, pitch: Math.min(share, card * 1.25), gap: card < BOLD_BELOW ? 6 : 14 };
}

// Each arrangement adds to the measures: the scales of the foundations and of the talon (the stock
// and the waste), the tops of the talon and of the columns, and how far down the columns may reach.
// They reach `floor` by choice, and `limit` when their cards could not otherwise be read.

/** A desktop: foundations, columns, and the talon along the bottom. */
function wide(width, height, columns) {
  const sizes = measure(width, height, Math.max(columns, FOUNDATIONS), 4.8);
  const { card, gap } = sizes;
  const talonTop = height - gap - card * TALL;
  const floor = talonTop - gap;
  const columnsTop = gap + card * TALL + LABEL + (gap - 6);
  return { ...sizes, homeScale: 1, talonScale: 1, talonTop, columnsTop, floor, limit: floor };
}

/** A phone held sideways: one row over the columns, whose last cards may hang off the edge. */
function sideways(width, height, columns) {
  const sizes = measure(width, height, Math.max(columns, 13), 3.9);
  const { card, gap } = sizes;
  const columnsTop = gap + card * TALL + LABEL - 3;
  const reach = { floor: height - gap, limit: height + (card * TALL) / 2 };
  return { ...sizes, homeScale: 1, talonScale: 1, talonTop: gap, columnsTop, ...reach, oneRow: true };
}

/** An upright screen: the columns come last, so that advice can have all the room under them. */
function upright(width, height, columns) {
  const sizes = measure(width, height - ADVICE.least, Math.max(columns, FOUNDATIONS), 4.8);
  const { slots, card, gap } = sizes;
  const spare = card < BOLD_BELOW && height > card * 16;
  const homeScale = spare ? Math.min(slots / FOUNDATIONS, 1.2) : 1;
  const talonScale = spare ? 1.3 : 1.15;
  const talonTop = 2 * gap + card * TALL * homeScale;
  const columnsTop = talonTop + card * TALL * talonScale + LABEL;
  const reach = { floor: height - ADVICE.wanted, limit: height - ADVICE.least };
  return { ...sizes, homeScale, talonScale, talonTop, columnsTop, ...reach, spare };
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
 * `places` has for each pile its `slot`, a box for each of its `cards`, the `zone` that takes taps
 * and drops, and for a column the `indexScale` at which a covered card's rank and suit show whole.
 * `free` is the height left under the lowest card.
 */
export function layOut({ width, height, isUpright }, piles) {
  const columns = [...piles.keys()].filter(isColumn).length;
  const arrange = isUpright ? upright : height < SHORT_TABLE ? sideways : wide;
  const plan = arrange(width, height, columns);
  const { slots, card, pitch, gap, homeScale, talonScale, oneRow } = plan;
  const bold = card < BOLD_BELOW;
  const face = bold ? FACES.bold : FACES.full;
  const box = (x, y, scale = 1) => ({ x, y, scale, w: card * scale, h: card * TALL * scale });
  const rowStart = (count, scale = 1) => (width - (pitch * (count - 1) + card) * scale) / 2;
  const left = rowStart(slots);
  const homeLeft = oneRow ? left + pitch * (slots - FOUNDATIONS) : rowStart(FOUNDATIONS, homeScale);

  function foundation(pile, cards) {
    const slot = box(homeLeft + Number(pile[1]) * pitch * homeScale, gap, homeScale);
    return { slot, zone: slot, cards: cards.map(() => slot) };
  }

  function column(pile, cards) {
    const slot = box(rowStart(columns) + Number(pile) * pitch, plan.columnsTop);
    const stepTo = (bottom) => (bottom - slot.y - slot.h) / Math.max(cards.length - 1, 1);
    const [strip, roomy] = [card * face.strip, card * (plan.spare ? ROOMY_FOR_FINGERS : face.roomy)];
    const step = Math.max(Math.min(roomy, stepTo(plan.floor)), Math.min(strip, stepTo(plan.limit)));
    return {
      slot,
      zone: { x: slot.x - (pitch - card) / 2, y: slot.y, w: pitch, h: plan.limit - slot.y },
      cards: cards.map((_, index) => box(slot.x, slot.y + index * step)),
      indexScale: Math.min(step / strip, 1),
    };
  }

  function talon(pile, cards) {
    const slot = box(left + (pile === "w" ? pitch * talonScale * 1.06 : 0), plan.talonTop, talonScale);
    if (pile === "s") return { slot, zone: slot, cards: [] };
    const right = oneRow ? homeLeft - pitch * 0.3 : width - left;
    const offsets = fan(cards.length, slot.w * face.across, right - slot.x - slot.w);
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
  const bottoms = [...places.values()].map(({ slot, cards }) => (cards.at(-1) ?? slot).y + slot.h);
  return { card, bold, places, free: height - Math.max(...bottoms) };
}
