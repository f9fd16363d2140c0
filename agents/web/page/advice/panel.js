// The panel beside the table, where hints, verdicts and reviews appear.

import { byId, html } from "../basics/dom.js";
import { ApiError, call } from "../basics/api.js";
import { inTurn } from "../basics/turns.js";
import { parseMove } from "../basics/words.js";
import * as game from "../game/game.js";
import { foundationFor } from "../table/piles.js";
import { mark, piles, topSpot } from "../table/table.js";
import { offer } from "./parts.js";

const panel = byId("advice");
const welcome = [...panel.children];
let awaited = null; // {topic, controller}: the question that the server has yet to answer
let isKept = false; // whether the change that is coming leaves the words as they are

/** Show a heading and paragraphs or elements. A question still unanswered is dropped. */
export function tell(title, ...parts) {
  awaited?.controller.abort();
  awaited = null;
  lightUp(null);
  const nodes = parts.filter(Boolean).map((part) => (part.nodeType ? part : html("p", {}, part)));
  panel.replaceChildren(...(title ? [html("h2", {}, title), ...nodes] : welcome));
  panel.ariaBusy = false;
  panel.scrollTop = 0;
}

/** Go back to the words of welcome. */
export const dismiss = () => tell(null);

/** Show a move on the table as advice. */
export function lightUp(move) {
  for (const name of ["hint-from", "hint-to"]) mark(name, []);
  if (!move) return;
  game.advise(move);
  const { source, target, count } = parseMove(move);
  const index = piles.get(source).length - count;
  mark("hint-from", [{ pile: source, index }]);
  const pile = target === "f" ? foundationFor(piles.get(source)[index], piles) : target;
  if (move !== "d") mark("hint-to", [topSpot(pile)]);
}

/**
 * Put a question about this position to the server, while play goes on.
 *
 * `work(ask)` runs under the heading `topic`. It calls `ask(route, extra)` and ends by calling
 * `tell`. A move or another question ends it at its next `ask`; the same question again is ignored.
 */
export async function consult(topic, work) {
  await inTurn(() => {}); // the question is about the position after the actions so far
  if (awaited?.topic === topic) return;
  tell(topic);
  panel.ariaBusy = true;
  awaited = { topic, controller: new AbortController() };
  const { signal } = awaited.controller;
  try {
    await work((route, extra) => call(route, { ...game.request(), ...extra }, signal));
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof ApiError)) throw error;
    tell("No answer", error.message, offer({ "Try again": () => consult(topic, work) }));
  }
}

/** Show these under the heading of the question being answered. */
export const meanwhile = (...nodes) => panel.replaceChildren(panel.firstChild, ...nodes.filter(Boolean));

/** Play a move, and keep the words about it until there are new ones, so that they do not flicker. */
export function playKeepingWords(move, options) {
  isKept = true;
  return game.play(move, options).finally(() => (isKept = false));
}

game.onChange(() => (isKept ? lightUp(null) : dismiss()));
