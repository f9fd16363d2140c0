// @ts-check
// The engine. Each method reads its request, sets up its game, and calls the entry kernel of its route.

import { DATA } from "./data.js";
import { readerAt } from "./files.js";
import { Game, rulesOf } from "./games.js";
import { Machine } from "./machine.js";
import { dealLabel, readRequest } from "./requests.js";
import { refusal, wordingOf } from "./sheets.js";
import { InputError, Wording } from "./wording.js";

/** @typedef {{signal?: {aborted: boolean}}} Stopping */

export { InputError };
export const TEMPLATES = Object.freeze({ ...DATA.about.templates });

const [BEGIN, GO_ON, FINISH, DONE, ANY_GRADE] = [0, 1, 2, -1, -1];
const BETWEEN_PAUSES_MS = 40;

/**
 * @param {any[]} facts
 * @param {{templates?: import("./wording.js").Templates, firstColumn?: number}} options
 */
export const word = (facts, { templates, firstColumn = 0 } = {}) =>
  new Wording({ ...TEMPLATES, ...templates }, firstColumn).sentences(facts);

class Engine {
  #machine;
  #memory;
  #variant;
  /** @type {Promise<unknown>} The solver's latest task. It has one memory, so its tasks queue. */
  #solving = Promise.resolve();

  /**
   * @param {Machine} machine
   * @param {any} memory
   * @param {string} variant
   */
  constructor(machine, memory, variant) {
    this.#machine = machine;
    this.#memory = memory;
    this.#variant = variant;
  }

  get bytes() {
    return this.#machine.bytes;
  }

  /** @param {any} request */
  #game = (request) => new Game(this.#machine, this.#memory, request, this.#variant);

  /** @param {any} request */
  #withStock(request) {
    if (!this.#game(request).stockKnown) throw refusal({ code: "unknown_stock" });
    return request;
  }

  /** @param {any} request */
  async #player(request) {
    const [{ names, players }, name] = [rulesOf(request, this.#variant), request.agent ?? DATA.about.agent];
    if (!players[name]) throw new InputError(`${name} was not made for ${names.variant} with capacity ${names.capacity}.`);
    return { ...players[name], planner: await this.#machine.value(players[name].planner) };
  }

  async about(asked = {}) {
    readRequest("about", asked);
    return structuredClone(DATA.about);
  }

  /** @param {unknown} number */
  async deal(number, rules = {}) {
    const request = readRequest("deal", { number, ...rules });
    const game = this.#game({ ...request, deal: request.number });
    this.#machine.call("answer_deal", game.sheet, game.start);
    return game.take();
  }

  async daily(asked = {}) {
    const date = readRequest("daily", asked).date ?? new Date().toJSON().slice(0, 10);
    const position = await this.deal(date.replaceAll("-", ""), { variant: DATA.about.variants[0].name });
    return { date, deal: position.deal, position };
  }

  /** @param {unknown} asked */
  async moves(asked) {
    const game = this.#game(readRequest("moves", asked));
    this.#machine.call("answer_moves", this.#memory.desk, game.start, game.line, game.stockKnown, game.request.move ?? 0);
    const answer = game.take();
    answer.legal_moves.sort();
    return answer;
  }

  /** @param {unknown} asked */
  async hint(asked) {
    const request = readRequest("hint", asked);
    const { planner, agent, note } = await this.#player(request);
    const game = this.#game(request);
    this.#machine.call("answer_hint", planner, this.#memory.desk, ...game.question());
    return { ...game.take(), agent, note };
  }

  /** @param {unknown} asked */
  async chances(asked) {
    const request = readRequest("chances", asked);
    const [{ planner, rates, agent }, ratings] = [await this.#player(request), await this.#machine.value("ratings")];
    const game = this.#game(request);
    if (!rates) return { agent, points: [], drops: [], note: DATA.noChances };
    const given = [planner, this.#memory.desk, ratings, game.start, game.line];
    for (let step = BEGIN; this.#machine.call("answer_chances", ...given, step) !== DONE; ) step = GO_ON;
    return { ...game.take(), agent, note: null };
  }

  /** @type {(request: any, wanted: number) => Promise<any>} */
  #grade = async (request, wanted) => {
    const { planner, agent } = await this.#player(request);
    const game = this.#game(request);
    const wins = this.#machine.call("answer_grade", planner, this.#memory.desk, ...game.question(), wanted);
    return wins || wanted === ANY_GRADE ? game.take({ agent }) : null;
  };

  /** @param {unknown} asked */
  async grade(asked) {
    return this.#grade(this.#withStock(readRequest("grade", asked)), ANY_GRADE);
  }

  async winnable(asked = {}) {
    const { after, grade, ...rules } = readRequest("winnable", asked);
    const count = DATA.dealsTried[grade ? 1 : 0];
    for (let tried = 0; tried < count; tried++) {
      const deal = ((BigInt(after) + BigInt(tried)) % BigInt(DATA.lastDeal)) + 1n;
      const answer = await this.#grade({ ...rules, deal }, DATA.grades.indexOf(grade));
      if (answer?.wins) return { ...answer, deal: dealLabel(deal) };
    }
    throw refusal({ code: "none_winnable", count });
  }

  /**
   * Run a route of the solver after those before it, with pauses in which other calls are answered.
   *
   * @param {"solve" | "review"} route
   * @param {any} request
   * @param {Stopping} stopping
   */
  #search(route, request, { signal }) {
    const run = async () => {
      const [solver, bisection] = await Promise.all(["solver", "bisection"].map((name) => this.#machine.value(name)));
      const started = performance.now();
      const deadline = started + 1000 * Math.min(request.seconds, DATA.about.limits.max_seconds);
      for (let step = BEGIN, positions = 0; ; await new Promise((resume) => setTimeout(resume))) {
        const [game, pause] = [this.#game(request), performance.now() + BETWEEN_PAUSES_MS];
        const given = route === "solve" ? [game.state] : [bisection, game.start, game.line];
        while (performance.now() < pause) {
          const made = this.#machine.call(`answer_${route}`, game.sheet, solver, ...given, step);
          if (made === DONE) return { positions, ...game.take(), seconds: (performance.now() - started) / 1000, note: null };
          positions += made;
          step = signal?.aborted || performance.now() > deadline || positions >= (request.positions ?? Infinity) ? FINISH : GO_ON;
        }
      }
    };
    return (this.#solving = this.#solving.then(run, run));
  }

  /** @param {unknown} asked */
  async solve(asked, stopping = {}) {
    return this.#search("solve", this.#withStock(readRequest("solve", asked)), stopping);
  }

  /** @param {unknown} asked */
  async review(asked, stopping = {}) {
    const request = this.#withStock(readRequest("review", asked));
    const found = await this.#search("review", request, stopping);
    return { ...found, summary: wordingOf(request).sentences(found.facts), format: DATA.reviewFormat };
  }
}

/** @param {{variant?: string, baseUrl?: string | URL, read?: import("./files.js").Reader}} options */
export async function load({ baseUrl, read, ...rules } = {}) {
  if (baseUrl && read) throw new InputError("Give load() a baseUrl or a read, and not both.");
  const { variant, ...unknown } = rules;
  readRequest("about", unknown);
  const { names, players } = rulesOf(readRequest("winnable", { variant }), DATA.about.variants[0].name);
  const machine = await Machine.start(read ?? readerAt(baseUrl));
  const needed = ["game", "desk", players[DATA.about.agent]?.planner].filter(Boolean);
  const [game, desk] = await Promise.all(needed.map((name) => machine.value(name)));
  return new Engine(machine, { game, desk }, names.variant);
}
