// @ts-check
// The sign that an answer is overdue, with a button to stop waiting for it.

const GRACE_SECONDS = 1.5;

const sign = /** @type {HTMLElement} */ (document.getElementById("waiting"));

/** @type {Set<() => void>} For each overdue answer, what gives up on it. */
const overdue = new Set();

/**
 * Show the sign for as long as `answer` is overdue.
 *
 * @template T
 * @param {Promise<T>} answer
 * @param {number} seconds How long the work was allowed to take.
 * @param {() => void} giveUp Makes `answer` fail. It is called if the player stops waiting.
 * @returns {Promise<T>}
 */
export function waitFor(answer, seconds, giveUp) {
  const show = () => (sign.hidden = overdue.size === 0);
  const timer = setTimeout(() => overdue.add(giveUp) && show(), 1000 * (seconds + GRACE_SECONDS));
  return answer.finally(() => {
    clearTimeout(timer);
    overdue.delete(giveUp);
    show();
  });
}

sign.querySelector("button")?.addEventListener("click", () => overdue.forEach((giveUp) => giveUp()));
