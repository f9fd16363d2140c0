// @ts-check
// Checks a request by its route's schema, as `agents/api/requests.py` does, and turns its names into numbers.

import { DATA } from "./data.js";
import { refusal } from "./output.js";

const [LONGEST_TEXT, IMPOSSIBLE, LARGEST_EXACT] = [60, -1, 2 ** 53];
// eslint-disable-next-line no-control-regex -- these are spaces to Python
const SPACES = /[\p{White_Space}\x1c-\x1f]+/gu;
const [MOVE, DEAL] = [DATA.movePattern, DATA.dealPattern].map((pattern) => new RegExp(`^(?:${pattern})$`, "iu"));

/** @type {(value: any) => boolean} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
/** @type {(text: string) => string[]} */
const wordsOf = (text) => text.split(SPACES).filter(Boolean);
/** @type {(text: string) => string} */
const quoted = (text) => `'${[...text].slice(0, LONGEST_TEXT).join("")}${[...text].length > LONGEST_TEXT ? "..." : ""}'`;

/** @type {Record<string, (value: any, rule?: any) => any>} By `format`. Each converts a value, or gives `undefined`. */
const READERS = {
  choice: (text, rule) => rule.enum.find((/** @type {string} */ name) => name === wordsOf(text.toLowerCase().replaceAll("_", " ")).join("-")),
  variant: (text, rule) => (text.includes("=") ? text : READERS.choice(text, { enum: rule.names })),
  agent: (text) => (DATA.about.agents.includes(text) ? text : undefined),
  card: (text) => DATA.cardCodes[text.replace(/[ \t]|\ufe0e|\ufe0f/g, "").toUpperCase()],
  date: (text) => (new Date(text).toJSON()?.slice(0, 10) === text && text >= "0001" ? text : undefined),
  move: (text) => (READERS["tried move"](text) > 0 ? READERS["tried move"](text) : undefined),
  "tried move"(text) {
    if (typeof DATA.moveCodes[text] === "number") return DATA.moveCodes[text];
    const name = wordsOf(text).join("").toLowerCase();
    if (name !== "d" && !MOVE.test(name)) return undefined;
    return DATA.moveCodes[name.replace(/\d+/g, (digits) => String(Number(digits))).replace(/x1$/, "")] ?? IMPOSSIBLE;
  },
  number(value, { type, exclusiveMinimum, maximum }) {
    const fits = (type === "integer" ? Number.isInteger : Number.isFinite)(value);
    return fits && value > exclusiveMinimum && value <= maximum ? value : undefined;
  },
  after: (value) => ([0, "0"].includes(value) ? 0n : READERS.deal(value)),
  deal(value) {
    const text = typeof value === "string" || (Number.isInteger(value) && value <= LARGEST_EXACT) ? String(value) : "";
    const [, microsoft, digits = 0] = DEAL.exec(wordsOf(text).join(" ")) ?? [];
    const number = BigInt(digits);
    return number > 0 && number <= BigInt(microsoft ? DATA.firstTwisterDeal - 1 : DATA.lastDeal) ? number : undefined;
  },
  "card names"(names, { propertyNames }) {
    /** @type {(entry: [string, any]) => boolean} */
    const fits = ([card, name]) => propertyNames.enum.includes(card) && typeof name === "string" && [...name].length <= LONGEST_TEXT;
    return isObject(names) && Object.entries(names).every(fits) ? { ...names } : undefined;
  },
};

/** @type {(value: any, schema: any, definitions: any, path: string) => any} */
function read(value, schema, definitions, path) {
  if (value === null && schema.anyOf) return null;
  const given = schema.anyOf?.[0] ?? schema;
  const rule = definitions?.[given.$ref?.split("/").pop()] ?? given;
  /** @type {(code: string, at?: string) => never} */
  const refuse = (code, at = path) => {
    const expects = rule.expects ?? (rule.items ? "a list" : "an object");
    const [most, text] = [rule.maxItems?.toLocaleString("en"), typeof value === "string" && quoted(value)];
    throw refusal({ code, field: quoted(at.replace(/^\./, "")), expects, most, text });
  };
  const wrong = typeof value === "string" ? "wrong_text" : "wrong_value";
  if (rule.format) {
    const fits = rule.type !== "string" || typeof value === "string";
    return (fits ? READERS[rule.format](value, rule) : undefined) ?? refuse(wrong);
  }
  if (!(rule.items ? Array.isArray(value) : isObject(value))) refuse(wrong);
  if (value.length > rule.maxItems) refuse("too_many_items");
  if (rule.items) return Array.from(value, (item, at) => read(item, rule.items, definitions, `${path}[${at}]`));
  /** @type {Record<string, unknown>} */
  const found = {};
  for (const [key, field] of Object.entries(rule.properties)) {
    if (value[key] !== undefined) found[key] = read(value[key], field, definitions, `${path}.${key}`);
    else if (rule.required?.includes(key)) refuse("missing_field", `${path}.${key}`);
    else found[key] = field.default;
  }
  for (const key of Object.keys(value)) if (!Object.hasOwn(found, key)) refuse("no_such_field", `${path}.${key}`);
  return found;
}

/**
 * A checked copy of a request, with every field, and with moves, cards and deals as numbers.
 *
 * @param {string} route
 * @param {unknown} request
 */
export function readRequest(route, request) {
  if (!isObject(request)) throw refusal({ code: "no_object" });
  return read(request, DATA.schemas[route], DATA.schemas[route].$defs, "");
}

/** @type {(number: bigint) => number | string} A deal number as JSON carries it. */
export const dealLabel = (number) => (number > LARGEST_EXACT ? String(number) : Number(number));
