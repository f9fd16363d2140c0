// What the browser keeps. Each item has its own key and format, so one can fail and spare the rest.

import { notify } from "./notices.js";

const FORMAT = 1;
const keyOf = (name) => `ft-gym.${name}`;
const unsaved = new Map(); // stands in for storage that is full or forbidden

/** The names of the items that were found damaged on this visit. */
export const damaged = new Set();

function read(name) {
  try {
    return unsaved.get(name) ?? localStorage.getItem(keyOf(name));
  } catch {
    return null;
  }
}

function write(name, text) {
  try {
    localStorage.setItem(keyOf(name), text);
    unsaved.delete(name);
  } catch {
    if (!unsaved.has(name)) notify("This browser is not saving, so a reload will lose your game.");
    unsaved.set(name, text);
  }
}

export function save(name, value) {
  write(name, JSON.stringify({ ...value, format: FORMAT }));
}

/** Move an item to `NAME.damaged`, where it harms nothing and can still be rescued. */
export function setAside(name) {
  damaged.add(name);
  write(`${name}.damaged`, read(name));
  unsaved.delete(name);
  try {
    localStorage.removeItem(keyOf(name));
  } catch {
    // Storage that cannot be changed held nothing to remove.
  }
}

/** The item, or null if there is none. One that `isSound` rejects is set aside. */
export function load(name, isSound) {
  const text = read(name);
  if (text === null) return null;
  try {
    const value = JSON.parse(text);
    if (value.format === FORMAT && isSound(value)) return value;
  } catch {
    // Not JSON, or so far from the format that the check itself failed.
  }
  setAside(name);
  return null;
}

/** Call `listener` when another tab changes the item. */
export function onChangeElsewhere(name, listener) {
  addEventListener("storage", (event) => event.key === keyOf(name) && event.newValue && listener());
}
