// Choosing a deal: at random, by number, from a link, or the day's.

import { byId } from "../../dom.js";
import { call } from "../basics/api.js";
import { ask } from "../basics/dialogs.js";
import * as game from "../game/game.js";
import { review } from "../advice/review.js";
import { settings } from "./settings.js";
import { inTurn } from "../basics/turns.js";

const RANDOM_DEALS = 999_999_999;

function rulesFor(choice) {
  const deal = String(1 + (crypto.getRandomValues(new Uint32Array(1))[0] % RANDOM_DEALS));
  const { variant, capacity, auto_home } = settings;
  return { deal, variant, capacity, auto_home, ...choice };
}

/** Deal at once: a random deal under the player's settings, except as `choice` says. */
export const dealNow = (choice = {}) => game.start(rulesFor(choice));

/** Deal, asking first if that gives up a game, or if `always`. */
export async function dealAsking(choice = {}, { always = false } = {}) {
  await inTurn(() => {});
  let answer = "deal";
  if (game.inProgress()) {
    answer = await ask("Leave this game?", "A game that you leave unfinished counts as a loss.", {
      deal: "Leave and deal",
      review: "Review it first",
      stay: "Keep playing",
    });
  } else if (always && game.view.status === "playing") {
    answer = await ask("Deal a new game?", "This one will not count against you.", {
      deal: "Deal",
      stay: "Keep this one",
    });
  }
  if (answer === "deal") await inTurn(() => dealNow(choice));
  if (answer === "review") review();
}

/** Everyone plays a day's deal as the same variant. */
export async function dealDaily(day) {
  const daily = await inTurn(() => call(`daily?date=${day}`));
  if (!daily || (game.record.daily === daily.date && game.inProgress())) return;
  await dealAsking({ deal: String(daily.deal), variant: daily.position.variant, daily: daily.date });
}

export function shareLink() {
  const { deal, variant, capacity } = game.record;
  const query = new URLSearchParams({ deal, variant, ...(capacity && { capacity }) });
  return `${location.origin}${location.pathname}?${query}`;
}

/** The deal that the address names, if any. The address is then tidied, so a reload resumes. */
export function takeLinkedDeal() {
  const query = new URLSearchParams(location.search);
  if (!query.has("deal")) return null;
  history.replaceState(null, "", location.pathname);
  const { deal, variant = "forty-thieves", capacity } = Object.fromEntries(query);
  return { deal, variant, ...(capacity && { capacity }) };
}

byId("deal-form").addEventListener("submit", (event) => {
  event.preventDefault();
  byId("deals").close();
  dealAsking({ deal: byId("deal-number").value.replace(/[\s,#]/g, "") });
});

byId("copy-link").addEventListener("click", async () => {
  byId("share-link").select();
  try {
    await navigator.clipboard.writeText(byId("share-link").value);
    byId("copy-note").textContent = "Copied.";
  } catch {
    byId("copy-note").textContent = "The link is selected, ready for you to copy.";
  }
});
