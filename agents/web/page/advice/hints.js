// A hint: its line, its move lit up and the chance of winning, with the rest behind "Why?".

import { call } from "../basics/api.js";
import { html } from "../basics/dom.js";
import { inTurn } from "../basics/turns.js";
import { moveWords, percent } from "../basics/words.js";
import { inWords } from "../game/about.js";
import * as game from "../game/game.js";
import { consult, dismiss, lightUp, playKeepingWords, tell } from "./panel.js";
import { aside, chance, offer } from "./parts.js";
import { provedLost } from "./proofs.js";

const NEXT_TO_NOTHING = 0.01;
const TIME_TO_READ_MS = 1500;
const LOST = "No way of playing on wins.";
const LOST_TO_THE_SOLVER = "The solver, which looks at the stock, has proved that it cannot be won.";

let orders = new AbortController(); // aborted to stop a plan that is being played
let step = null; // what the panel shows of that plan

const isLost = (choice) => choice.lost || provedLost();
const isHopeless = (choice) => (choice.win_probability ?? 1) < NEXT_TO_NOTHING;
const endsPlan = (choice) => choice.chosen.filter(Boolean).length === 1;
const lineOf = (choice) => inWords(choice.step_facts.slice(0, 1));

/** Light up the move of a hint or of an alternative, and say it. Hint and Watch both do so here. */
export function showMove(choice, buttons, ...rest) {
  const piles = html("p", { class: "unseen" }, moveWords(choice.move, game.view.position));
  if (isLost(choice)) {
    const why = choice.lost ? LOST : LOST_TO_THE_SOLVER;
    tell("This game is lost", why, `To play on: ${lineOf(choice)}`, piles, buttons, ...rest);
  } else {
    const odds = isHopeless(choice) ? aside("Next to no chance is left.") : chance(choice.win_probability);
    tell(lineOf(choice), piles, (buttons || odds) && html("div", { class: "choice" }, buttons, odds), ...rest);
  }
  lightUp(choice.move);
}

export function stopPlan() {
  orders.abort();
  orders = new AbortController();
  if (step?.isConnected) dismiss();
}

/**
 * Play a plan out, showing each step before it is made. Each step is asked for anew, as the agent
 * thinks again after a card has gone home or left the waste. Any other move ends it.
 */
async function playPlan(first) {
  const { signal } = orders;
  let [choice, seen, hurry, isHurried] = [first, game.view, null, false];
  const skip = () => {
    isHurried = true;
    hurry?.();
  };
  async function advance() {
    const isLast = endsPlan(choice);
    const { made } = await (isLast ? game.play : playKeepingWords)(choice.move, { signal });
    if (!made || isLast) return false;
    [seen, choice] = [game.view, await call("hint", game.request(), signal)];
    if (choice.move) showMove(choice, step);
    else dismiss();
    return Boolean(choice.move);
  }
  step = offer({ Stop: stopPlan, "Skip ahead": skip });
  if (!endsPlan(choice)) showMove(choice, step);
  while (await inTurn(() => game.view === seen && advance())) {
    if (!isHurried) await new Promise((next) => setTimeout((hurry = next), TIME_TO_READ_MS));
  }
}

/** Show one of the ways to begin that an `answer` has. The others are ideas to look at in its place. */
function showChoice(choice, answer, remarks, isOpen) {
  function idea(other) {
    const odds = other.win_probability === null ? "" : ` (${percent(other.win_probability)})`;
    const click = () => showChoice(other, answer, remarks, true);
    return html("button", { class: "link", click }, lineOf(other).replace(/\.$/, ""), odds);
  }
  const ideas = [answer, ...answer.alternatives].filter((other) => other !== choice).map(idea);
  const parts = [
    choice.detail_facts.length > 0 && html("p", {}, inWords(choice.detail_facts)),
    ideas.length > 0 && html("p", { class: "others" }, "Other ideas:", ideas),
    aside(answer.note),
  ].filter(Boolean);
  const why = !isLost(choice) && parts.length > 0 && html("div", { id: "why", hidden: !isOpen }, parts);
  const buttons = offer({ "Play it": () => playPlan(choice), Review: isLost(choice) && "review" });
  if (why) {
    const click = ({ target }) => (target.ariaExpanded = !(why.hidden = !why.hidden));
    buttons.append(html("button", { "aria-controls": "why", "aria-expanded": String(isOpen), click }, "Why?"));
  }
  const waysOut = !isLost(choice) && isHopeless(answer) && offer({ "Can it be won?": "verdict", Review: "review" });
  showMove(choice, buttons, waysOut, why, ...remarks);
}

/** `remarks` are shown under the hint. */
export function hint(...remarks) {
  return consult("Thinking…", async (ask) => {
    const answer = await ask("hint");
    if (answer.status === "won") tell("Every card is home");
    else if (!answer.move) tell("No way forward", inWords(answer.facts), offer({ Review: "review" }));
    else showChoice(answer, answer, remarks, false);
  });
}
