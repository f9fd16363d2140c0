// @ts-check
// Puts a list of questions to an exported engine, in Node or in a browser.

/**
 * @param {string} url That of the engine's `index.js`.
 * @param {[string, ...unknown[]][]} questions Each is the name of a method, and its arguments.
 */
export async function ask(url, questions) {
  const engine = await (await import(url)).load();
  const [answers, seconds] = [/** @type {unknown[]} */ ([]), /** @type {number[]} */ ([])];
  for (const [method, ...given] of questions) {
    const started = performance.now();
    answers.push(await engine[method](...given).catch((/** @type {Error} */ error) => ({ [error.name]: error.message })));
    seconds.push((performance.now() - started) / 1000);
  }
  return { answers, seconds, bytes: engine.bytes };
}
