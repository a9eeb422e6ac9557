// Puts errors into words for the page's user. The server's own are for programmers and operators.

import { ApiError } from "./api.js";
import { nameOf } from "./language-names.js";

export const NEEDS_KEY = "Enter your API key above.";

const BY_CODE = {
  key_required: () => NEEDS_KEY,
  read_only_key: () => "Your key is read-only, so it can't change what is stored.",
  quota_exceeded: () =>
    "This would pass your key's quota for the month. Ask whoever runs this server to raise it.",
  review_not_found: () => "This review has expired or was deleted, or it belongs to another key.",
  stale_edit: ({ source, target }) => `Someone has stored “${target}” for “${source}”.`,
  database_unavailable: () => "The server can't reach its database. Try again in a moment.",
  unsupported_language: ({ source, target }, { subject = "text" }) =>
    `This ${subject} seems to be in ${nameOf(source)}, which this server can't translate into ` +
    `${nameOf(target)}. If it is in another language, choose that above.`,
  unsupported_file: ({ kind }, { name }) =>
    `${name} is ${kind}, which can't be translated. Open a document, such as a Word file or a ` +
    "PDF, or paste the text.",
  model_unavailable: ({ source, target }) =>
    `The server can't get its model${source ? ` for ${nameOf(source)} to ${nameOf(target)}` : ""}. ` +
    "Try again in a minute. If it keeps failing, tell whoever runs this server.",
};

/** `context` may have the `subject` that was sent, "text" or "file", and a file's `name`. */
export function explain(error, context = {}) {
  if (!(error instanceof ApiError)) {
    reportError(error);
    return "Something went wrong in this page.";
  }
  return BY_CODE[error.code]?.(error.details, context) ?? capitalise(error.message);
}

/** Leaves a message alone that begins with a name such as `notes.txt` or `beam_size`. */
export function capitalise(message) {
  return message.replace(/^[a-z](?=[a-z]*[ :])/, (letter) => letter.toUpperCase());
}

export const number = (value) => value.toLocaleString("en");

/** "1 term", "2,000 terms". */
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

export const date = (time) => new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium" });
