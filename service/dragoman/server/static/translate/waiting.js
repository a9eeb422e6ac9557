// Says why a translation is slow: a model is being downloaded, or the server has stopped answering.

import { anonymous } from "../api.js";
import { nameOf } from "../language-names.js";
import { showWaiting } from "../notices.js";
import { pause } from "../timing.js";
import { AUTO } from "./languages.js";

const PIVOT = "en";
const PATIENCE_MILLISECONDS = 1500;
const PROBE_MILLISECONDS = 4000;
const FOR_QUALITY =
  "Looking for doubtful sentences takes longer. The first time, the server downloads a model for it.";
const WITH_KEYS = "Still translating. The first use of a language can take a minute.";

/**
 * Keeps a notice up to date until the signal aborts. `work` has the request's `source`, `target` and
 * `quality`, and may change meanwhile: `showsProgress` once a file's progress says enough.
 */
export async function explainWait(work, { detect, restart }, signal) {
  signal.addEventListener("abort", () => showWaiting(null));
  for (;;) {
    await pause(PATIENCE_MILLISECONDS, signal);
    if (signal.aborted) return;
    const reason = await Promise.race([probe(work, detect), pause(PROBE_MILLISECONDS, signal)]);
    if (signal.aborted) return;
    if (reason === undefined) showWaiting("The server is not answering. Still waiting…", restart);
    else showWaiting(work.showsProgress ? "" : reason);
  }
}

/** The reason for the wait, or undefined if the server is unwell. */
async function probe(work, detect) {
  try {
    const [info] = await Promise.all([anonymous.ask("info"), anonymous.ask("health")]);
    // A server with keys does not say what it has downloaded.
    if (info.key_required) return work.quality ? FOR_QUALITY : WITH_KEYS;
    if (work.source === AUTO) work.source = (await detect()) ?? AUTO;
    const pairs = info.models.flatMap((model) => model.pairs);
    const names = missingLanguages(pairs, work.source, work.target).map(nameOf).join(" and ");
    if (names) return `The server is downloading its model for ${names}. This happens only once.`;
    return work.quality ? FOR_QUALITY : "Still translating…";
  } catch {
    return undefined;
  }
}

function missingLanguages(pairs, source, target) {
  const has = (from, to) =>
    from === to || pairs.some((pair) => `${pair}-`.startsWith(`${from}-${to}-`));
  if (has(source, target)) return [];
  return [
    source === AUTO || has(source, PIVOT) ? [] : source,
    has(PIVOT, target) ? [] : target,
  ].flat();
}
