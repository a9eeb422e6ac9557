// Says why a translation is slow: a model is being downloaded, or the server has stopped answering.

import { ask } from "./api.js";
import { showWaiting } from "./notices.js";

const PIVOT = "en";
const PATIENCE_MILLISECONDS = 1500;
const PROBE_MILLISECONDS = 4000;

/** Resolves after a while, or at once when the signal aborts. */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", end);
  });
}

/** Keeps a notice up to date until the signal aborts. `otherwise` is shown if nothing is amiss. */
export async function explainWait(pickers, otherwise, signal) {
  signal.addEventListener("abort", () => showWaiting(null));
  for (;;) {
    await pause(PATIENCE_MILLISECONDS, signal);
    if (signal.aborted) return;
    const reason = await Promise.race([probe(pickers), pause(PROBE_MILLISECONDS, signal)]);
    if (signal.aborted) return;
    if (reason === undefined)
      showWaiting("The server is not answering. Still waiting…", { canRetry: true });
    else showWaiting(reason || otherwise);
  }
}

/** The reason for the wait; empty if there is none, and undefined if the server is unwell. */
async function probe(pickers) {
  try {
    const [info] = await Promise.all([ask("info"), ask("health")]);
    if (info.key_required) return ""; // such a server does not say what it has downloaded
    const pairs = info.models.flatMap((model) => model.pairs);
    const missing = missingLanguages(pairs, pickers.source, pickers.target);
    const names = missing.map((code) => pickers.nameOf(code)).join(" and ");
    return names && `The server is downloading its model for ${names}. This happens only once.`;
  } catch {
    return undefined;
  }
}

function missingLanguages(pairs, source, target) {
  const has = (from, to) =>
    from === to || pairs.some((pair) => `${pair}-`.startsWith(`${from}-${to}-`));
  if (has(source, target)) return [];
  return [
    source === "auto" || has(source, PIVOT) ? [] : source,
    has(PIVOT, target) ? [] : target,
  ].flat();
}
