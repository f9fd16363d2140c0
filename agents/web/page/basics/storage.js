// What the browser keeps. Each item has its own key and format, so one can fail and spare the rest.

import { notify } from "./notices.js";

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

function remove(name) {
  unsaved.delete(name);
  try {
    localStorage.removeItem(keyOf(name));
  } catch {
    // Storage that cannot be changed held nothing to remove.
  }
}

/** `upgrades` lists a function for each earlier format of the item, which turns it into the next. */
export function save(name, value, upgrades = []) {
  write(name, JSON.stringify({ ...value, format: upgrades.length + 1 }));
}

/** Move an item to `NAME.damaged`, where it harms nothing and can still be rescued. */
export function setAside(name) {
  damaged.add(name);
  write(`${name}.damaged`, read(name));
  remove(name);
}

/** The item in the latest format, or null if it is missing or cannot be read. */
function parse(name, isSound, upgrades) {
  try {
    let value = JSON.parse(read(name));
    upgrades.forEach((upgrade, at) => {
      if (value.format === at + 1) value = { ...upgrade(value), format: at + 2 };
    });
    return value.format === upgrades.length + 1 && isSound(value) ? value : null;
  } catch {
    return null; // not JSON, or so far from the format that the check itself failed
  }
}

/** The item, or null if there is none. One that `isSound` rejects is set aside. */
export function load(name, isSound, upgrades = []) {
  const value = parse(name, isSound, upgrades);
  if (!value && read(name) !== null) setAside(name);
  return value;
}

/**
 * Take out an item that was set aside although it is sound, or return null. A tab that has been
 * open since before an upgrade does that to a format which it does not know.
 */
export function takeBack(name, isSound, upgrades) {
  const value = parse(`${name}.damaged`, isSound, upgrades);
  if (value) remove(`${name}.damaged`);
  return value;
}

/** Call `listener` when another tab changes the item. */
export function onChangeElsewhere(name, listener) {
  addEventListener("storage", (event) => event.key === keyOf(name) && event.newValue && listener());
}
