// The player's choice of rules for new deals, of looks and of what a tap does. Each has a default.

import { load, onChangeElsewhere, save } from "../basics/storage.js";
import { AUTO_HOME_WORDS, CAPACITY_WORDS } from "../basics/words.js";
import { about } from "./about.js";

const DEFAULTS = {
  capacity: null, // the variant's usual one
  auto_home: "aces-twos",
  four_colours: false,
  one_tap: true,
};

// A variant is judged only by its spelling, as it may be one that another site offers.
const isSound = ({ variant, capacity, auto_home, four_colours = false, one_tap = true }) =>
  variant.match(/^[a-z\d=,-]+$/) &&
  [four_colours, one_tap].every((flag) => typeof flag === "boolean") &&
  (!capacity || Object.hasOwn(CAPACITY_WORDS, capacity)) &&
  Object.hasOwn(AUTO_HOME_WORDS, auto_home);

/** Read afresh each time, as another tab may have changed them. A site may offer only some variants. */
export function settings() {
  const saved = load("settings", isSound);
  const { name } = about.variants.find((row) => row.name === saved?.variant) ?? about.variants[0];
  return { ...DEFAULTS, ...saved, variant: name };
}

export function showLooks() {
  document.body.classList.toggle("four-colours", Boolean(settings().four_colours));
}

export function changeSetting(name, value) {
  save("settings", { ...settings(), [name]: value });
  showLooks();
}

onChangeElsewhere("settings", () => about && showLooks());
