// Draws cards, 100 units wide and 140 tall. Each has a full face and a bold one for small screens.

import { svg } from "../basics/dom.js";
import { rankMark, rankOf } from "../basics/words.js";

const SUIT_PATHS = {
  S: "M50 0C38 20 4 36 4 61c0 24 28 30 42 12-1 13-5 21-13 27h34c-8-6-12-14-13-27 14 18 42 12 42-12C96 36 62 20 50 0z",
  H: "M50 98C38 76 2 56 2 29 2 0 40-6 50 24 60-6 98 0 98 29c0 27-36 47-48 69z",
  D: "M50 0Q68 28 91 50 68 72 50 100 32 72 9 50 32 28 50 0z",
  C: "M50 0a22 22 0 0 0-15 39 22 22 0 1 0 11 28c0 15-4 26-13 33h34c-9-7-13-18-13-33a22 22 0 1 0 11-28A22 22 0 0 0 50 0z",
};

// Where the pips of 2 to 10 go: heights in the two outer files, and in the middle one.
const PIPS = {
  2: [[], [0, 1]],
  3: [[], [0, 0.5, 1]],
  4: [[0, 1], []],
  5: [[0, 1], [0.5]],
  6: [[0, 0.5, 1], []],
  7: [[0, 0.5, 1], [0.25]],
  8: [[0, 0.5, 1], [0.25, 0.75]],
  9: [[0, 1 / 3, 2 / 3, 1], [0.5]],
  10: [[0, 1 / 3, 2 / 3, 1], [1 / 6, 5 / 6]],
};

// The court's portraits, back to front, as a CSS class and a path.
const ROBE = ["robe", "M17 131c0-22 13-29 33-31 20 2 33 9 33 31z"];
const HEAD = ["skin", "M38 66h24v15c0 9-5 15-12 15s-12-6-12-15z"];
const EYES = ["line", "M43 77h3m8 0h3"];
const COURT = {
  J: [
    ["hair", "M35 66h30l3 23H32z"],
    ROBE,
    ["gold", "M36 101l14-6 14 6-5 8-9-6-9 6z"],
    HEAD,
    ["gold", "M56 61c2-12 12-18 24-18-2 11-10 18-24 18z"],
    ["robe", "M31 66c-2-12 14-15 26-13s14 8 10 14l-4 3H37z"],
    ["gold", "M36 66h28v5H36z"],
    EYES,
    ["line", "M46 87q4 2.5 8 0"],
  ],
  Q: [
    ["hair", "M36 64h28c7 12 2 22 10 38H26c8-16 3-26 10-38z"],
    ROBE,
    ["skin", "M45 92h10l6 9c-4 8-18 8-22 0z"],
    ["trim", "M37 102c5 11 21 11 26 0"],
    HEAD,
    ["hair", "M37 65h26v12c-6-1-11-4-13-8-2 4-7 7-13 8z"],
    ["gold", "M37 66l-4-13 10 6 7-13 7 13 10-6-4 13z"],
    ["line", "M43 79h3m8 0h3"],
    ["lips", "M46 87q4-2 8 0-4 4-8 0z"],
  ],
  K: [
    ["hair", "M35 66h30l5 28H30z"],
    ROBE,
    ["gold", "M29 105l12-5-1 31h-8zM71 105l-12-5 1 31h8z"],
    HEAD,
    ["hair", "M38 81c3 4 7 2 12 1 5 1 9 3 12-1 2 14-5 21-12 26-7-5-14-12-12-26z"],
    ["skin", "M46 88q4-2 8 0-4 3-8 0z"],
    ["gold", "M34 70l-4-23 11 10 9-14 9 14 11-10-4 23z"],
    ["robe", "M50 58l3.5 4-3.5 4-3.5-4z"],
    EYES,
  ],
};

function pip(suit, x, y, size, className) {
  const transform = `translate(${x - size / 2} ${y - size / 2}) scale(${size / 100})`;
  return svg("path", { d: SUIT_PATHS[suit], transform, class: className });
}

function picture(card) {
  const [mark, suit] = card;
  if (mark === "A") return pip(suit, 50, 82, 54);
  if (mark in COURT) {
    return [
      svg("rect", { class: "frame", x: 9, y: 37, width: 82, height: 94, rx: 5 }),
      COURT[mark].map(([className, d]) => svg("path", { class: className, d })),
      pip(suit, 50, 120, 13, "badge"),
    ];
  }
  const [outer, middle] = PIPS[rankOf(card)];
  const size = rankOf(card) > 6 ? 20 : 23;
  const file = (x, heights) => heights.map((height) => pip(suit, x, 50 + 69 * height, size));
  return [file(27, outer), file(50, middle), file(73, outer)];
}

function index(card, x, y, size, tenWidth) {
  const squeeze = card[0] === "T" ? { textLength: tenWidth, lengthAdjust: "spacingAndGlyphs" } : {};
  return svg("text", { class: "rank", x, y, "font-size": size, ...squeeze }, rankMark(card));
}

const corner = (suit, x, y, size) => svg("g", { class: "corner" }, pip(suit, x, y, size));

/** A card's face. The `edge` suit shows when only the card's left side does, as in the waste. */
export function face(card) {
  const suit = card[1];
  return svg(
    "svg",
    { viewBox: "0 0 100 140", class: `suit-${suit}`, "aria-hidden": "true" },
    svg(
      "g",
      { class: "full" },
      index(card, 6, 25, 27, 24),
      corner(suit, 83, 15.5, 20),
      pip(suit, 16, 42, 20, "edge"),
      svg("g", { class: "picture" }, picture(card)),
    ),
    svg(
      "g",
      { class: "bold" },
      index(card, 5, 47, 55, 50),
      corner(suit, 77, 27, 35),
      pip(suit, 28, 80, 40, "edge"),
      svg("g", { class: "picture" }, pip(suit, 50, 96, 64)),
    ),
  );
}

export function suitIcon(suit) {
  const attributes = { viewBox: "0 0 100 100", class: `pip suit-${suit}`, "aria-hidden": "true" };
  return svg("svg", attributes, pip(suit, 50, 50, 100));
}
