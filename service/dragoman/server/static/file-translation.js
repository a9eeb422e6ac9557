// Translates a file: uploads its bytes, follows the server's progress, and fetches the result.

import {
  ApiError,
  ask,
  deleteDocument,
  fetchDocument,
  fetchResult,
  uploadDocument,
} from "./api.js";
import { byId } from "./dom.js";
import { pause } from "./waiting.js";

const FIRST_POLL_MILLISECONDS = 100;
const SLOWEST_POLL_MILLISECONDS = 1000;
const FAILED_POLLS = 30; // in a row. A long job should outlast a restart of the network
const LARGEST_PREVIEW_BYTES = 500_000;
const BYTE_ORDER_MARK = "\ufeff";

/** Resolves to {state, file, text}. `text` is the result itself, if it is text and not too long. */
export async function translateFile(file, parameters, key, signal) {
  const show = (label, share) => signal.aborted || showProgress(label, share);
  show("Uploading", 0);
  await check(file);
  signal.throwIfAborted();
  const sent = (share) => (share < 1 ? show("Uploading", share) : show("Reading"));
  const { id } = await uploadDocument(file, parameters, key, signal, sent);
  const forget = () => deleteDocument(id, key);
  addEventListener("pagehide", forget);
  try {
    const state = await follow(id, key, signal, show);
    show("Fetching the result");
    return { state, ...(await asFile(await fetchResult(id, key, signal), state.filename)) };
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
  const refuse = (message) => {
    throw new ApiError(message, { status: 400 });
  };
  const { max_file_bytes: limit } = (await ask("info")).limits;
  if (file.size > limit)
    refuse(`${file.name} is over the limit of ${limit.toLocaleString("en")} bytes.`);
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      refuse(`${file.name} can't be read. If it has changed, open it again.`);
    });
}

async function follow(id, key, signal, show) {
  let failures = 0;
  for (
    let wait = FIRST_POLL_MILLISECONDS;
    ;
    wait = Math.min(1.5 * wait, SLOWEST_POLL_MILLISECONDS)
  ) {
    await pause(wait, signal);
    signal.throwIfAborted();
    const state = await fetchDocument(id, key, signal).catch((error) => {
      if (!error.temporary || ++failures >= FAILED_POLLS) throw error;
    });
    if (!state) continue;
    failures = 0;
    if (state.status === "done") return state;
    if (state.status === "error") throw new ApiError(state.error, { status: 500 });
    if (state.status === "queued") show("Waiting for its turn");
    else show("Translating", state.progress);
  }
}

async function asFile(blob, name) {
  // The server writes all text as UTF-8. Office files and books are zip archives.
  const isText = (await blob.slice(0, 4).text()) !== "PK\x03\x04";
  const text = isText ? await blob.text() : "";
  // A browser takes a saved page that declares no charset for Windows-1252, unless it has this mark.
  const isUndeclared =
    blob.type.startsWith("text/html") && !/<meta[^>]+charset/i.test(text.slice(0, 1024));
  const content = isUndeclared && /[^\0-\x7f]/.test(text) ? BYTE_ORDER_MARK + text : blob;
  const file = new File([content], name, { type: "application/octet-stream" });
  return { file, text: blob.size <= LARGEST_PREVIEW_BYTES ? text : "" };
}
