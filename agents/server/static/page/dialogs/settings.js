// The player's choice of rules and looks.

import { byId, html } from "../../dom.js";
import { about } from "../game/about.js";
import { openDialog } from "../basics/dialogs.js";
import * as game from "../game/game.js";
import { load, save } from "../basics/storage.js";
import { inTurn } from "../basics/turns.js";
import { variantTitle } from "../basics/words.js";

const DEFAULTS = {
  variant: "forty-thieves",
  capacity: null,
  auto_home: "aces-twos",
  four_colours: false,
};
const form = byId("settings-form");

export const settings = { ...DEFAULTS };

const offers = (name, value) =>
  [...form.elements[name].options].some((option) => option.value === (value ?? ""));

export function loadSettings() {
  const options = about.variants.map(({ name, columns, depth, build, ranks }) => {
    const shape = `${columns} × ${depth}, ${build === "suit" ? "in suit" : "alternating"}`;
    const extra = ranks < 13 ? `, Ace to ${ranks}` : "";
    return html("option", { value: name }, `${variantTitle(name)} (${shape}${extra})`);
  });
  form.elements.variant.replaceChildren(...options);
  const isSound = (saved) =>
    ["variant", "capacity", "auto_home"].every((name) => offers(name, saved[name]));
  const saved = load("settings", isSound) ?? DEFAULTS;
  for (const name in DEFAULTS) settings[name] = saved[name] ?? DEFAULTS[name];
  document.body.classList.toggle("four-colours", Boolean(settings.four_colours));
}

export function openSettings() {
  for (const name of ["variant", "capacity", "auto_home"]) {
    form.elements[name].value = settings[name] ?? "";
  }
  form.elements.four_colours.checked = settings.four_colours;
  byId("settings-note").textContent = "";
  openDialog("settings");
}

/** Bring a changed rule into the game on the table, if that costs the player nothing. */
async function applyNow(name) {
  if (name !== "variant") return game.changeRules({ [name]: settings[name] });
  if (game.inProgress()) return false;
  const { variant, capacity, auto_home } = settings;
  await game.start({ deal: game.record.deal, variant, capacity, auto_home });
  return true;
}

form.addEventListener("change", ({ target }) => {
  settings[target.name] = target.type === "checkbox" ? target.checked : target.value || null;
  save("settings", settings);
  document.body.classList.toggle("four-colours", settings.four_colours);
  if (target.name === "four_colours") return;
  byId("settings-note").textContent = "";
  inTurn(async () => {
    byId("settings-note").textContent = (await applyNow(target.name))
      ? "Saved, and in force now."
      : "Saved for your next deal. This one keeps the rules that it was played under.";
  });
});
