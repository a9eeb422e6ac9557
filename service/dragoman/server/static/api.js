// The server's routes. A failure is thrown as an ApiError whose message is fit to show.

const UNREACHABLE = "The server can't be reached.";
const QUICK_MILLISECONDS = 10_000; // for routes that do no work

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

/** Asks a route that answers at once, such as `languages`. */
export const ask = (path, key) =>
  call(path, { key, signal: AbortSignal.timeout(QUICK_MILLISECONDS) });

export function post(path, parameters, key, signal) {
  const headers = { "Content-Type": "application/json" };
  return call(path, { method: "POST", headers, body: JSON.stringify(parameters), key, signal });
}

export const fetchDocument = (id, key, signal) => call(`documents/${id}`, { key, signal });

export async function fetchResult(id, key, signal) {
  const response = await send(`documents/${id}/result`, { key, signal });
  return response.blob().catch(unreachable);
}

/** If this fails, the server deletes the document when it expires. */
export function deleteDocument(id, key) {
  send(`documents/${id}`, { method: "DELETE", key, keepalive: true }).catch(() => {});
}

/** Resolves to the new document's state. Only XMLHttpRequest reports how far an upload has come. */
export function uploadDocument(file, parameters, key, signal, onProgress) {
  const form = new FormData();
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== undefined)
      form.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  form.set("file", file);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    let isSent = false;
    request.open("POST", "documents");
    request.responseType = "json";
    for (const header of Object.entries(authorisation(key))) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.upload.onload = () => (isSent = true);
    request.onloadend = () => {
      const { status, response } = request;
      if (status === 202 && response) resolve(response);
      else if (status) reject(refusal(status, response, request.getResponseHeader("Retry-After")));
      else reject(new ApiError(UNREACHABLE));
    };
    // Once it is sent, only the reply tells which document to delete.
    signal.addEventListener("abort", () => isSent || request.abort());
    request.send(form);
  });
}

async function call(path, options) {
  const response = await send(path, options);
  return response.json().catch(unreachable);
}

async function send(path, { key, headers, ...options }) {
  const request = { ...options, headers: { ...headers, ...authorisation(key) } };
  const response = await fetch(path, request).catch(unreachable);
  if (response.ok) return response;
  const body = await response.json().catch(() => null); // a proxy's error page is not JSON
  throw refusal(response.status, body, response.headers.get("Retry-After"));
}

function authorisation(key) {
  if (/[^ -~]/.test(key ?? "")) throw new ApiError("That is not an API key.", { status: 403 });
  return key ? { Authorization: `Bearer ${key}` } : {};
}

function refusal(status, body, retryAfter) {
  const message = body?.error ?? body?.message ?? `The server answered with status ${status}.`;
  return new ApiError(message, { status, retryAfter: Number(retryAfter) || 0 });
}

function unreachable(error) {
  throw new ApiError(error.name === "TimeoutError" ? "The server is not answering." : UNREACHABLE);
}
