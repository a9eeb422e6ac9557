// The error and the warnings beneath the panes.

import { byId, element } from "./dom.js";

export function showError(message, { canRetry = false } = {}) {
  byId("error").hidden = false;
  byId("retry").hidden = !canRetry;
  // The server's messages begin in lower case.
  byId("error-message").textContent = capitalise(message);
}

export function hideError() {
  byId("error").hidden = true;
}

export function showWarnings(messages) {
  const items = [...new Set(messages)].map((message) =>
    element("li", { className: "notice warning" }, capitalise(message)),
  );
  byId("warnings").replaceChildren(...items);
}

/** Leaves a message alone that begins with a name such as `notes.txt` or `beam_size`. */
function capitalise(message) {
  return message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}
