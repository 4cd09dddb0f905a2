// Calls to our own API, as the signed-in person.

const TIMEOUT_MS = 20_000;

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status; // 0 when the server was not reached
  }

  /** Whether the same request may succeed later. */
  get isPassing() {
    return [0, 401, 408, 429].includes(this.status) || this.status >= 500;
  }
}

export const csrfToken = () => document.cookie.match(/(?:^|; )truemark_csrf=([^;]+)/)?.[1] ?? "";

export async function call(url, body = {}, { method = "POST", keepalive = false } = {}) {
  const isForm = body instanceof FormData;
  let response, reply;
  try {
    response = await fetch(url, {
      method,
      keepalive,
      headers: { "X-CSRFToken": csrfToken(), ...(!isForm && { "Content-Type": "application/json" }) },
      body: method === "GET" ? null : isForm ? body : JSON.stringify(body),
      signal: isForm ? null : AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.ok) return response.status === 204 ? null : await response.json();
    reply = await response.json().catch(() => null);
  } catch {
    throw new ApiError(0, "The server cannot be reached.");
  }
  if (response.status === 401) throw new ApiError(401, "You are signed out. Sign in again in another tab.");
  throw new ApiError(response.status, reply?.error?.message ?? `The server answered with status ${response.status}.`);
}

export const read = (url) => call(url, null, { method: "GET" });
