// Lets an agent play, or plays out the solver's winning line, with pause and step.

import { byId, html } from "../../dom.js";
import { call } from "../basics/api.js";
import { inTurn } from "../basics/turns.js";
import { agentTitle, forPlayers, moveWords } from "../basics/words.js";
import { about } from "../game/about.js";
import * as game from "../game/game.js";
import { tell } from "./coach.js";
import { aside, chance } from "./parts.js";
import { winningMoves } from "./proofs.js";

const SOLVER = "solver";
const STAND_IN = "lookahead"; // the best of the agents that can play any variant
const bar = byId("watching");
const agents = byId("watch-agent");

let plan = null; // {hint, start}: the agent's plan, and the length of the line when it was made
let run = null; // a token for the loop that is playing, or null when paused
let moving = false; // whether the change that is coming is ours

export function pause() {
  run = null;
  byId("watch-toggle").textContent = "Play";
}

/** The agent's next move and what to say of it. Whole plans are followed, as they always end. */
async function agentsMove() {
  const done = () => game.record.line.length - plan.start;
  if (!plan || done() >= plan.hint.plan.length) {
    const hint = await call("hint", { ...game.request(), agent: agents.value || null });
    plan = { hint, start: game.record.line.length };
  }
  const { hint } = plan;
  if (!hint.move) return null;
  const why = hint.plan.length === 1 ? hint.reason : hint.steps[done()];
  const odds = hint.lost ? aside("This game is lost.") : chance(hint.win_probability);
  return { move: hint.plan[done()], explanation: [forPlayers(why), odds] };
}

function solversMove() {
  const move = winningMoves()?.[0];
  return move && { move, explanation: ["The solver's line, made knowing the stock."] };
}

/** Make one move, and say whether another can follow. */
async function step() {
  const next = agents.value === SOLVER ? solversMove() : await agentsMove();
  if (!next) return false;
  const words = moveWords(next.move, game.view.position);
  moving = true;
  const { made } = await game.play(next.move, { byAgent: true }).finally(() => (moving = false));
  if (!made || game.view.status !== "playing") return false;
  tell(words, ...next.explanation);
  return true;
}

async function play() {
  const token = (run = {});
  byId("watch-toggle").textContent = "Pause";
  while (await inTurn(() => run === token && step())) {
    await new Promise((resolve) => setTimeout(resolve, Number(byId("watch-speed").value)));
  }
  if (run === token) pause();
}

/** Offer those who can play this game. A request names the server's own agent by naming none. */
function offerAgents(wanted) {
  const { agents: able } = game.view;
  const titles = new Map(wanted === SOLVER ? [[SOLVER, agentTitle(SOLVER)]] : []);
  if (able.includes(about.agent)) {
    titles.set("", about.agents.includes(about.agent) ? agentTitle(about.agent) : "This server's own");
  }
  for (const name of able) if (name !== about.agent) titles.set(name, agentTitle(name));
  agents.replaceChildren(...[...titles].map(([value, title]) => html("option", { value }, title)));
  agents.value = [wanted, "", STAND_IN].find((value) => titles.has(value));
}

function open(wanted) {
  plan = null;
  offerAgents(wanted);
  bar.hidden = false;
}

function close() {
  pause();
  bar.hidden = true;
}

/** Open the controls, paused so that an agent can be chosen first; or close them. */
export function watch() {
  if (!bar.hidden) return close();
  open("");
  tell("Watch an agent", "Choose who plays, then press Play or Step. No agent sees the stock.");
}

/** Play out the known winning line from this position. */
export function watchLine() {
  open(SOLVER);
  play();
}

byId("watch-toggle").addEventListener("click", () => (run ? pause() : play()));
byId("watch-close").addEventListener("click", close);
byId("watch-step").addEventListener("click", () => {
  pause();
  inTurn(step);
});
agents.addEventListener("change", () => inTurn(() => (plan = null)));

// Anything else that changes the game takes it back from the agent.
game.onChange(() => {
  if (moving || bar.hidden) return;
  pause();
  if (agents.value === SOLVER) close();
  else open(agents.value);
});
