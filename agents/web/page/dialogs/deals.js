// Leaving one game for another: a random deal, the day's, or one named by number or by a link.

import { review } from "../advice/review.js";
import { ApiError, call } from "../basics/api.js";
import { ask } from "../basics/dialogs.js";
import { notify } from "../basics/notices.js";
import { inTurn } from "../basics/turns.js";
import { variantTitle } from "../basics/words.js";
import { costOfLeaving } from "../game/counting.js";
import * as game from "../game/game.js";
import { forgetLink } from "../game/links.js";
import { settings } from "../game/settings.js";

const RANDOM_DEALS = 999_999_999;
const ON_WINNABLE = "A deal that can be won is one that the hints win without looking at the stock.";

let dealing = null; // the deal that is being asked about or made

/** A random deal under the player's settings, except as `choice` says. */
export function rulesFor(choice) {
  const deal = String(1 + (crypto.getRandomValues(new Uint32Array(1))[0] % RANDOM_DEALS));
  const { variant, capacity, auto_home } = settings();
  return { deal, variant, capacity, auto_home, ...choice };
}

/** Deal onto a bare table, unless another tab is quicker. Resolves to whether there is a game. */
export function dealFirst() {
  return inTurn(async () => {
    if (!(await game.start(rulesFor({})))) await game.catchUp();
    return Boolean(game.record);
  });
}

/** The next deal after that of `rules` which the hints win without peeking, with its grade. */
async function winnableFrom({ deal: after, ...rules }) {
  const named = Object.entries({ after, ...rules }).filter(([, value]) => value);
  const { deal, grade } = await call(`winnable?${new URLSearchParams(named)}`);
  return { ...rules, deal: String(deal), winnable: grade ?? "ungraded" };
}

/**
 * Ask before moves are dropped, or if `always`, when a winnable deal is on offer too. Resolves to
 * "deal", "winnable", "review" or anything else. `opening` is the next deal's, and `news` what else
 * the player should know of it.
 */
function askToLeave(opening, always, news) {
  if (!game.record || game.view.status === "won") return "deal";
  const isKept = game.willBeKept(opening);
  const [winnable, more] = always ? [{ winnable: "A deal that can be won" }, `${news} ${ON_WINNABLE}`] : [{}, news];
  if (!isKept && (game.hasHistory() || game.record.started)) {
    const answers = { stay: "Keep playing", review: "Review it first", deal: "Leave and deal", ...winnable };
    return ask("Leave this game?", `${costOfLeaving(game.record)} ${more}`, answers);
  }
  if (!always) return "deal";
  const cost = isKept ? "This one will be kept under Daily." : "This one will not count against you.";
  return ask("Deal a new game?", `${cost} ${more}`, { stay: "Keep this one", deal: "Deal", ...winnable });
}

async function askAndDeal(choice, { always = false, winnable = false }) {
  const rules = rulesFor(choice);
  const opening = await inTurn(() => game.catchUp().then(() => game.lookUp(rules)));
  if (!opening) return false;
  const asked = game.view;
  const switches = asked && !choice.variant && rules.variant !== asked.position.variant;
  const news = switches ? `The new deal is ${variantTitle(rules.variant)}, as your settings say.` : "";
  const answer = await askToLeave(opening, always, news);
  if (answer === "review") review();
  if (answer !== "deal" && answer !== "winnable") return true;
  const start = async () => game.start(winnable || answer === "winnable" ? await winnableFrom(rules) : rules);
  const dealt = await inTurn(() => game.view === asked && start());
  // Another tab has changed the game, which the player has therefore not agreed to leave.
  if (dealt === false) return askAndDeal(choice, { always, winnable });
  if (dealt && news && asked.status === "won") notify(news);
  return Boolean(dealt);
}

/**
 * Deal, if the player is willing to leave the game. Resolves to false only if the server failed.
 * A second press meanwhile deals no second game.
 */
export function dealAsking(choice = {}, options = {}) {
  return (dealing ??= askAndDeal(choice, options).finally(() => (dealing = null)));
}

/** Deal another of this variant that can be won. */
export const dealWinnable = () => dealAsking({ variant: game.record.variant }, { winnable: true });

/** Deal a day's game, or with no `day` today's by the server's clock. It has one variant for all. */
export async function dealDaily(day) {
  const daily = await inTurn(() => call(day ? `daily?date=${day}` : "daily"));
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
