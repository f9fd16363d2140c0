// @ts-check
// Sets up the game of a request in the kernels' memory.

import { DATA } from "./data.js";
import { dealLabel } from "./requests.js";
import { refusal, take } from "./output.js";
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

/**
 * Replay a request. All requests share this memory, so a game must be set up again after any `await`.
 *
 * @param {import("./machine.js").Machine} machine
 * @param {any} room Takes the game's `start`, its `state` and its `line`.
 * @param {any} output
 * @param {any} request
 * @param {string} usualVariant
 */
export function setUpGame({ call, view }, room, output, request, usualVariant) {
  const [{ deal, position, moves = [], recent }, { start, state, listing }] = [request, room];
  if (!deal === !position) throw refusal({ code: "one_start" });
  const { names, headers, agents } = rulesOf(request, usualVariant);
  const own = { ...names, deal: (deal ?? position.deal) && dealLabel(deal ?? position.deal), agents: [...agents] };
  /** What the last kernel has said. An error is thrown. */
  const said = (texts = {}) => take(view(output), output.size / output.length, request, { ...own, ...texts });
  /** @param {number[]} codes */
  const given = (codes) => (view(room.given).set(codes), room.given.slice(0, codes.length));

  view(start).set(headers[names.auto_home]);
  if (deal) call("deal_cards", start, deal & 0xffffffffn, deal >> 32n, room.words);
  else {
    const listed = Object.entries(DATA.listedPiles).map(([key, pile]) => [pile, position[key] ?? []]);
    view(listing.sizes).fill(0);
    for (const [pile, cards] of [...position.columns.entries(), ...listed]) {
      view(listing.cards.row(pile)).set(cards);
      view(listing.sizes)[pile] = cards.length;
    }
    if (!call("lay_out", output, start, listing, position.columns.length, Boolean(position.stock))) said();
  }
  const stockKnown = Boolean(deal || position.stock || call("nothing_hidden", start));
  const length = call("replay", output, start, given(moves), stockKnown, true, state, room.line);
  if (length < 0) said();
  const line = room.line.slice(0, length);

  /** The position to advise on, and the moves since the last progress. */
  function question() {
    const isBare = position && !moves.length; // its sender has yet to make any automatic moves
    if (isBare || recent) return [isBare ? start : state, given(recent ?? [])];
    return [state, line.slice(call("first_recent", line))];
  }

  return { line, stockKnown, question, take: said };
}
