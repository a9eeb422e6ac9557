// Translates a file: uploads its bytes, follows the server's progress, and fetches the result.

import { ApiError, anonymous } from "../api.js";
import { byId } from "../dom.js";
import { asFile } from "../files.js";
import { number } from "../messages.js";
import { pause } from "../timing.js";

const FIRST_POLL_MILLISECONDS = 100;
const SLOWEST_POLL_MILLISECONDS = 1000;
const FAILURES = 30; // in a row. A long job should outlast a restart of the network

/**
 * Resolves to {state, file, text}. The job is then deleted, but not its review, `state.review`.
 * `onState` hears of the job while it runs.
 */
export async function translateFile(api, file, parameters, signal, onState = () => {}) {
  const show = (label, share) => signal.aborted || showProgress(label, share);
  show("Uploading", 0);
  await check(file);
  signal.throwIfAborted();
  const onProgress = (share) => (share < 1 ? show("Uploading", share) : show("Reading"));
  let state = await api.upload(
    "documents",
    { ...parameters, review: true, file },
    { signal, onProgress },
  );
  const path = `documents/${state.id}`;
  const forget = () => api.discard(path);
  addEventListener("pagehide", forget);
  try {
    for (let wait = FIRST_POLL_MILLISECONDS; state.status !== "done"; wait *= 1.5) {
      signal.throwIfAborted();
      if (state.status === "error") throw failureOf(state);
      onState(state);
      show(...stageOf(state, parameters));
      await pause(Math.min(wait, SLOWEST_POLL_MILLISECONDS), signal);
      state = await persistently(() => api.get(path, {}, signal), signal);
    }
    show("Fetching the result");
    const { blob } = await persistently(() => api.download(`${path}/result`, signal), signal);
    return { state, ...(await asFile(blob, state.filename)) };
  } finally {
    removeEventListener("pagehide", forget);
    forget();
  }
}

/** Without a `share` the bar shows no measure, and without a `label` there is no bar. */
export function showProgress(label, share) {
  const bar = byId("progress");
  bar.hidden = !label;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
  byId("file-status").textContent =
    share === undefined ? label : `${label}: ${Math.floor(100 * share)}%`;
}

/** A browser whose upload is refused midway reports a lost connection, and not the reason. */
async function check(file) {
  const { max_file_bytes: limit } = (await anonymous.ask("info")).limits;
  if (file.size > limit) {
    const message = `${file.name} is larger than ${sizeOf(limit)}, the most that this server takes.`;
    throw new ApiError(`${message} Split it into smaller files.`, { code: "too_large" });
  }
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    const message = `${file.name} can't be read. If it has changed, open it again.`;
    throw new ApiError(message, { code: "unreadable_file" });
  }
}

function sizeOf(bytes) {
  const [unit, size] = bytes < 2 ** 20 ? ["KB", 2 ** 10] : ["MB", 2 ** 20];
  return `${number(Math.floor(bytes / size))} ${unit}`;
}

function stageOf({ status, progress }, { quality }) {
  if (status === "queued") return ["Waiting for its turn"];
  if (progress < 1) return ["Translating", progress];
  return [quality ? "Looking for doubtful sentences" : "Writing the file"];
}

function failureOf({ error, code, source, target }) {
  return new ApiError(error, { code, status: 500, details: { source, target } });
}

async function persistently(request, signal) {
  for (let failures = 1; ; failures++) {
    signal.throwIfAborted();
    try {
      return await request();
    } catch (error) {
      if (!error.temporary || failures >= FAILURES) throw error;
    }
    await pause(SLOWEST_POLL_MILLISECONDS, signal);
  }
}
