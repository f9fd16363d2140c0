// Calls the server. Paths are relative, so the page also works behind a prefix.

export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

const TIMEOUT_MS = 90_000;

/** GET `route`, or POST `body` to it. */
export async function call(route, body, signal) {
  const signals = [AbortSignal.timeout(TIMEOUT_MS), signal].filter(Boolean);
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
    throw new ApiError("The server cannot be reached. Your game is safe; try again in a moment.");
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new ApiError(answer?.detail ?? `The server answered ${response.status}.`, response.status);
}
