// @ts-check
// Reads what a kernel has said. `facts.py` describes the sheet, and declares its forms.

import { DATA } from "./data.js";
import { LIST_KINDS } from "./wording.js";

const UNKNOWN = -1;
const MOVE_NAMES = Object.fromEntries(Object.entries(DATA.moveCodes).map(([name, code]) => [code, name]));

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

/**
 * Read the form on a sheet, and leave the sheet blank.
 *
 * @param {import("./machine.js").Machine} machine
 * @param {import("./machine.js").Block} sheet
 * @param {Record<string, string>} texts What fills the fields of that kind.
 * @returns {any}
 */
export function take(machine, sheet, texts) {
  const [cells, width] = [machine.view(sheet), sheet.form.shape[1]];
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
      else if (!LIST_KINDS.includes(kind)) found[name] = (READERS[kind] ?? READERS.number)(cells[++cell]);
      else for (found[name] = []; cells[row + width] || !(row += width); ) found[name].push(readForm());
    }
    return "" in found ? found[""] : found;
  }

  cells[0] = 0;
  return readForm();
}
