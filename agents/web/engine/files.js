// @ts-check
// Reads the files of `data/`, and refuses any that is not the one that this export wrote.

import { DATA, URLS } from "./data.js";

/** @typedef {(name: string) => any} Reader Gives the bytes of a file, or a promise of them. */

const NODE_FILES = "node:fs/promises";

/**
 * @param {string | URL | undefined} baseUrl The address of `data/`, if it is not beside the code.
 * @returns {Reader}
 */
export const readerAt = (baseUrl) => async (name) => {
  const url = baseUrl ? new URL(`${String(baseUrl).replace(/\/$/, "")}/${name}`, globalThis.location?.href) : URLS[name]();
  if (url.protocol === "file:" && /** @type {any} */ (globalThis).process?.versions?.node) {
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ NODE_FILES)).readFile(url);
  }
  const response = await fetch(url, { cache: "no-cache" }); // a cache may hold another export's
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.arrayBuffer();
};

/**
 * The content of a file. Each is gzipped, so it ends in the CRC-32 and the size of its content,
 * which unpacking checks. `data.js` says what those must be.
 *
 * @param {Reader} read
 * @param {string} name
 */
export async function unpack(read, name) {
  try {
    const file = new Blob([await read(name)]);
    const trailer = new Uint8Array(await file.slice(-DATA.trailers[name].length).arrayBuffer());
    if (String(trailer) !== String(DATA.trailers[name])) throw new Error("it is not the file that was exported");
    return new Uint8Array(await new Response(file.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
  } catch (cause) {
    const advice = "Check that data/ is whole and of this export, or give load() a baseUrl or a read.";
    throw new Error(`The engine cannot use ${name}: ${/** @type {Error} */ (cause).message || "it is damaged"}. ${advice}`, { cause });
  }
}
