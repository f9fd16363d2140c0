// The dialog of settings. It opens on the rules in force, and notes where the next deal's differ.

import { byId, html } from "../basics/dom.js";
import { openDialog } from "../basics/dialogs.js";
import { onChangeElsewhere } from "../basics/storage.js";
import { inTurn } from "../basics/turns.js";
import { AUTO_HOME_WORDS, CAPACITY_WORDS, variantTitle } from "../basics/words.js";
import { about } from "../game/about.js";
import * as game from "../game/game.js";
import { changeSetting, settings } from "../game/settings.js";
import { dealAsking } from "./deals.js";

const RULES = ["variant", "capacity", "auto_home"];
const form = byId("settings-form");

const chosen = (name) => form.elements[name].value || null;
const chosenRules = () => Object.fromEntries(RULES.map((name) => [name, chosen(name)]));
const isBuiltIn = (variant) => about.variants.some(({ name }) => name === variant);

const WORDS = {
  variant: variantTitle,
  capacity: (capacity) => CAPACITY_WORDS[capacity] ?? "As usual for the variant",
  auto_home: (autoHome) => AUTO_HOME_WORDS[autoHome],
};

function variantLabel({ name, columns, depth, build, ranks }) {
  const shape = `${columns} × ${depth}, ${build === "suit" ? "in suit" : "alternating"}`;
  return `${variantTitle(name)} (${shape}${ranks < 13 ? `, Ace to ${ranks}` : ""})`;
}

function fillOptions() {
  const option = (value, label, disabled) => html("option", { value, disabled }, label);
  const listed = (name, values) => values.map((value) => option(value, WORDS[name](value)));
  const { variant, capacity, auto_home: autoHome } = form.elements;
  const onTable = game.record.variant;
  variant.replaceChildren(...about.variants.map((each) => option(each.name, variantLabel(each))));
  if (!isBuiltIn(onTable)) variant.append(option(onTable, variantTitle(onTable), true));
  capacity.replaceChildren(...listed("capacity", ["", ...Object.keys(CAPACITY_WORDS)]));
  autoHome.replaceChildren(...listed("auto_home", Object.keys(AUTO_HOME_WORDS)));
}

/** What to say under a rule's field, where the field alone does not tell it all. */
function remark(name) {
  const [inForce, next] = [game.view.position[name], settings()[name]];
  if (chosen(name) !== game.record[name]) return [`This game keeps: ${WORDS[name](inForce)}.`];
  if (chosen(name) === next) return chosen(name) ? [] : [`In this game: ${WORDS[name](inForce)}.`];
  function keep() {
    changeSetting(name, chosen(name));
    showRemarks();
  }
  const words = `Next deal: ${WORDS[name](next)}. `;
  if (name === "variant" && !isBuiltIn(inForce)) return [words];
  return [words, html("button", { type: "button", class: "link", click: keep }, "Keep this rule instead")];
}

function showRemarks() {
  for (const name of RULES) form.querySelector(`[data-remark=${name}]`).replaceChildren(...remark(name));
  byId("deal-again").hidden = RULES.every((name) => chosen(name) === game.record[name]);
}

function showRulesInForce() {
  fillOptions();
  for (const name of RULES) form.elements[name].value = game.record[name] ?? "";
  for (const box of form.querySelectorAll("[type=checkbox]")) box.checked = settings()[box.name];
  byId("settings-note").textContent = "";
  showRemarks();
}

export function openSettings() {
  showRulesInForce();
  openDialog("settings");
}

/** Bring a changed rule into the game on the table, if that costs the player nothing. */
async function applyNow(name, value) {
  if (value === game.record[name]) return true;
  if (name !== "variant") return game.changeRules({ [name]: value });
  if (game.hasHistory() || game.record.started) return false;
  const { deal, capacity, auto_home } = game.record;
  return game.start({ deal, variant: value, capacity, auto_home });
}

form.addEventListener("change", ({ target }) => {
  if (target.type === "checkbox") return changeSetting(target.name, target.checked);
  const value = chosen(target.name);
  changeSetting(target.name, value);
  byId("settings-note").textContent = "";
  inTurn(async () => {
    byId("settings-note").textContent = (await applyNow(target.name, value))
      ? "Saved, and in force now."
      : "Saved for your next deal, as it would change the moves that you have made in this one.";
  }).then(showRemarks);
});

byId("deal-again").addEventListener("click", () => {
  byId("settings").close();
  dealAsking({ deal: game.record.deal, ...chosenRules() });
});

const refresh = () => byId("settings").open && showRulesInForce();
onChangeElsewhere("settings", refresh);
game.onChange(({ elsewhere }) => elsewhere && refresh());
