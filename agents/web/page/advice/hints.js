// A hint: the move lit up, why, and the chance of winning.

import { html } from "../basics/dom.js";
import { moveWords, percent } from "../basics/words.js";
import { inWords } from "../game/facts.js";
import * as game from "../game/game.js";
import { consult, lightUp, tell } from "./coach.js";
import { aside, chance, offer } from "./parts.js";
import { playing } from "./plans.js";
import { provedLost } from "./proofs.js";
import { review } from "./review.js";

const LOST_TO_THE_SOLVER = "The solver, which looks at the stock, has proved that it cannot be won.";

function choiceWords({ move, takes_back: takesBack }) {
  return `${takesBack ? "Take that back: " : ""}${moveWords(move, game.view.position)}`;
}

/** Show one of `choices`, with the others as ideas to look at in its place. */
function showChoice(choice, choices, note) {
  function idea(other) {
    const odds = other.win_probability === null ? "" : ` (${percent(other.win_probability)})`;
    const click = () => showChoice(other, choices, note);
    return html("button", { class: "link", click }, choiceWords(other), odds);
  }
  const ideas = choices.filter((other) => other !== choice).map(idea);
  tell(
    choiceWords(choice),
    html("div", { class: "choice" }, offer({ "Play it": playing(choice.plan) }), chance(choice.win_probability)),
    inWords(choice.facts),
    ideas.length && html("p", { class: "others" }, "Other ideas:", ideas),
    aside(note),
  );
  lightUp(choice.move);
}

/** A chance of winning would mislead here, but the player may still want to play on. */
function showLost(answer) {
  tell(
    "This game is lost",
    answer.lost ? inWords(answer.facts) : LOST_TO_THE_SOLVER,
    `To play on: ${choiceWords(answer)}.`,
    offer({ "Play it": playing(answer.plan), Review: review }),
  );
  lightUp(answer.move);
}

export function hint() {
  return consult("Thinking…", async (ask) => {
    const answer = await ask("hint");
    if (answer.status === "won") tell("Every card is home");
    else if (!answer.move) tell("No way forward", inWords(answer.facts), offer({ Review: review }));
    else if (answer.lost || provedLost()) showLost(answer);
    else showChoice(answer, [answer, ...answer.alternatives], answer.note);
  });
}
