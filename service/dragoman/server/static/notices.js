// The error, the reason for a wait, and the warnings.

import { byId, element } from "./dom.js";

const MOST_WARNINGS = 200;

export function showError(message, { canRetry = false } = {}) {
  byId("error").hidden = false;
  byId("retry").hidden = !canRetry;
  // The server's messages begin in lower case.
  byId("error-message").textContent = capitalise(message);
}

export function hideError() {
  byId("error").hidden = true;
}

export function showWaiting(message, { canRetry = false } = {}) {
  byId("waiting").hidden = !message;
  byId("restart").hidden = !canRetry;
  const line = byId("waiting-message");
  if (line.textContent !== (message ?? "")) line.textContent = message; // or it is read out again
}

/** Each warning is {code, message, place, quality}. Those with a score come last, worst first. */
export function showWarnings(warnings) {
  const shown = warnings
    .filter(({ code }) => code !== "too_short_to_judge")
    .sort((first, second) => (first.quality ?? -1) - (second.quality ?? -1));
  const lines = [
    ...new Set(shown.map(({ message, place }) => (place ? `${place}: ${message}` : message))),
  ];
  const hidden = lines.length - MOST_WARNINGS;
  if (hidden > 0) lines.splice(MOST_WARNINGS, hidden, `and ${hidden.toLocaleString("en")} more`);
  const items = lines.map((line) =>
    element("li", { className: "notice warning" }, capitalise(line)),
  );
  byId("warnings").replaceChildren(...items);
}

/** Leaves a message alone that begins with a name such as `notes.txt` or `beam_size`. */
function capitalise(message) {
  return message.replace(/^[a-z](?=[a-z]*[ :])/, (letter) => letter.toUpperCase());
}
