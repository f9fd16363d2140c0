// Calls the server. Paths are relative, so the page also works behind a prefix.

export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }

  /** Whether the server found fault with the request, so that sending it again is no use. */
  get refused() {
    return this.status === 413 || this.status === 422;
  }
}

const PATIENCE_SECONDS = 90; // beyond any time that the request gives the solver

/** GET `route`, or POST `body` to it. Once `signal` is aborted, this throws its reason. */
export async function call(route, body, signal) {
  const timeout = AbortSignal.timeout(Math.ceil(1000 * (PATIENCE_SECONDS + (body?.seconds ?? 0))));
  const signals = [timeout, signal].filter(Boolean);
  const options = { signal: AbortSignal.any?.(signals) ?? signals.at(-1) };
  if (body) {
    options.method = "POST";
    options.headers = { "Content-Type": "application/json" };
    options.body = JSON.stringify(body);
  }
  let response;
  try {
    response = await fetch(`v1/${route}`, options);
  } catch {
    signal?.throwIfAborted();
    throw new ApiError("The server cannot be reached. Your game is safe; try again in a moment.");
  }
  const answer = await response.json().catch(() => null);
  signal?.throwIfAborted();
  if (response.ok && answer) return answer;
  throw new ApiError(answer?.detail ?? `The server answered ${response.status}.`, response.status);
}
