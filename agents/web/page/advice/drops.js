// The fair half of a review: where the chance of winning fell, and whether by a move or by luck.

import { html } from "../basics/dom.js";
import { percent } from "../basics/words.js";
import { inWords } from "../game/facts.js";
import * as game from "../game/game.js";
import { graph } from "./graph.js";
import { hint } from "./hints.js";
import { aside, fromHere, offer } from "./parts.js";
import { provedLost } from "./proofs.js";

const CAUSES = { move: "a mistake", luck: "bad luck" };
const BAND_KEY = "The bar under the graph is green where the solver found a win, and red where there is none.";
const LOST_BY_THEN = "The solver, which looks at the stock, has proved that no move wins from this position.";

/** Whether a drop is the move that the solver's review, if any, has proved to be the slip. */
export const isSlip = (drop, found) => Boolean(found?.exact) && drop.cause === "move" && drop.moves === found.last_win;

/** The better move is the hint in that position. */
async function goBack(moves) {
  await game.rewind(moves);
  hint(aside("Redo replays what you did."));
}

const reveal = ({ target }) => target.open && target.scrollIntoView({ block: "nearest" });

/** The review names the solver's better move for the slip, so its drop does not name another. */
function item(drop, at, found) {
  const { moves, cause, before, after, facts } = drop;
  const back = provedLost(moves) ? "Go back anyway" : "Go back to this move";
  const fall = `${percent(before)} to ${percent(after)}`;
  const hasBetter = drop.better_move && !isSlip(drop, found);
  return html(
    "details",
    { class: cause, name: "drop", toggle: reveal },
    html("summary", {}, html("i", {}, at + 1), `Move ${game.movesIn(moves) + 1}, ${CAUSES[cause]}: ${fall}`),
    html("p", {}, inWords(hasBetter ? facts : facts.slice(0, 1))),
    hasBetter && provedLost(moves) && html("p", { class: "proved-lost" }, LOST_BY_THEN),
    offer({ [back]: hasBetter && fromHere(() => goBack(moves)) }),
  );
}

/** The answer of /v1/chances as a graph and a list. `found` is the solver's review, if any. */
export function dropsOf(chances, found) {
  if (!game.view.chosen.length) return null;
  if (!chances.points.length) return aside(chances.note);
  return html(
    "section",
    { class: "drops" },
    html("h3", {}, "Chance of winning, not knowing the stock"),
    graph(chances, found),
    chances.drops.length ? chances.drops.map((drop, at) => item(drop, at, found)) : aside("No move or draw cost much."),
    aside(found && BAND_KEY),
  );
}
