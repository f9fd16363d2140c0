// @ts-check
// Puts facts into words, by a table of templates. It fills them as `ft_gym/rules/wording.py` does.

/** @typedef {Record<string, string>} Templates */
/** @typedef {{code: string} & Record<string, any>} Fact */

export const LIST_KINDS = ["list", "and", "or", "comma"];

const FIELD = /\{(\w*):?([^}]*)\}/g;

/**
 * @param {string} template
 * @param {Record<string, unknown>} values
 */
const format = (template, values) => template.replace(FIELD, (_, name) => String(values[name]));

/**
 * @param {number} chance
 * @param {Templates} templates
 */
function percent(chance, templates) {
  const whole = Math.round(Math.round(chance * 10_000) / 100);
  if (whole % 100 === 0 && chance > 0 && chance < 1) return templates[whole ? "over 99%" : "under 1%"];
  return format(templates.percent, { number: whole });
}

/**
 * The template of a fact's code, with its fields filled in.
 *
 * @param {Fact} fact
 * @param {Templates} templates
 * @param {number} firstColumn The number of the leftmost column.
 * @returns {string}
 */
export function fill(fact, templates, firstColumn) {
  /** @param {Fact} part */
  const filled = (part) => fill(part, templates, firstColumn);
  return templates[fact.code].replace(FIELD, (_, name, kind) => {
    const value = fact[name];
    if (kind === "part") return filled(value);
    if (LIST_KINDS.includes(kind)) {
      /** @type {(first: string, last: string, at: number) => string} */
      const join = (first, last, at) => format(templates[at === value.length - 1 ? kind : "comma"], { first, last });
      return value.map(filled).reduce(join);
    }
    if (kind === "pile" || kind === "in") {
      const pile = typeof value === "string" ? value : "column";
      return format(templates[kind === "in" ? `in ${pile}` : pile], { number: value + firstColumn });
    }
    if (kind === "percent") return percent(value, templates);
    if (kind.includes("/")) return `${value} ${kind.split("/")[value === 1 ? 0 : 1]}`;
    return kind === "card" ? templates[value] : String(value);
  });
}

/**
 * @param {Fact[]} facts
 * @param {Templates} templates
 * @param {number} firstColumn
 */
export function sentences(facts, templates, firstColumn) {
  const texts = facts.map((fact) => fill(fact, templates, firstColumn));
  return texts.map((text) => text.charAt(0).toUpperCase() + text.slice(1)).join(" ");
}
