// The server's routes. A failure is thrown as an ApiError whose message is fit to show.

export class ApiError extends Error {
  constructor(message, { status = 0, retryAfter = 0 } = {}) {
    super(message);
    this.status = status; // 0 if no reply came
    this.retryAfter = retryAfter; // seconds
  }

  /** Whether the same request could succeed later. */
  get temporary() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const fetchLanguages = () => call("languages");

export const fetchSettings = () => call("frontend/settings");

export const fetchFormats = () => call("formats");

/** Has the server read a file's bytes as text. */
export function fetchText(file, key) {
  const body = new FormData();
  body.set("file", file);
  if (key) body.set("api_key", key);
  return call("read_file", { method: "POST", body });
}

export function fetchTranslation(parameters, signal) {
  const headers = { "Content-Type": "application/json" };
  return call("translate", { method: "POST", headers, body: JSON.stringify(parameters), signal });
}

async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new ApiError("The server can't be reached.");
  });
  // A proxy's error page is not JSON.
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new ApiError(body?.error ?? `The server answered with status ${response.status}.`, {
    status: response.status,
    retryAfter: Number(response.headers.get("Retry-After")) || 0,
  });
}
