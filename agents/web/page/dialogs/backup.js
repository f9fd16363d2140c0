// @ts-check
// Saves all that the browser keeps to a file, and adds such a file to it.

import { ask } from "../basics/dialogs.js";
import { byId, html } from "../basics/dom.js";
import { allItems, readItems, saveItems } from "../basics/storage.js";
import { inTurn } from "../basics/turns.js";
import { counted } from "../basics/words.js";
import * as game from "../game/game.js";
import { showLooks } from "../game/settings.js";

const [KIND, FORMAT, MOST_MB] = ["ft-gym games", 1, 20];

/** @type {(text: string) => void} */
const tell = (text) => byId("backup-note").replaceChildren(text);

export function saveToFile() {
  const items = { ...allItems(), game: { ...allItems().game, seconds: game.seconds() } };
  const href = URL.createObjectURL(new Blob([JSON.stringify({ kind: KIND, format: FORMAT, items })]));
  html("a", { href, download: "forty-thieves.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @type {(file: File) => Promise<string>} Unlike `file.text()`, it heeds the BOM of UTF-16. */
function textOf(file) {
  const reader = new FileReader();
  reader.readAsText(file);
  return new Promise((resolve) => (reader.onloadend = () => resolve(String(reader.result))));
}

/**
 * The items of a file, or why it cannot be used.
 *
 * @param {File} file
 * @returns {Promise<any>}
 */
async function itemsOf(file) {
  if (file.size > MOST_MB * 2 ** 20) return `is larger than ${MOST_MB} MB`;
  const saved = await textOf(file).then(JSON.parse).catch(() => null);
  if (saved?.kind !== KIND) return "is damaged, or was not saved by this game";
  /** @type {any} */
  const items = saved.format > FORMAT ? "newer" : saved.format === FORMAT && readItems(saved.items);
  if (items === "newer") return "was saved by a newer version of this game";
  if (!items) return "is damaged";
  return !items.game || (await game.replay(items.game)) ? items : "holds a game that cannot be played here";
}

/**
 * The games of both lists, once each by `key`. Of two that share it, ours stays unless only theirs is won.
 *
 * @type {(theirs: any, ours: any, key: string) => any}
 */
function merged(theirs, ours, key) {
  const games = new Map();
  for (const one of [...(theirs?.games ?? []), ...(ours?.games ?? [])]) {
    if (one.won || !games.get(one[key])?.won) games.set(one[key], one);
  }
  return { ...theirs, ...ours, games: [...games.values()] };
}

/** @param {File} file */
export async function loadFromFile(file) {
  /** @type {any} */
  const items = await inTurn(() => itemsOf(file));
  if (typeof items !== "object") return tell(`${file.name} ${items ?? "could not be checked"}, so nothing was changed.`);
  if (items.game && game.hasHistory() && /** @type {any} */ (game.view).status === "playing") {
    const text = "Its statistics are added either way.";
    const answer = await ask("Which game should be on the table?", text, { keep: "This one", load: "The file's" });
    if (!answer) return;
    if (answer === "keep") delete items.game;
  }
  const { results, dailies } = allItems();
  const added = { results: merged(items.results, results, "id"), dailies: merged(items.dailies, dailies, "daily") };
  saveItems({ ...items, ...added });
  showLooks();
  await inTurn(game.catchUp);
  tell(`Loaded ${file.name}, with ${counted(added.results.games.length - (results?.games.length ?? 0), "new result")}.`);
}
