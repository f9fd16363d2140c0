// Leaving one game for another: a random deal, the day's, or one named by number or by a link.

import { review } from "../advice/review.js";
import { ApiError, call } from "../basics/api.js";
import { ask } from "../basics/dialogs.js";
import { notify } from "../basics/notices.js";
import { inTurn, settled } from "../basics/turns.js";
import * as game from "../game/game.js";
import { forgetLink } from "../game/links.js";
import { settings } from "../game/settings.js";

const RANDOM_DEALS = 999_999_999;

/** A random deal under the player's settings, except as `choice` says. */
export function rulesFor(choice) {
  const deal = String(1 + (crypto.getRandomValues(new Uint32Array(1))[0] % RANDOM_DEALS));
  const { variant, capacity, auto_home } = settings();
  return { deal, variant, capacity, auto_home, ...choice };
}

/** Deal at once, in turn. Resolves to whether the server did. */
export const dealNow = (choice = {}) => inTurn(() => game.start(rulesFor(choice)).then(() => true));

function costOfLeaving() {
  const { started, helped, won } = game.record;
  if (won) return "Your win has been counted, but the moves will be gone.";
  if (!started) return "It will not count against you, but its moves will be gone.";
  const loss = helped ? "a loss among your games with help" : "a loss";
  if (game.view.status === "playing") return `A game that you leave unfinished counts as ${loss}.`;
  return `It counts as ${loss}, and you can no longer undo or review it.`;
}

/** Ask before moves are dropped, or if `always`. Resolves to "deal", "review" or anything else. */
function askToLeave(always) {
  if (!game.record || game.view.status === "won") return "deal";
  if (game.hasHistory() || game.record.started) {
    const answers = { deal: "Leave and deal", review: "Review it first", stay: "Keep playing" };
    return ask("Leave this game?", costOfLeaving(), answers);
  }
  const answers = { deal: "Deal", stay: "Keep this one" };
  return always ? ask("Deal a new game?", "This one will not count against you.", answers) : "deal";
}

/** Deal, if the player is willing to leave the game. Resolves to false only if the server failed. */
export async function dealAsking(choice = {}, { always = false } = {}) {
  await settled();
  const answer = await askToLeave(always);
  if (answer === "review") review();
  return answer !== "deal" || Boolean(await dealNow(choice));
}

/** Everyone plays a day's deal as the same variant. */
export async function dealDaily(day) {
  const daily = await inTurn(() => call(`daily?date=${day}`));
  if (!daily || (game.record.daily === daily.date && game.view.status === "playing")) return;
  await dealAsking({ deal: String(daily.deal), variant: daily.position.variant });
}

/** Whether the game being played is the `linked` one, which the server reads as `opening`. */
function isBeingPlayed(linked, opening) {
  const { deal, ...rules } = linked;
  return (
    game.view?.status === "playing" &&
    opening.deal === game.view.deal &&
    Object.keys(rules).every((name) => opening.position[name] === game.view.position[name])
  );
}

/** Go to a link's deal. If the server does not answer, this resolves to false and the link stays. */
export async function followLink(linked) {
  try {
    const opening = await game.lookUp(rulesFor(linked));
    if (!isBeingPlayed(linked, opening) && !(await dealAsking(linked))) return false;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!error.refused) return false;
    notify(error.message);
  }
  forgetLink();
  return true;
}
