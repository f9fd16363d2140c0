// @ts-check
// Sets up the game of a request in the kernels' memory.

import { DATA } from "./data.js";
import { dealLabel } from "./requests.js";
import { refusal, take } from "./sheets.js";
import { InputError } from "./wording.js";

/**
 * The rules of a request, and who plays by them. Those beside its position replace the position's own.
 *
 * @param {any} request
 * @param {string} usualVariant
 */
export function rulesOf(request, usualVariant) {
  /** @param {string} key */
  const given = (key) => request[key] ?? request.position?.[key];
  const variant = given("variant") ?? usualVariant;
  const row = DATA.about.variants.find((/** @type {any} */ { name }) => name === variant);
  if (!row) throw new InputError(`This engine was exported for ${Object.keys(DATA.rules).join(", ")}, and not for ${variant}.`);
  const names = { variant, capacity: given("capacity") ?? row.capacity, auto_home: given("auto_home") ?? "off" };
  return { names, ...DATA.rules[variant][names.capacity] };
}

/** One request's game. It lives in memory that all requests share, so it must be set up again after any `await`. */
export class Game {
  /**
   * @param {import("./machine.js").Machine} machine
   * @param {any} memory The tuples `game` and `desk`.
   * @param {any} request
   * @param {string} usualVariant
   */
  constructor(machine, { game, desk }, request, usualVariant) {
    const { deal, position, moves = [] } = request;
    if (!deal === !position) throw refusal({ code: "one_start" });
    this.machine = machine;
    this.request = request;
    this.memory = game;
    this.sheet = desk.notes.sheet;
    this.start = game.start;
    this.state = game.state;
    this.rules = rulesOf(request, usualVariant);
    machine.view(this.start).set(this.rules.headers[this.rules.names.auto_home]);
    if (deal) machine.call("deal_cards", this.start, deal & 0xffffffffn, deal >> 32n, game.words);
    else this.#layOut(position);
    this.stockKnown = Boolean(deal || position.stock || machine.call("nothing_hidden", this.start));
    const length = machine.call("replay", this.sheet, this.start, this.#block(moves), this.stockKnown, true, this.state, game.line);
    if (length < 0) this.take();
    this.line = game.line.slice(0, length);
  }

  /** @param {any} position */
  #layOut(position) {
    const { listing } = this.memory;
    const listed = Object.entries(DATA.listedPiles).map(([key, pile]) => [pile, position[key] ?? []]);
    const sizes = this.machine.view(listing.sizes).fill(0);
    for (const [pile, cards] of [...position.columns.entries(), ...listed]) {
      this.machine.view(listing.cards.row(pile)).set(cards);
      sizes[pile] = cards.length;
    }
    if (!this.machine.call("lay_out", this.sheet, this.start, listing, position.columns.length, Boolean(position.stock))) this.take();
  }

  /** @param {number[]} moves */
  #block(moves) {
    const block = this.memory.given.slice(0, moves.length);
    this.machine.view(block).set(moves);
    return block;
  }

  /** The position to advise on, and the moves since the last progress. */
  question() {
    const { position, moves, recent } = this.request;
    const isBare = position && !moves.length; // its sender has yet to make any automatic moves
    if (isBare || recent) return [isBare ? this.start : this.state, this.#block(recent ?? [])];
    return [this.state, this.line.slice(this.machine.call("first_recent", this.line), this.line.form.shape[0])];
  }

  /** What the last kernel has said. An error is thrown. */
  take(texts = {}) {
    const deal = this.request.deal ?? this.request.position.deal;
    const own = { ...this.rules.names, deal: deal && dealLabel(deal), agents: [...this.rules.agents] };
    return take(this.machine.view(this.sheet), this.sheet.form.shape[1], this.request, { ...own, ...texts });
  }
}
