// The panel beside the table, where hints, verdicts and reviews appear.

import { byId, html } from "../../dom.js";
import { ApiError, call } from "../basics/api.js";
import * as game from "../game/game.js";
import { foundationFor } from "../table/piles.js";
import { mark, piles, topSpot } from "../table/table.js";
import { inTurn } from "../basics/turns.js";
import { parseMove } from "../basics/words.js";

const panel = byId("advice");
const welcome = [...panel.children];
let asking = new AbortController();

/** Show a heading and paragraphs or elements. A question still unanswered is dropped. */
export function tell(title, ...parts) {
  asking.abort();
  lightUp(null);
  const nodes = parts.filter(Boolean).map((part) => (part.nodeType ? part : html("p", {}, part)));
  panel.replaceChildren(...(title ? [html("h2", {}, title), ...nodes] : welcome));
  panel.ariaBusy = false;
  panel.scrollTop = 0;
}

/** A row of buttons, from labels and what they do. */
export function offer(actions) {
  const buttons = Object.entries(actions)
    .filter(([, click]) => click)
    .map(([label, click]) => html("button", { click: () => click() }, label));
  return html("div", { class: "buttons" }, buttons);
}

export function lightUp(move) {
  const spots = { "hint-from": [], "hint-to": [] };
  if (move) {
    const { source, target, count } = parseMove(move);
    const index = piles.get(source).length - count;
    spots["hint-from"].push({ pile: source, index });
    const pile = target === "f" ? foundationFor(piles.get(source)[index], piles) : target;
    if (move !== "d") spots["hint-to"].push(topSpot(pile));
  }
  for (const name in spots) mark(name, spots[name]);
}

/**
 * Ask the server about this position while play goes on, showing `waiting` meanwhile.
 * Resolves to null if it failed, or if the position or the question changed first.
 */
export async function consult(route, extra, ...waiting) {
  await inTurn(() => {});
  tell(...waiting);
  panel.ariaBusy = true;
  asking = new AbortController();
  const { signal } = asking;
  try {
    const answer = await call(route, { ...game.request(), ...extra }, signal);
    return signal.aborted ? null : answer;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!signal.aborted) tell("No answer", error.message);
    return null;
  }
}

game.onChange(() => tell(null));
