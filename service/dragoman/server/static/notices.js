// The error and the reason for a wait, which every view shows in the same place.

import { byId } from "./dom.js";
import { explain } from "./messages.js";

/** With `retry`, the error has a button that calls it. */
export function showError(message, retry = null) {
  byId("error").hidden = false;
  byId("error-message").textContent = message;
  byId("retry").hidden = !retry;
  byId("retry").onclick = () => {
    hideError();
    retry();
  };
}

export function hideError() {
  byId("error").hidden = true;
}

export function showWaiting(message, retry = null) {
  byId("waiting").hidden = !message;
  byId("restart").hidden = !retry;
  byId("restart").onclick = retry;
  const line = byId("waiting-message");
  if (line.textContent !== (message ?? "")) line.textContent = message; // or it is read out again
}

/** Runs `work`, and shows its failure. Resolves to whether it succeeded. */
export async function attempt(work) {
  hideError();
  try {
    await work();
    return true;
  } catch (error) {
    showError(explain(error), error.temporary ? () => attempt(work) : null);
    return false;
  }
}
