// @ts-check
// Sets up the game of a request in the kernels' memory.

import { DATA } from "./data.js";
import { choose, codeOf, complaint, dealNumber, InputError } from "./requests.js";
import { take } from "./sheets.js";
import { Wording } from "./wording.js";

/** @typedef {import("./machine.js").Machine} Machine */
/** @typedef {ReturnType<typeof rulesOf>} Rules */

/**
 * The rules of a request. Those beside its position replace the position's own.
 *
 * @param {any} request
 * @param {string} usualVariant
 */
export function rulesOf(request, usualVariant) {
  /** @param {string} key */
  const given = (key) => request[key] ?? request.position?.[key];
  const [variant, { row, guided, capacities }] = choose("variant", given("variant") ?? usualVariant, DATA.variants);
  const [capacity, { headers, players }] = choose("capacity", given("capacity") ?? row.capacity, capacities);
  const [auto_home, header] = choose("auto_home", given("auto_home") ?? "off", headers);
  return { names: { variant, capacity, auto_home }, header, players, guided };
}

/** One request's game. It lives in memory that all requests share, so nothing may be awaited during it. */
export class Game {
  /**
   * @param {Machine} machine
   * @param {any} memory The tuples `game` and `desk`.
   * @param {Rules} rules
   */
  constructor(machine, memory, rules) {
    this.machine = machine;
    this.memory = memory.game;
    this.sheet = memory.desk.notes.sheet;
    this.rules = rules;
    this.start = this.memory.start;
    this.state = this.memory.state;
    this.line = this.memory.line.slice(0, 0);
    this.stockKnown = true;
    /** @type {bigint | null} */
    this.deal = null;
    machine.view(this.start).set(rules.header);
    machine.view(this.sheet)[0] = 0;
  }

  /** What the last kernel has said. */
  said() {
    return take(this.machine, this.sheet, this.rules.names);
  }

  /**
   * Call a kernel that takes the sheet, and throw what it says if it refuses.
   *
   * @param {string} kernel
   * @param {any[]} values
   */
  insist(kernel, ...values) {
    if (!this.machine.call(kernel, this.sheet, ...values)) throw this.complaint();
  }

  complaint() {
    return new InputError(new Wording(DATA.templates, 0).fill(this.said()));
  }

  /** @param {bigint} number */
  dealOut(number) {
    this.machine.call("deal_cards", this.start, number & 0xffffffffn, number >> 32n, this.memory.words);
    this.deal = number;
  }

  /** @param {any} position */
  layOut(position) {
    const { listing } = this.memory;
    const listed = Object.entries(DATA.listedPiles).map(([key, pile]) => [pile, position[key] ?? []]);
    const piles = [...position.columns.slice(0, DATA.mostColumns).entries(), ...listed];
    const sizes = this.machine.view(listing.sizes).fill(0);
    for (const [pile, cards] of piles) {
      const room = this.machine.view(listing.cards.row(pile));
      if (cards.length > room.length) throw new InputError(`A pile has ${cards.length} cards, more than the two decks hold.`);
      room.set(cards.map((/** @type {string} */ card) => codeOf("card", card)));
      sizes[pile] = cards.length;
    }
    const complete = Boolean(position.stock);
    this.insist("lay_out", this.start, listing, position.columns.length, complete);
    this.stockKnown = complete || Boolean(this.machine.call("nothing_hidden", this.start));
    this.deal = (position.deal ?? null) === null ? null : dealNumber(position.deal);
  }

  /** @param {string[]} moves No more than a request may have. */
  coded(moves) {
    const block = this.memory.given.slice(0, moves.length);
    this.machine.view(block).set(moves.map((move) => codeOf("move", move)));
    return block;
  }

  /** @param {any} request Its `deal` or its `position`, and its `moves`. */
  replay({ deal = null, position = null, moves = [] }) {
    if ((deal === null) === (position === null)) throw complaint("game");
    if (position) this.layOut(position);
    else this.dealOut(dealNumber(deal));
    const length = this.machine.call("replay", this.sheet, this.memory, this.coded(moves), this.stockKnown);
    if (length < 0) throw this.complaint();
    this.line = this.memory.line.slice(0, length);
    return this;
  }

  /**
   * Make a move, or return the fact that it is illegal.
   *
   * @param {string} move
   */
  attempt(move) {
    const before = this.line.form.shape[0];
    const length = this.machine.call("try_move", this.sheet, this.memory, before, codeOf("move", move), this.stockKnown);
    this.line = this.memory.line.slice(0, Math.max(length, before));
    const refusal = length < 0 ? this.said() : null;
    if (refusal && !refusal.why) throw new InputError(new Wording(DATA.templates, 0).fill(refusal));
    return refusal;
  }

  /** @param {import("./machine.js").Block} state */
  position(state) {
    this.machine.call("say_piles", this.sheet, state);
    return { ...this.rules.names, ...this.said() };
  }
}
