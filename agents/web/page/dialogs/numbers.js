// The lower half of the dialog of deals: any deal by its number, and a link to the one in play.

import { byId, html } from "../basics/dom.js";
import { inTurn } from "../basics/turns.js";
import { variantTitle } from "../basics/words.js";
import { about } from "../game/about.js";
import * as game from "../game/game.js";
import { shareLink } from "../game/links.js";
import { dealAsking, rulesFor } from "./deals.js";

const DIGIT_GROUPING = /(?<=\d)[\s,]+(?=\d)/g;
const field = byId("deal-number");
const variants = byId("deal-variant");

export function showNumberAndLink() {
  const names = new Set([...about.variants.map(({ name }) => name), game.record.variant]);
  variants.replaceChildren(...[...names].map((value) => html("option", { value }, variantTitle(value))));
  variants.value = game.record.variant;
  field.value = game.record.deal;
  byId("share-link").value = shareLink();
  byId("deal-note").textContent = byId("copy-note").textContent = "";
}

// The server judges the number, and before the player is asked to leave a game for it.
byId("deal-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const choice = { deal: field.value.trim().replace(DIGIT_GROUPING, ""), variant: variants.value };
  const explain = (error) => void (byId("deal-note").textContent = error.message);
  if (!(await inTurn(() => game.lookUp(rulesFor(choice)).catch(explain)))) return;
  byId("deals").close();
  dealAsking(choice);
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
