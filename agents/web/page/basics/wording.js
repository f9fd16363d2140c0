// @ts-check
// Puts facts into words, by a table of templates, as `ft_gym/rules/wording.py` does and describes.

/** @typedef {{code: string} & Record<string, any>} Fact */
/** @typedef {Record<string, string | ((fact: Fact) => string)>} Templates */

export const LIST_KINDS = ["list", "and", "or", "comma"];

const FIELD = /\{(\w*):?([^}]*)\}/g;

export class InputError extends Error {
  name = "InputError";
}

export class Wording {
  /**
   * @param {Templates} templates One for every code.
   * @param {number} firstColumn The number of the leftmost column.
   */
  constructor(templates, firstColumn) {
    this.templates = templates;
    this.firstColumn = firstColumn;
  }

  /** @param {Fact} fact */
  #template(fact) {
    const template = this.templates[fact.code];
    if (template === undefined) throw new InputError(`There is no template for the code '${fact.code}'.`);
    return typeof template === "function" ? template(fact) : template;
  }

  /** @type {(value: any, kind: string) => string} */
  #show = (value, kind) => {
    if (kind === "part") return this.fill(value);
    if (LIST_KINDS.includes(kind)) {
      /** @type {(first: string, last: string, at: number) => string} */
      const join = (first, last, at) => this.fill({ code: at === value.length - 1 ? kind : "comma", first, last });
      return value.map(this.fill).reduce(join);
    }
    if (kind === "pile" || kind === "in") {
      const [name, number] = typeof value === "string" ? [value, 0] : ["column", value];
      return this.fill({ code: kind === "in" ? `in ${name}` : name, number: number + this.firstColumn });
    }
    if (kind === "card" || kind === "rank") return this.#template({ code: kind === "card" ? value : value[0] });
    if (kind === "percent") {
      const number = Math.round(Math.round(value * 10_000) / 100);
      const isRounded = number % 100 === 0 && value > 0 && value < 1;
      return this.fill(isRounded ? { code: number ? "over 99%" : "under 1%" } : { code: "percent", number });
    }
    if (kind.includes("/")) return `${value} ${kind.split("/")[value === 1 ? 0 : 1]}`;
    return String(kind === "column" ? value + this.firstColumn : value);
  };

  /** @type {(fact: Fact) => string} The template of a fact's code, with its fields filled in. */
  fill = (fact) =>
    this.#template(fact).replace(FIELD, (_, name, kind) => {
      if (Object.hasOwn(fact, name)) return this.#show(fact[name], kind);
      const fields = Object.keys(fact).join(", ");
      throw new InputError(`The template of '${fact.code}' has the field '${name}', but such a fact has only ${fields}.`);
    });

  /** @param {Fact[]} facts */
  sentences(facts) {
    return facts.map((fact) => this.fill(fact).replace(/^./u, (first) => first.toUpperCase())).join(" ");
  }
}
