// @ts-check
// The engine. Each call reads its request, sets up its game, and runs the entry kernel of its route.

import { DATA } from "./data.js";
import { readerAt } from "./files.js";
import { rulesOf, setUpGame } from "./games.js";
import { startMachine } from "./machine.js";
import { dealLabel, readRequest } from "./requests.js";
import { refusal, wordingOf } from "./output.js";
import { InputError, Wording } from "./wording.js";

export { InputError };
export const TEMPLATES = Object.freeze({ ...DATA.about.templates });

const [BEGIN, GO_ON, FINISH, DONE, ANY_GRADE] = [0, 1, 2, -1, -1];
const BETWEEN_PAUSES_MS = 40;

/** @type {(facts: any[], options?: {templates?: import("./wording.js").Templates, firstColumn?: number}) => string} */
export const word = (facts, { templates, firstColumn = 0 } = {}) =>
  new Wording({ ...TEMPLATES, ...templates }, firstColumn).sentences(facts);

/** @param {{variant?: string, baseUrl?: string | URL, read?: import("./files.js").Reader}} options */
export async function load({ baseUrl, read, variant, ...unknown } = {}) {
  if (baseUrl && read) throw new InputError("Give load() a baseUrl or a read, and not both.");
  readRequest("about", unknown);
  const usual = rulesOf(readRequest("winnable", { variant }), DATA.about.variants[0].name);
  const machine = await startMachine(read ?? readerAt(baseUrl));
  const needed = ["game", "workspace", usual.players[DATA.about.agent]?.planner].filter(Boolean);
  const [room, workspace] = await Promise.all(needed.map(machine.value));
  /** @type {Promise<unknown>} The solver's latest task. It has one memory, so its tasks queue. */
  let solving = Promise.resolve();

  /** @param {any} request */
  const gameOf = (request) => setUpGame(machine, room, workspace.notes.output, request, usual.names.variant);

  /** @param {any} request */
  function withStock(request) {
    if (!gameOf(request).stockKnown) throw refusal({ code: "unknown_stock" });
    return request;
  }

  /** @param {any} request */
  async function playerOf(request) {
    const [{ names, players }, name] = [rulesOf(request, usual.names.variant), request.agent ?? DATA.about.agent];
    if (!players[name]) throw new InputError(`${name} was not made for ${names.variant} with capacity ${names.capacity}.`);
    return { ...players[name], planner: await machine.value(players[name].planner) };
  }

  /** @type {(request: any, wanted: number) => Promise<any>} */
  async function gradeOf(request, wanted) {
    const [{ planner, agent }, game] = [await playerOf(request), gameOf(request)];
    const wins = machine.call("answer_grade", planner, workspace, ...game.question(), wanted);
    return wins || wanted === ANY_GRADE ? game.take({ agent }) : null;
  }

  /** @type {(route: string, request: any, options?: any) => Promise<any>} Other calls are answered in its pauses. */
  function search(route, request, { signal } = {}) {
    async function run() {
      const [solver, bisection] = await Promise.all(["solver", "bisection"].map(machine.value));
      const started = performance.now();
      const deadline = started + 1000 * Math.min(request.seconds, DATA.about.limits.max_seconds);
      for (let step = BEGIN, positions = 0; ; await new Promise((resume) => setTimeout(resume))) {
        const [game, pause] = [gameOf(request), performance.now() + BETWEEN_PAUSES_MS];
        const given = route === "solve" ? [room.state] : [bisection, room.start, game.line];
        while (performance.now() < pause) {
          const made = machine.call(`answer_${route}`, workspace.notes.output, solver, ...given, step);
          if (made === DONE) return { positions, ...game.take(), seconds: (performance.now() - started) / 1000, note: null };
          positions += made;
          step = signal?.aborted || performance.now() > deadline || positions >= (request.positions ?? Infinity) ? FINISH : GO_ON;
        }
      }
    }
    return (solving = solving.then(run, run));
  }

  /** @type {Record<string, (asked?: any, more?: any) => Promise<any>>} */
  const routes = {
    async hint(asked) {
      const request = readRequest("hint", asked);
      const [{ planner, agent, note }, game] = [await playerOf(request), gameOf(request)];
      machine.call("answer_hint", planner, workspace, ...game.question());
      return { ...game.take(), agent, note };
    },
    async moves(asked) {
      const request = readRequest("moves", asked);
      const game = gameOf(request);
      machine.call("answer_moves", workspace, room.start, game.line, game.stockKnown, request.move ?? 0);
      const answer = game.take();
      answer.legal_moves.sort();
      return answer;
    },
    solve: async (asked, options) => search("solve", withStock(readRequest("solve", asked)), options),
    async review(asked, options) {
      const request = withStock(readRequest("review", asked));
      const found = await search("review", request, options);
      return { ...found, summary: wordingOf(request).sentences(found.facts), format: DATA.reviewFormat };
    },
    async chances(asked) {
      const request = readRequest("chances", asked);
      const [{ planner, rates, agent }, ratings] = [await playerOf(request), await machine.value("ratings")];
      const game = gameOf(request);
      if (!rates) return { agent, points: [], drops: [], note: DATA.noChances };
      let step = BEGIN;
      while (machine.call("answer_chances", planner, workspace, ratings, room.start, game.line, step) !== DONE) step = GO_ON;
      return { ...game.take(), agent, note: null };
    },
    grade: async (asked) => gradeOf(withStock(readRequest("grade", asked)), ANY_GRADE),
    async deal(number, rules) {
      const request = readRequest("deal", { number, ...rules });
      const game = gameOf({ ...request, deal: request.number });
      machine.call("answer_deal", workspace.notes.output, room.start);
      return game.take();
    },
    async daily(asked = {}) {
      const date = readRequest("daily", asked).date ?? new Date().toJSON().slice(0, 10);
      const position = await routes.deal(date.replaceAll("-", ""), { variant: DATA.about.variants[0].name });
      return { date, deal: position.deal, position };
    },
    async winnable(asked = {}) {
      const { after, grade, ...rules } = readRequest("winnable", asked);
      const count = DATA.dealsTried[grade ? 1 : 0];
      for (let tried = 0; tried < count; tried++) {
        const deal = ((BigInt(after) + BigInt(tried)) % BigInt(DATA.lastDeal)) + 1n;
        const answer = await gradeOf({ ...rules, deal }, DATA.grades.indexOf(grade));
        if (answer?.wins) return { ...answer, deal: dealLabel(deal) };
      }
      throw refusal({ code: "none_winnable", count });
    },
    about: async (asked = {}) => readRequest("about", asked) && structuredClone(DATA.about),
  };
  return Object.defineProperty(routes, "bytes", { get: () => machine.memory.buffer.byteLength });
}
