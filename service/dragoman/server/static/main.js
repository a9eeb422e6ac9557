// Starts the page, once the server has said what it offers.

import { ApiError, ask } from "./api.js";
import { byId } from "./dom.js";
import { hideError, showError } from "./notices.js";
import { Page } from "./page.js";

async function start() {
  hideError(); // with its button, which could otherwise start a second page
  try {
    new Page(...(await Promise.all([ask("languages"), ask("frontend/settings"), ask("formats")])));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    showError(error.message, { canRetry: true });
  }
}

byId("retry").onclick = start; // until the page has started, and takes the button over
start();
