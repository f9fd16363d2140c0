// @ts-check
// The engine. Each method does what the server's route of its name does, by calling the same kernels.

import { DATA } from "./data.js";
import { Game, rulesOf } from "./games.js";
import { Machine } from "./machine.js";
import { checked, choose, complaint, dealLabel, dealNumber, InputError } from "./requests.js";
import { Wording } from "./wording.js";

/** @typedef {import("./games.js").Rules} Rules */
/** @typedef {{signal?: {aborted: boolean}}} Stopping */

export { InputError };
export const TEMPLATES = Object.freeze(DATA.templates);

const BETWEEN_PAUSES_MS = 40;

/**
 * @param {any[]} facts
 * @param {{templates?: Record<string, string>, firstColumn?: number}} options
 */
export const word = (facts, { templates, firstColumn = 0 } = {}) =>
  new Wording(templates ? { ...TEMPLATES, ...templates } : TEMPLATES, firstColumn).sentences(facts);

/** @param {any} choice A hint or one of its alternatives. */
const inWords = (choice) => ({
  ...choice,
  reason: word(choice.facts),
  details: word(choice.detail_facts),
  steps: choice.step_facts.map((/** @type {any} */ step) => word([step])),
});

/** @param {Rules["players"]} players */
const ableOf = (players) => Object.keys(players).filter((name) => players[name]?.agent === name);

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

  /** @param {Rules} rules */
  #game = (rules) => new Game(this.#machine, this.#memory, rules);

  /**
   * @param {Rules} rules
   * @param {string | null} [agent]
   */
  async #player({ names, players }, agent) {
    const [name, player] = choose("agent", agent ?? DATA.agents[0], players);
    if (!player) throw new InputError(`${name} was not made for ${names.variant} with capacity ${names.capacity}.`);
    return { ...player, planner: await this.#machine.value(player.value) };
  }

  async about() {
    /** @param {any} variant */
    const rowOf = ({ row, capacities }) => ({ ...row, agents: ableOf(capacities[row.capacity].players) });
    const { version, agents, variants, limits, templates } = DATA;
    const about = { version, agent: agents[0], agents, variants: Object.values(variants).map(rowOf), templates };
    return structuredClone({ ...about, limits: { body_bytes: null, ...limits } });
  }

  /** @param {unknown} number */
  async deal(number, rules = {}) {
    const game = this.#game(rulesOf(checked(rules, "GameRequest"), this.#variant));
    const deal = dealNumber(number);
    game.dealOut(deal);
    return { ...game.position(game.start), deal: dealLabel(deal) };
  }

  /** @param {unknown} asked */
  async moves(asked) {
    const request = checked(asked, "MovesRequest");
    const game = this.#game(rulesOf(request, this.#variant)).replay(request);
    const refusal = typeof request.move === "string" ? game.attempt(request.move) : null;
    const position = game.position(game.state);
    delete position.stock;
    this.#machine.call("say_standing", this.#memory.desk, game.state);
    const standing = game.said();
    standing.legal_moves.sort();
    this.#machine.call("say_history", game.sheet, game.memory, game.line);
    const refused = refusal && new Wording(TEMPLATES, 0).fill(refusal);
    const deal = game.deal && dealLabel(game.deal);
    return { ...standing, ...game.said(), position, refused, refusal, deal, agents: ableOf(game.rules.players) };
  }

  /** @param {unknown} asked */
  async hint(asked) {
    const request = checked(asked, "HintRequest");
    const rules = rulesOf(request, this.#variant);
    const { planner, agent, note } = await this.#player(rules, request.agent);
    const [machine, game, { notes, options }] = [this.#machine, this.#game(rules).replay(request), this.#memory.desk];
    // A bare position is advised on as it was sent, before any automatic move.
    const isBare = request.position && !request.moves?.length;
    const [state, line] = isBare ? [game.start, game.line.slice(0, 0)] : [game.state, game.line];
    const own = line.slice(machine.call("first_recent", line), line.form.shape[0]);
    const recent = request.recent ? game.coded(request.recent) : own;
    game.insist("take_question", options.past, state, recent);
    machine.call("advise", planner, notes, options, state, recent);
    const said = game.said();
    return { ...inWords(said), alternatives: said.alternatives.map(inWords), agent, note };
  }

  /** @param {unknown} asked */
  async chances(asked) {
    const request = checked(asked, "GameRequest");
    const rules = rulesOf(request, this.#variant);
    const [{ planner, rates, agent }, ratings] = await Promise.all([this.#player(rules), this.#machine.value("ratings")]);
    const game = this.#game(rules).replay(request);
    game.insist("check_stock", game.start);
    if (!rates) return { agent, points: [], drops: [], note: DATA.noChances };
    this.#machine.call("begin_rating", ratings, game.start);
    while (this.#machine.call("rate_next", planner, ratings, game.line));
    this.#machine.call("say_chances", this.#memory.desk.notes, ratings, game.start, game.line);
    const { points, drops } = game.said();
    const worded = drops.map((/** @type {any} */ drop) => ({ ...drop, reason: word(drop.facts) }));
    return { agent, points, drops: worded, note: null };
  }

  /** @param {any} asked */
  async winnable(asked = {}) {
    const { after = 0, ...named } = asked ?? {};
    const rules = rulesOf(checked(named, "GameRequest"), this.#variant);
    let deal = String(after) === "0" ? 0n : dealNumber(after);
    const [{ planner, agent }, { notes, options }] = [await this.#player(rules), this.#memory.desk];
    const game = this.#game(rules);
    for (let tried = 0; tried < DATA.dealsTried; tried++) {
      game.dealOut((deal = (deal % BigInt(DATA.lastDeal)) + 1n));
      if (this.#machine.call("say_if_winnable", planner, notes, options.plans.row(0), game.start)) {
        return { deal: dealLabel(deal), ...game.said(), agent };
      }
    }
    throw complaint("winnable");
  }

  /**
   * Run a task of the solver, after those before it.
   *
   * @param {unknown} asked
   * @param {Stopping} stopping
   * @param {(tools: any) => Promise<any>} task
   */
  async #search(asked, { signal }, task) {
    const request = checked(asked, "SolveRequest");
    const [machine, rules] = [this.#machine, rulesOf(request, this.#variant)];
    const replay = () => this.#game(rules).replay(request);
    if (!replay().stockKnown) throw complaint("stock");
    const isGuided = rules.guided && !machine.call("suits_macro_beams", replay().state);
    const run = async () => {
      const solver = await machine.value("solver");
      const guide = isGuided ? await machine.value("guide") : solver.heuristic;
      const started = performance.now();
      const deadline = started + 1000 * Math.min(request.seconds ?? DATA.defaultSeconds, DATA.limits.max_seconds);
      let [paused, spent] = [started, 0];
      const left = () => (signal?.aborted || performance.now() > deadline ? 0 : (request.positions ?? Infinity) - spent);
      /** Let the solver work on what it has begun, with pauses in which other calls are answered. */
      const work = async (positions = Infinity) => {
        const hasBudget = () => machine.call("positions_made", solver) < Math.min(positions, left());
        while (hasBudget() && machine.call("advance_solving", solver, guide)) {
          if (performance.now() < paused + BETWEEN_PAUSES_MS) continue;
          await new Promise((resume) => setTimeout(resume));
          paused = performance.now();
        }
        spent += machine.call("positions_made", solver);
      };
      const answer = await task({ solver, replay, work, left });
      return { ...answer, positions: spent, seconds: (performance.now() - started) / 1000, note: null };
    };
    return (this.#solving = this.#solving.then(run, run));
  }

  /**
   * @param {unknown} asked
   * @param {Stopping} stopping
   */
  solve(asked, stopping = {}) {
    return this.#search(asked, stopping, async ({ solver, replay, work }) => {
      this.#machine.call("begin_solving", solver, replay().state, true);
      await work();
      const game = replay();
      this.#machine.call("say_solution", game.sheet, solver);
      return game.said();
    });
  }

  /**
   * @param {unknown} asked
   * @param {Stopping} stopping
   */
  review(asked, stopping = {}) {
    return this.#search(asked, stopping, async ({ solver, replay, work, left }) => {
      const [machine, bisection] = [this.#machine, await this.#machine.value("bisection")];
      let game = replay();
      machine.call("begin_bisection", bisection, game.start, game.line);
      for (let positions; left() > 0 && (positions = machine.call("begin_question", bisection, solver)); ) {
        await work(positions);
        machine.call("end_question", bisection, solver);
      }
      game = replay();
      machine.call("say_review", game.sheet, bisection, game.line);
      const said = game.said();
      return { ...said, summary: word(said.facts), format: DATA.reviewFormat };
    });
  }
}

/** @param {{variant?: string}} options */
export async function load(options = {}) {
  const { names, players } = rulesOf(checked(options, "GameRequest"), Object.keys(DATA.variants)[0]);
  const machine = await Machine.start();
  const player = players[DATA.agents[0]];
  const [game, desk] = await Promise.all(["game", "desk", player?.value ?? "game"].map((name) => machine.value(name)));
  return new Engine(machine, { game, desk }, names.variant);
}
