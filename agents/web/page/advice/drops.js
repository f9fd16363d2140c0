// The fair half of a review: a graph of the chance of winning, and whether each drop was a move or luck.

import { html, svg } from "../basics/dom.js";
import { counted, percent } from "../basics/words.js";
import { inWords } from "../game/about.js";
import * as game from "../game/game.js";
import { hint } from "./hints.js";
import { aside, fromHere, offer } from "./parts.js";
import { provedLost } from "./proofs.js";

const [WIDTH, HEIGHT] = [240, 110];
const PLOT = { left: 32, right: 230, top: 9, bottom: 83 };
const MARKER = 7.5; // half the width of a drop's marker
const BAND = { top: 93, height: 4 };
const CAUSES = { move: "a mistake", luck: "bad luck" };
const BAND_KEY = "The bar under the graph is green where the solver found a win, and red where there is none.";
const LOST_BY_THEN = "The solver, which looks at the stock, has proved that no move wins from this position.";

const lastMove = () => game.view.chosen.length;
const xOf = (move) => PLOT.left + ((PLOT.right - PLOT.left) * move) / lastMove();

/** The top of the scale: the next fifth up from every chance drawn, so that a hard game is not flat. */
function ceilingOf({ points, drops }) {
  const chances = [...points.map((point) => point.win_probability), ...drops.map((drop) => drop.before)];
  return Math.max(Math.ceil(5 * Math.max(...chances)), 1) / 5;
}

function axes(yOf, ceiling) {
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
  const level = (chance) => [
    svg("path", { class: "level", d: `M${PLOT.left} ${yOf(chance)}H${PLOT.right}` }),
    label(PLOT.left - 3, yOf(chance) + 3, "end", percent(chance)),
  ];
  return [
    [0, ceiling / 2, ceiling].map(level),
    label(PLOT.left, HEIGHT - 2, "start", "start"),
    label(PLOT.right, HEIGHT - 2, "end", `move ${lastMove()}`),
  ];
}

function curve(yOf, points) {
  const corners = points.map(({ moves, win_probability: p }) => `${xOf(game.movesIn(moves))},${yOf(p)}`);
  return svg("polyline", { class: "curve", points: corners.join(" ") });
}

/** The free place on the graph that is nearest to `wanted`, where markers are already at `taken`. */
function freePlace([x, y], taken) {
  const side = 2 * MARKER + 1;
  const steps = Array.from({ length: 2 * taken.length + 1 }, (_, at) => side * (at - taken.length));
  const isInside = ([u, v]) => u >= PLOT.left && u <= PLOT.right && v >= PLOT.top && v <= PLOT.bottom;
  const isFree = ([u, v]) => taken.every(([a, b]) => Math.max(Math.abs(u - a), Math.abs(v - b)) > 2 * MARKER);
  const distance = ([u, v]) => Math.hypot(u - x, v - y);
  const places = steps.flatMap((across) => steps.map((down) => [x + across, y + down]));
  return places.filter(isInside).filter(isFree).sort((a, b) => distance(a) - distance(b))[0] ?? [x, y];
}

/**
 * The causes differ in shape as well as colour, and in which end of the drop they mark. A marker
 * that would cover an earlier one stands aside, with a thread to its drop.
 */
function markers(yOf, drops) {
  const [lines, numbers, taken] = [[], [], []];
  for (const { moves, before, after, cause } of drops) {
    const move = game.movesIn(moves);
    const ends = [[xOf(move), yOf(before)], [xOf(move + 1), yOf(after)]];
    const end = ends[cause === "luck" ? 1 : 0];
    const [x, y] = freePlace(end, taken);
    taken.push([x, y]);
    const size = { x: x - MARKER, y: y - MARKER, width: 2 * MARKER, height: 2 * MARKER };
    lines.push(
      svg("path", { class: `fall ${cause}`, d: `M${ends[0]}L${ends[1]}` }),
      svg("path", { class: `thread ${cause}`, d: `M${end}L${x},${y}` }),
    );
    numbers.push(
      svg(
        "g",
        { class: `marker ${cause}` },
        svg("rect", { ...size, rx: cause === "luck" ? MARKER : 2 }),
        svg("text", { x, y: y + 3.5, "text-anchor": "middle" }, taken.length),
      ),
    );
  }
  return [lines, numbers];
}

/** A band under the curve, over the moves that the solver found winnable, and those proved lost. */
function band({ last_win: lastWin, first_loss: firstLoss }) {
  const stretch = (kind, from, to) => {
    const size = { x: xOf(from) - 1, width: xOf(to) - xOf(from) + 2, y: BAND.top, height: BAND.height };
    return svg("rect", { class: kind, ...size }, svg("title", {}, `Moves ${from} to ${to}: ${kind}`));
  };
  return [
    stretch("undecided", 0, lastMove()),
    lastWin !== null && stretch("winnable", 0, game.movesIn(lastWin)),
    firstLoss !== null && stretch("lost", game.movesIn(firstLoss), lastMove()),
  ];
}

/** `chances` is the answer of /v1/chances, and `found` that of /v1/review if it has come. */
function graph(chances, found) {
  const { points, drops } = chances;
  const ceiling = ceilingOf(chances);
  const yOf = (chance) => PLOT.bottom + ((PLOT.top - PLOT.bottom) * chance) / ceiling;
  const [first, last] = [points[0], points.at(-1)].map((point) => percent(point.win_probability));
  const label = `The chance of winning went from ${first} to ${last} in ${counted(lastMove(), "move")}.`;
  return svg(
    "svg",
    { class: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    axes(yOf, ceiling),
    found && band(found),
    curve(yOf, points),
    markers(yOf, drops),
  );
}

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
