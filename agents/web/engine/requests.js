// @ts-check
// Checks the types in a request by the API's own schemas, and turns its names into numbers.
// What those numbers mean is for the kernels to check.

import { DATA } from "./data.js";

const LONGEST_QUOTE = 60;

export class InputError extends Error {
  name = "InputError";
}

/** @param {unknown} value */
function quote(value) {
  const text = typeof value === "string" ? `'${value}'` : Array.isArray(value) ? "a list" : String(value);
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE - 3)}...` : text;
}

/**
 * @param {string} kind
 * @param {unknown} [value]
 */
export const complaint = (kind, value) => new InputError(DATA.complaints[kind].replace("{}", () => quote(value)));

/** @type {Record<string, (value: any) => boolean>} */
const HAS_TYPE = {
  null: (value) => value === null,
  string: (value) => typeof value === "string",
  number: Number.isFinite,
  integer: Number.isSafeInteger,
  array: Array.isArray,
  object: (value) => typeof value === "object" && value !== null && !Array.isArray(value),
};

/**
 * @param {any} value
 * @param {any} schema
 * @param {any} definitions
 * @param {string} where
 * @returns {void}
 */
function check(value, schema, definitions, where) {
  const choices = (schema.anyOf ?? [schema]).map((/** @type {any} */ one) => definitions[one.$ref?.split("/").pop()] ?? one);
  const rule = choices.find((/** @type {any} */ { type }) => HAS_TYPE[type](value));
  /** @param {string} need */
  const refuse = (need) => new InputError(`${where || "The request"} must be ${need}, not ${quote(value)}.`);
  if (!rule) throw refuse(`of the type ${choices.map((/** @type {any} */ { type }) => type).join(" or ")}`);
  if (value < rule.minimum || value <= rule.exclusiveMinimum) throw refuse("larger");
  if (value > rule.maximum) throw refuse(`at most ${rule.maximum}`);
  if (value?.length > rule.maxItems) throw new InputError(`${where} has more than ${rule.maxItems} items.`);
  if (rule.items) for (const [at, item] of value.entries()) check(item, rule.items, definitions, `${where}[${at}]`);
  for (const key of rule.properties ? new Set([...Object.keys(value), ...(rule.required ?? [])]) : []) {
    const field = `${where}${where && "."}${key}`;
    if (!Object.hasOwn(rule.properties, key)) throw new InputError(`Unknown field ${quote(field)}.`);
    const mayLack = value[key] === undefined && !rule.required?.includes(key);
    if (!mayLack) check(value[key], rule.properties[key], definitions, field);
  }
}

/**
 * A copy of a request, which its sender can no longer change.
 *
 * @param {unknown} request
 * @param {string} model The name of its schema.
 * @returns {any}
 */
export function checked(request, model) {
  check(request, DATA.schemas[model], DATA.schemas[model].$defs, "");
  return JSON.parse(JSON.stringify(request));
}

/**
 * The entry of a table that a name stands for, whatever its case.
 *
 * @param {string} what
 * @param {string} name
 * @param {Record<string, any>} table
 * @returns {[string, any]}
 */
export function choose(what, name, table) {
  const found = Object.entries(table).find(([key]) => key.toLowerCase() === name.trim().toLowerCase());
  if (!found) throw new InputError(`Unknown ${what} ${quote(name)}; choose from ${Object.keys(table).join(", ")}.`);
  return found;
}

/**
 * @param {"move" | "card"} kind
 * @param {string} text
 * @returns {number}
 */
export function codeOf(kind, text) {
  const bare = text.replace(/\s|\ufe0e|\ufe0f/g, "");
  const [codes, name] = kind === "move" ? [DATA.moveCodes, bare.toLowerCase()] : [DATA.cardCodes, bare.toUpperCase()];
  if (!Object.hasOwn(codes, name)) throw complaint(kind, text);
  return codes[name];
}

/** @param {unknown} deal */
export function dealNumber(deal) {
  const text = typeof deal === "string" || Number.isSafeInteger(deal) ? String(deal) : "";
  const [, microsoft, digits] = /^#?\s*(ms)?(\d{1,40})$/i.exec(text.trim()) ?? [];
  const number = BigInt(digits ?? 0);
  if (number < 1 || number > BigInt(microsoft ? DATA.firstTwisterDeal - 1 : DATA.lastDeal)) throw complaint("deal", deal);
  return number;
}

/**
 * A deal number as JSON carries it.
 *
 * @param {bigint} number
 */
export const dealLabel = (number) => (number > Number.MAX_SAFE_INTEGER ? String(number) : Number(number));
