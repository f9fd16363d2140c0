// Where both copies of each card are, and the whole waste in order.

import { byId, html } from "../basics/dom.js";
import { openDialog } from "../basics/dialogs.js";
import { suitIcon } from "../table/faces.js";
import * as game from "../game/game.js";
import { isColumn, isFoundation } from "../table/piles.js";
import { pileWords, piles } from "../table/table.js";
import { RANKS, SUITS, cardWords, counted, rankMark, suitWord } from "../basics/words.js";

const IN_STOCK = { kind: "stock", sign: "", words: "in the stock" };

function whereIs(pile, cardsAbove) {
  if (isFoundation(pile)) return { kind: "home", sign: "✓", words: "home" };
  const depth = cardsAbove ? `under ${counted(cardsAbove, "card")} in` : "on top of";
  if (!isColumn(pile)) return { kind: "waste", sign: "W", words: `${depth} the waste` };
  return { kind: "column", sign: Number(pile) + 1, words: `${depth} ${pileWords(pile)}` };
}

function copies() {
  const found = new Map();
  for (const [pile, cards] of piles) {
    cards.forEach((card, index) => {
      found.set(card, [...(found.get(card) ?? []), whereIs(pile, cards.length - 1 - index)]);
    });
  }
  return (card) => [...(found.get(card) ?? []), IN_STOCK, IN_STOCK].slice(0, 2);
}

function cell(card, places) {
  const words = `${cardWords(card)}: ${places.map((place) => place.words).join("; ")}`;
  return html(
    "td",
    { title: words, "aria-label": words, "data-card": card },
    places.map(({ kind, sign }) => html("i", { class: `in-${kind}` }, sign)),
  );
}

function grid() {
  const ranks = [...RANKS.slice(0, game.view.ranks)];
  const placesOf = copies();
  const row = (suit) =>
    html(
      "tr",
      {},
      html("th", { scope: "row", "aria-label": suitWord(suit) }, suitIcon(suit)),
      ranks.map((rank) => cell(rank + suit, placesOf(rank + suit))),
    );
  const heads = ranks.map((rank) => html("th", { scope: "col" }, rankMark(rank)));
  const kinds = ["stock", "column", "waste", "home"];
  return [
    html("table", {}, html("tr", {}, html("td"), heads), [...SUITS].map(row)),
    html(
      "p",
      { class: "key" },
      kinds.map((kind) => html("span", {}, html("i", { class: `in-${kind}` }), kind)),
    ),
  ];
}

function fillDialog() {
  const chip = (card) =>
    html("li", { class: `suit-${card[1]}`, "aria-label": cardWords(card) }, rankMark(card), suitIcon(card[1]));
  const waste = piles.get("w").toReversed();
  byId("tracker-large").replaceChildren(...grid());
  byId("waste-list").replaceChildren(...waste.map(chip));
  byId("waste-title").textContent = waste.length ? "The waste, from the top" : "The waste is empty";
}

export function openCards() {
  fillDialog();
  openDialog("whereabouts");
}

game.onChange(() => {
  byId("tracker").replaceChildren(...grid());
  if (byId("whereabouts").open) fillDialog();
});
