// Calls the server's routes. A failure is thrown as an ApiError, which messages.js puts into words.

const QUICK_MILLISECONDS = 10_000; // for routes that do no work

export class ApiError extends Error {
  /** `details` is the rest of the server's reply. The page adds the code `unreachable`. */
  constructor(message, { code, status = 0, retryAfter = 0, details = {} }) {
    super(message);
    this.code = code;
    this.status = status; // 0 if no reply came
    this.retryAfter = retryAfter; // seconds
    this.details = details;
  }

  /** Whether the same request could succeed soon. */
  get temporary() {
    if (this.code === "quota_exceeded") return false;
    return this.code === "unreachable" || this.status === 429 || this.status >= 500;
  }
}

/** The server, as one key sees it. */
export class Api {
  #key;

  constructor(key = "") {
    this.#key = key;
  }

  /** Asks a route that answers at once, such as `languages`. */
  ask(path, query = {}) {
    return this.get(path, query, AbortSignal.timeout(QUICK_MILLISECONDS));
  }

  get(path, query = {}, signal = null) {
    const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
    return this.send(
      "GET",
      given.length ? `${path}?${new URLSearchParams(given)}` : path,
      undefined,
      signal,
    );
  }

  async send(method, path, body, signal) {
    const headers = body && { "Content-Type": "application/json" };
    const response = await this.#fetch(path, {
      method,
      headers,
      body: JSON.stringify(body),
      signal,
    });
    return response.status === 204 ? null : response.json().catch(unreachable);
  }

  /** Resolves to {blob, headers}, and only if all of the file has arrived. */
  async download(path, signal) {
    const response = await this.#fetch(path, { signal });
    return { blob: await response.blob().catch(unreachable), headers: response.headers };
  }

  /** Deletes something even as the page closes. If that fails, it expires. */
  discard(path) {
    this.#fetch(path, { method: "DELETE", keepalive: true }).catch(() => {});
  }

  /** Posts a form with files. Only XMLHttpRequest reports how far an upload has come. */
  upload(path, fields, { signal, onProgress } = {}) {
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) {
      const isPlain = typeof value === "string" || value instanceof File;
      if (value !== undefined) form.set(name, isPlain ? value : JSON.stringify(value));
    }
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      let isSent = false;
      request.open("POST", path);
      request.responseType = "json";
      for (const header of Object.entries(this.#authorisation)) request.setRequestHeader(...header);
      request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
      request.upload.onload = () => (isSent = true);
      request.onloadend = () => {
        const { status, response } = request;
        if (status && status < 300 && response) resolve(response);
        else if (status)
          reject(refusal(status, response, request.getResponseHeader("Retry-After")));
        else reject(lostConnection());
      };
      // Once it is sent, only the reply tells which document to delete.
      signal?.addEventListener("abort", () => isSent || request.abort());
      request.send(form);
    });
  }

  async #fetch(path, { headers, ...options }) {
    const request = { ...options, headers: { ...headers, ...this.#authorisation } };
    const response = await fetch(path, request).catch(unreachable);
    if (response.ok) return response;
    const body = await response.json().catch(() => null); // a proxy's error page is not JSON
    throw refusal(response.status, body, response.headers.get("Retry-After"));
  }

  get #authorisation() {
    if (/[^ -~]/.test(this.#key))
      throw new ApiError("That is not an API key.", { code: "wrong_key", status: 403 });
    return this.#key ? { Authorization: `Bearer ${this.#key}` } : {};
  }
}

export const anonymous = new Api();

function refusal(status, body, retryAfter) {
  const { error, message = error, code, ...details } = body ?? {};
  const text = message ?? `The server answered with status ${status}.`;
  return new ApiError(text, { code, status, retryAfter: Number(retryAfter) || 0, details });
}

function lostConnection(message = "The server can't be reached.") {
  return new ApiError(message, { code: "unreachable" });
}

function unreachable(error) {
  throw lostConnection(error.name === "TimeoutError" ? "The server is not answering." : undefined);
}
