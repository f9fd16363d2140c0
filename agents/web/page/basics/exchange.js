// @ts-check
// The one module that knows of a server. The exported site has another in its place.
// Paths are relative, so the page also works behind a prefix.

export const UNANSWERED = "The server cannot be reached. Your game is safe; try again in a moment.";

/**
 * GET a route, or POST `body` to it.
 *
 * @param {string} route
 * @param {unknown} body
 * @param {AbortSignal} signal
 * @returns {Promise<{status: number, answer: any}>} The answer is null if it is no JSON.
 */
export async function exchange(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const post = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const response = await fetch(`v1/${route}`, { signal, ...post });
  const answer = await response.json().catch(() => null);
  signal.throwIfAborted();
  return { status: response.status, answer };
}
