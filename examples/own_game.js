// @ts-check
// A game with its own shuffle and its own card names, which gets its hints from the engine.
//
//     ft-gym export-js engine && npm install ./engine && node own_game.js

import { load } from "ft-gym-engine";

const SUITS = { C: "acorns", S: "leaves", H: "hearts", D: "bells" };
const RANKS = "A23456789TJQK";

// Our cards, shuffled our way. The engine is told only of those that the player can see.
const cards = [0, 1].flatMap(() => Object.keys(SUITS).flatMap((suit) => [...RANKS].map((rank) => rank + suit)));
const stock = cards.map((card) => ({ card, key: Math.random() })).sort((a, b) => a.key - b.key).map(({ card }) => card);
const columns = Array.from({ length: 10 }, () => stock.splice(0, 4));
/** @type {{columns: string[][], waste: string[], foundations: string[]}} */
let position = { columns, waste: [], foundations: [] };

// Sentences are to use our names for the cards, and count columns from 1.
const named = (/** @type {string} */ [rank, suit]) => `the ${rank} of ${SUITS[/** @type {"C"} */ (suit)]}`;
const card_names = Object.fromEntries(cards.map((card) => [card, named(card)]));

const engine = await load({ variant: "forty-thieves" });
const advise = () => engine.hint({ position, card_names, first_column: 1 });
for (let hint = await advise(); hint.move; hint = await advise()) {
  console.log(`${Math.round(100 * (hint.win_probability ?? 0))}%`, hint.reason);
  const moves = hint.plan.filter((move) => move !== "d");
  const { columns, waste = [], foundations = [] } = (await engine.moves({ position, moves })).position;
  position = { columns, waste: hint.plan.includes("d") ? [...waste, ...stock.splice(0, 1)] : waste, foundations };
}
console.log((await advise()).reason);
