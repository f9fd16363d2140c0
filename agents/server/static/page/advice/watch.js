// Lets an agent play, or plays out a line from the solver, with pause and step.

import { byId, html } from "../../dom.js";
import { about } from "../game/about.js";
import { call } from "../basics/api.js";
import { tell } from "./coach.js";
import * as game from "../game/game.js";
import { chance } from "./hints.js";
import { inTurn } from "../basics/turns.js";
import { forPlayers, moveWords } from "../basics/words.js";

const SOLVER = "solver";
const bar = byId("watching");
const agents = byId("watch-agent");

let plan = null; // {moves, explanation, view}: what is left to play from `view`
let run = null; // a token for the loop that is playing, or null when paused
let moving = false; // whether the change that is coming is ours

export function pause() {
  run = null;
  byId("watch-toggle").textContent = "Play";
}

async function askAgent() {
  const hint = await call("hint", { ...game.request(), agent: agents.value || null });
  if (hint.status !== "playing") return null;
  const note = hint.note && html("p", { class: "aside" }, forPlayers(hint.note));
  const explanation = [forPlayers(hint.reason), chance(hint.win_probability), note];
  return { moves: hint.plan, explanation, view: game.view };
}

/** Make one move, and say whether another can follow. Whole plans are followed, as they end. */
async function step() {
  if (plan?.view !== game.view || !plan.moves.length) {
    plan = agents.value === SOLVER ? null : await askAgent();
  }
  if (!plan) return false;
  const words = moveWords(plan.moves[0], game.view.position);
  moving = true;
  const { made } = await game.play(plan.moves[0], { helper: true }).finally(() => (moving = false));
  if (!made) return false;
  plan = { ...plan, moves: plan.moves.slice(made.length), view: game.view };
  if (game.view.status !== "playing") return false;
  tell(words, ...plan.explanation);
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

function open(solver) {
  const others = about.agents.filter((name) => name !== about.agent);
  const option = (value, label) => html("option", { value }, label);
  const options = [option("", about.agent), ...others.map((name) => option(name, name))];
  agents.replaceChildren(...(solver ? [option(SOLVER, SOLVER)] : []), ...options);
  bar.hidden = false;
}

function close() {
  pause();
  plan = null;
  bar.hidden = true;
}

/** Open the controls, paused so that an agent can be chosen first; or close them. */
export function watch() {
  if (!bar.hidden) return close();
  open(false);
  tell("Watch an agent", "Choose who plays, then press Play or Step. No agent sees the stock.");
}

/** Play out a winning line from this position. */
export function watchLine(moves) {
  open(true);
  plan = { moves, explanation: ["The solver's line, made knowing the stock."], view: game.view };
  play();
}

byId("watch-toggle").addEventListener("click", () => (run ? pause() : play()));
byId("watch-close").addEventListener("click", close);
byId("watch-step").addEventListener("click", () => {
  pause();
  inTurn(step);
});
agents.addEventListener("change", () => {
  plan = null;
  agents.querySelector(`[value=${SOLVER}]`)?.remove();
});

// Anything else that moves a card takes the game back from the agent.
game.onChange(() => {
  if (moving) return;
  if (agents.value === SOLVER) close();
  else pause();
});
