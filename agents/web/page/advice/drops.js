// The fair half of a review: where the chance of winning fell, and whether by a move or by luck.

import { html } from "../basics/dom.js";
import { moveWords, percent } from "../basics/words.js";
import { inWords } from "../game/facts.js";
import * as game from "../game/game.js";
import { lightUp, tell } from "./coach.js";
import { graph } from "./graph.js";
import { aside, fromHere, offer } from "./parts.js";
import { playing } from "./plans.js";
import { provedLost } from "./proofs.js";

const CAUSES = { move: "a mistake", luck: "bad luck" };
const BAND_KEY = "The bar under the graph is green where the solver found a win, and red where there is none.";
const LOST_BY_THEN = "The solver, which looks at the stock, has proved that no move wins from this position.";

const warning = (moves) => provedLost(moves) && html("p", { class: "proved-lost" }, LOST_BY_THEN);

async function goBack({ moves, better_move: better, better_plan: plan, facts }) {
  await game.rewind(moves);
  tell(
    moveWords(better, game.view.position),
    warning(moves),
    inWords(facts),
    offer({ "Play it": playing(plan) }),
    aside("Redo replays what you did."),
  );
  lightUp(better);
}

const reveal = ({ target }) => target.open && target.scrollIntoView({ block: "nearest" });

function item(drop, at) {
  const { moves, cause, before, after } = drop;
  const back = provedLost(moves) ? "Go back anyway" : "Go back to this move";
  const fall = `${percent(before)} to ${percent(after)}`;
  return html(
    "details",
    { class: cause, name: "drop", toggle: reveal },
    html("summary", {}, html("i", {}, at + 1), `Move ${game.movesIn(moves) + 1}, ${CAUSES[cause]}: ${fall}`),
    html("p", {}, inWords(drop.facts)),
    drop.better_move && warning(moves),
    offer({ [back]: drop.better_move && fromHere(() => goBack(drop)) }),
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
    chances.drops.length ? chances.drops.map(item) : aside("No move or draw cost much."),
    aside(found && BAND_KEY),
  );
}
