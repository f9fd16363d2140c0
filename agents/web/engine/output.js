// @ts-check
// Reads what a kernel has emitted, as `take` does in `facts.py`, which declares the forms.

import { DATA } from "./data.js";
import { InputError, LIST_KINDS, Wording } from "./wording.js";

/** @typedef {import("./wording.js").Fact} Fact */

const UNKNOWN = -1;
const MOVE_NAMES = Object.fromEntries(Object.entries(DATA.moveCodes).map(([name, code]) => [code, name]));
const IN_NOTATION = Object.fromEntries(Object.values(DATA.cardNames).map((name) => [name, name]));

/** @type {Record<string, (number: number) => unknown>} */
const READERS = {
  card: (card) => DATA.cardNames[card] ?? null,
  name: (card) => READERS.card(card),
  rank: (card) => READERS.card(card),
  pile: (pile) => DATA.pileNames[pile] ?? pile,
  in: (pile) => READERS.pile(pile),
  move: (move) => MOVE_NAMES[move] ?? null,
  percent: (parts) => (parts === UNKNOWN ? null : parts / DATA.certain),
  flag: Boolean,
  number: (number) => (number === UNKNOWN ? null : number),
};

/** @type {(request: any) => Wording} */
export const wordingOf = ({ card_names: names, first_column: first = 0 }) =>
  new Wording({ __proto__: DATA.about.templates, ...names }, first);

/** @type {(fact: Fact, request?: any) => InputError} The error for a fact whose code is among the errors. */
export const refusal = (fact, request = {}) =>
  new InputError(wordingOf({ ...request, card_names: { ...DATA.errors, ...IN_NOTATION, ...request.card_names } }).fill(fact));

/**
 * Read the form in an output, and leave the output blank. If it is an error, throw it.
 *
 * @param {Int8Array | Int16Array | Int32Array} cells
 * @param {number} width Of the output's rows.
 * @param {any} request Says how facts are put into words.
 * @param {Record<string, unknown>} texts What fills the fields of that kind.
 * @returns {any}
 */
export function take(cells, width, request, texts) {
  const wording = wordingOf(request);
  let row = 0;

  /** @returns {any} */
  function readForm() {
    let cell = (row += width);
    const [fields, fixed] = DATA.forms[cells[cell]];
    if (fixed === null || typeof fixed !== "object") return fixed;
    const found = { ...fixed };
    for (const [name, kind] of fields) {
      if (kind === "part") found[name] = readForm();
      else if (kind === "text") found[name] = texts[name];
      else if (LIST_KINDS.includes(kind)) {
        for (found[name] = []; cells[row + width]; ) found[name].push(readForm());
        row += width;
      } else if (kind.startsWith("each ") || kind.startsWith("words ")) {
        const facts = found[kind.split(" ")[1]];
        const each = kind.startsWith("each ") && facts.map((/** @type {Fact} */ fact) => wording.sentences([fact]));
        found[name] = each || (facts && wording.sentences([facts].flat()));
      } else found[name] = (READERS[kind] ?? READERS.number)(cells[++cell]);
    }
    return "" in found ? found[""] : found;
  }

  cells[0] = 0;
  const answer = readForm();
  if (answer.code in DATA.errors) throw refusal(answer, request);
  return answer;
}
