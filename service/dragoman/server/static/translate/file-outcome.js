// What to show of a file whose job is done.

import { nameOf } from "../language-names.js";

/** Resolves to what `translateText` does, with the job's `state`. A `threshold` asks for doubts. */
export async function outcomeOf(api, { state, file, text }, threshold, signal) {
  const { characters, source, target, review } = state;
  const outcome = { state, detected: characters ? source : null, warnings: [], doubtful: null };
  if (!characters || source === target) {
    const already = `This file is already in ${nameOf(target)}. Choose another language above.`;
    const verdict = characters ? already : "This file has no text to translate.";
    return { ...outcome, shown: { text: "", verdict } };
  }
  const doubtful =
    threshold && review
      ? await fetchDoubtful(api, review, threshold, signal).catch(() => null)
      : null;
  // Without those sentences, low scores are shown as any other warning is.
  const warnings = state.warnings.map((each) =>
    !doubtful && each.code === "low_quality" ? { ...each, code: "" } : each,
  );
  const shown = { text, file, provenance: file.name, canReview: Boolean(review) };
  return { ...outcome, shown, warnings, doubtful };
}

/** Resolves to the doubtful sentences of a file's review. */
async function fetchDoubtful(api, review, threshold, signal) {
  const found = [];
  for (let cursor = 0; cursor !== null;) {
    const page = await api.get(
      `reviews/${review}/sentences`,
      { doubtful: true, limit: 1000, cursor },
      signal,
    );
    found.push(...page.sentences.filter(({ quality }) => (quality ?? 1) < threshold));
    cursor = page.next_cursor;
  }
  return found.map(({ source, translation, chips, place, quality }) => {
    const word = ({ kind, label }) => ({ object: label, break: " " })[kind] ?? "";
    const spell = (pieces) =>
      pieces.map((each) => (typeof each === "string" ? each : word(chips[each]))).join("");
    return { source: spell(source), translation: spell(translation), place, quality };
  });
}
