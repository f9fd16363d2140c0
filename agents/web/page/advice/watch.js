// Lets an agent play, or plays out the solver's winning line, with pause and step.
// The words beside the table are about the position on it: they give the move that comes next.

import { byId, html } from "../basics/dom.js";
import { call } from "../basics/api.js";
import { inTurn } from "../basics/turns.js";
import { agentTitle, moveWords } from "../basics/words.js";
import { about } from "../game/about.js";
import * as game from "../game/game.js";
import { showMove } from "./hints.js";
import { dismiss, lightUp, playKeepingWords, tell } from "./panel.js";
import { aside } from "./parts.js";
import { winningMoves } from "./proofs.js";

const SOLVER = "solver";
const STAND_IN = "lookahead"; // the best of the agents that can play any variant
const bar = byId("watching");
const agents = byId("watch-agent");

let hint = null; // the agent's, for the position on the table
let orders = new AbortController(); // aborted to cancel all that the agent has been told to do
let playing = false;
export let moving = false; // whether the change that is coming is ours
let words = null; // what Watch last put in the panel

/** Stop the agent, even if its move is already on the way to the server. */
export function pause() {
  orders.abort();
  orders = new AbortController();
  playing = false;
  byId("watch-toggle").textContent = "Play";
}

const hush = () => words?.isConnected && dismiss();

/** Run `action(signal)` in turn, unless the agent is paused first. */
function order(action) {
  const { signal } = orders;
  return inTurn(() => !signal.aborted && action(signal));
}

/** The move that comes next, if there is one. */
async function nextMove(signal) {
  if (agents.value === SOLVER) return winningMoves()?.[0];
  if (!hint) {
    if (!words?.isConnected) tell("Thinking…", (words = html("p")));
    hint = await call("hint", { ...game.request(), agent: agents.value || null }, signal).finally(hush);
  }
  return hint.move;
}

/** Light up the next move and explain it. Says whether there is one. */
async function preview(signal) {
  const move = game.view.status === "playing" && (await nextMove(signal));
  if (!move) dismiss();
  else if (agents.value === SOLVER) {
    tell(moveWords(move, game.view.position), (words = aside("The solver's line, made knowing the stock.")));
    lightUp(move);
  } else {
    showMove(hint, null, (words = html("p", { class: "aside", hidden: playing }, "No agent sees the stock.")));
  }
  return Boolean(move);
}

/** Make one move, and say whether another can follow. */
async function step(signal) {
  const move = await nextMove(signal);
  if (!move) return false;
  moving = true;
  const { made } = await playKeepingWords(move, { byAgent: true, signal }).finally(() => (moving = false));
  return Boolean(made) && preview(signal);
}

async function play() {
  const { signal } = orders;
  playing = true;
  byId("watch-toggle").textContent = "Pause";
  while (!signal.aborted && (await order(step))) {
    await new Promise((resolve) => setTimeout(resolve, Number(byId("watch-speed").value)));
  }
  if (!signal.aborted) pause();
}

/** Pause, but leave the next move on show. */
function hold() {
  pause();
  order(preview);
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
  hint = null;
  offerAgents(wanted);
  bar.hidden = false;
}

function close() {
  pause();
  hush();
  bar.hidden = true;
}

/** Open the controls, paused so that an agent can be chosen first; or close them. */
export function watch() {
  if (!bar.hidden) return close();
  open("");
  order(preview);
}

/** Play out the known winning line from this position. */
export function watchLine() {
  pause();
  open(SOLVER);
  play();
}

byId("watch-toggle").addEventListener("click", () => (playing ? hold() : play()));
byId("watch-close").addEventListener("click", close);
byId("watch-step").addEventListener("click", () => {
  if (playing) pause();
  order(step);
});
agents.addEventListener("change", () => {
  const wasPlaying = playing;
  hint = null;
  hold();
  if (wasPlaying) play();
});

// Anything else that changes the game takes it back from the agent.
game.onChange(() => {
  hint = null;
  if (moving || bar.hidden) return;
  pause();
  if (agents.value === SOLVER) close();
  else open(agents.value);
});
