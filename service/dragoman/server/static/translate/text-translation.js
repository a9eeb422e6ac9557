// Translates typed text.

import { ApiError } from "../api.js";
import { nameOf } from "../language-names.js";
import { number } from "../messages.js";
import { alignedWords, doubtfulSentences } from "./words.js";

// Alignment and alternatives cost the server time, and nobody studies them in a long document.
// They come with the translation, since asking for them later would charge the text twice.
const LONGEST_ALIGNED = 5000;
const LONGEST_WITH_ALTERNATIVES = 300;
const BEAM_SIZE = 4; // a greedy search would find no alternatives

/** Resolves to {shown, detected, warnings, doubtful}. `shown` is what ResultPane.show takes. */
export async function translateText(api, { text, format }, common, settings, signal) {
  checkLength(text, settings.charLimit);
  const search = searchFor({ text, format });
  const details = text.length <= LONGEST_ALIGNED;
  const parameters = {
    ...common,
    ...search,
    q: text,
    format,
    details,
    alternatives: search.beam_size && 3,
  };
  const reply = await api.send("POST", "translate", parameters, signal);
  const { translatedText, alternatives, segments = [] } = reply;
  const threshold = settings.qualityThreshold;
  const shown = {
    source: text,
    text: translatedText,
    isProse: format === "text",
    alternatives,
    doubtful: doubtfulSentences(translatedText, segments, format, threshold),
    words: details && reply.model ? alignedWords(text, translatedText, segments, format) : null,
    provenance: provenance(reply, common.target),
    canReview: Boolean(reply.model),
  };
  // In a text of one line, "line 1" tells nothing.
  const placed = (warning) => (text.includes("\n") ? warning : { ...warning, place: null });
  return {
    shown,
    detected: reply.detectedLanguage?.language,
    warnings: reply.warnings.map(placed),
    doubtful: segments.filter(({ quality }) => (quality ?? 1) < threshold),
  };
}

/** The search that a text gets. Its review must use the same, to start from the same words. */
export function searchFor({ text, format }) {
  const isShort = format === "text" && text.length <= LONGEST_WITH_ALTERNATIVES;
  return isShort ? { beam_size: BEAM_SIZE } : {};
}

function checkLength(text, limit) {
  if (text.length <= limit || [...text].length <= limit) return;
  const message =
    `This text is longer than the ${number(limit)} characters that can be pasted here. ` +
    "Save it as a file, and open that.";
  throw new ApiError(message, { code: "too_large" });
}

function provenance({ model, via, detectedLanguage }, target) {
  if (!model && detectedLanguage?.language === target) return `Already in ${nameOf(target)}`;
  return via ? `Through ${nameOf(via)} · ${model}` : (model ?? "");
}
