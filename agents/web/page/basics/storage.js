// What the browser keeps. Each item has its own key and format, so one can fail and spare the rest.

import { notify } from "./notices.js";

// Storage belongs to a whole host, which may have the page under several paths.
const { pathname } = new URL(".", location.href);
export const keyOf = (name) => `ft-gym.${name}${pathname === "/" ? "" : `@${pathname}`}`;

const formats = new Map(); // for each item that has been loaded, its `isSound` and its `upgrades`
const unsaved = new Map(); // stands in for storage that is full or forbidden

/** The names of the items that were found damaged on this visit. */
export const damaged = new Set();

function read(name, key = keyOf(name)) {
  try {
    return unsaved.get(name) ?? localStorage.getItem(key);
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

/** An item in the latest format, or null if its text is missing or cannot be read. */
function parse(text, isSound, upgrades) {
  try {
    let value = JSON.parse(text);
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
  formats.set(name, [isSound, upgrades]);
  const value = parse(read(name), isSound, upgrades);
  if (!value && read(name) !== null) setAside(name);
  return value;
}

/**
 * Take out an item that was set aside although it is sound, or return null. A tab that has been
 * open since before an upgrade does that to a format which it does not know.
 */
export function takeBack(name, isSound, upgrades) {
  const value = parse(read(`${name}.damaged`), isSound, upgrades);
  if (value) remove(`${name}.damaged`);
  return value;
}

/** Call `listener` when another tab changes the item. */
export function onChangeElsewhere(name, listener) {
  addEventListener("storage", (event) => event.key === keyOf(name) && event.newValue && listener());
}

/** Every item that is stored, by its name. */
export function allItems() {
  return Object.fromEntries([...formats].map(([name, format]) => [name, load(name, ...format)]).filter(([, item]) => item));
}

/** What `allItems` once gave, in the latest formats. It is null if any is damaged, or else "newer". */
export function readItems(items) {
  if (!items || !Object.keys(items).length) return null;
  const found = {};
  for (const [name, item] of Object.entries(items)) {
    if (!formats.has(name) || item?.format > formats.get(name)[1].length + 1) return "newer";
    if (!(found[name] = parse(JSON.stringify(item), ...formats.get(name)))) return null;
  }
  return found;
}

export function saveItems(items) {
  for (const [name, item] of Object.entries(items)) save(name, item, formats.get(name)[1]);
}

// Under a path, the page begins with a copy of what earlier versions kept for the whole host.
if (pathname !== "/" && !read("copied")) {
  for (const name of ["game", "dailies", "results", "results.damaged", "settings"]) {
    const earlier = read(name, `ft-gym.${name}`);
    if (earlier && !read(name)) write(name, earlier);
  }
  if (!unsaved.size) write("copied", "true");
}
