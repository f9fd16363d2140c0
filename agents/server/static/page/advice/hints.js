// A hint: the move lit up, why, and the chance of winning.

import { html } from "../../dom.js";
import { consult, lightUp, offer, tell } from "./coach.js";
import * as game from "../game/game.js";
import { review } from "./review.js";
import { inTurn } from "../basics/turns.js";
import { forPlayers, moveWords, percent } from "../basics/words.js";

export function chance(probability) {
  if (probability === null) return null;
  const meter = html("meter", { value: probability, "aria-hidden": "true" });
  const figure = html("b", {}, percent(probability));
  return html("p", { class: "chance" }, html("span", {}, "Chance of winning ", figure), meter);
}

/** A reason is about the whole plan, of which only the first move is lit up. */
function reasonWords({ reason, plan }) {
  if (plan.filter((move) => move !== "d").length < 2) return forPlayers(reason);
  return forPlayers(`Starts a plan that ${reason[0].toLowerCase()}${reason.slice(1)}`);
}

function showChoice(choice, others, note) {
  const seen = game.view;
  const words = ({ move }) => moveWords(move, seen.position);
  const otherButton = (other) => {
    const rest = [choice, ...others.filter((each) => each !== other)];
    const odds = other.win_probability === null ? "" : ` (${percent(other.win_probability)})`;
    const click = () => showChoice(other, rest, note);
    return html("button", { class: "link", click }, words(other), odds);
  };
  tell(
    words(choice),
    reasonWords(choice),
    chance(choice.win_probability),
    offer({ "Play it": () => inTurn(() => game.view === seen && game.play(choice.move)) }),
    others.length && html("p", { class: "others" }, "Other ideas:", others.map(otherButton)),
    note && html("p", { class: "aside" }, forPlayers(note)),
  );
  lightUp(choice.move);
}

export async function hint() {
  const answer = await consult("hint", {}, "Thinking…");
  if (answer?.status === "playing") showChoice(answer, answer.alternatives, answer.note);
  else if (answer?.status === "won") tell("Every card is home");
  else if (answer) tell("No way forward", forPlayers(answer.reason), offer({ Review: review }));
}
