// Translates typed text, and fetches its word alignment if that is wanted later.

import { ApiError, post } from "./api.js";
import { AUTO } from "./languages.js";
import { alignedWords, doubtfulSentences } from "./words.js";

// Alignment and alternatives cost the server time, and nobody studies them in a long document.
const LONGEST_ALIGNED = 5000;
const LONGEST_WITH_ALTERNATIVES = 300;
const WITH_ALTERNATIVES = { alternatives: 3, beam_size: 4 }; // a greedy search would find none

/** Resolves to the reply, and to what ResultPane.show takes. */
export async function translateText(
  { text, format },
  common,
  key,
  signal,
  { pickers, qualityThreshold },
) {
  const short = format === "text" && text.length <= LONGEST_WITH_ALTERNATIVES;
  const parameters = { ...common, q: text, format, ...(short && WITH_ALTERNATIVES) };
  const reply = await post("translate", parameters, key, signal).catch(async (error) => {
    throw (error.status === 400 && (await unservedLanguage(text, key, signal, pickers))) || error;
  });
  const { translatedText, alternatives, segments = [] } = reply;

  async function fetchWords() {
    const asked = { ...parameters, details: true, quality: undefined };
    const detailed = await post("translate", asked, key, signal).catch(() => null);
    if (detailed?.translatedText !== translatedText) return null;
    return alignedWords(text, translatedText, detailed.segments, format);
  }

  const shown = {
    source: text,
    text: translatedText,
    alternatives,
    doubtful: doubtfulSentences(translatedText, segments, format, qualityThreshold),
    fetchWords: reply.model && text.length <= LONGEST_ALIGNED ? fetchWords : null,
    provenance: provenance(reply, pickers),
  };
  return { reply, shown };
}

/** The pickers offer only pairs that are served, so only a detected language can be unserved. */
async function unservedLanguage(text, key, signal, pickers) {
  if (pickers.source !== AUTO) return null;
  const [found] = await post("detect", { q: text }, key, signal).catch(() => []);
  return found?.confidence > 0 && refusalOfLanguage(found.language, "text", pickers);
}

export function refusalOfLanguage(code, what, pickers) {
  if (code === pickers.target || pickers.targetsOf(code).includes(pickers.target)) return null;
  const [source, target] = [pickers.nameOf(code), pickers.nameOf(pickers.target)];
  const message =
    `This ${what} seems to be in ${source}, which this server can't translate into ${target}. ` +
    "If it is in another language, choose that above.";
  return new ApiError(message, { status: 400 });
}

function provenance({ model, via, detectedLanguage }, pickers) {
  if (detectedLanguage?.language === pickers.target)
    return `Already in ${pickers.nameOf(pickers.target)}`;
  return via ? `Through ${pickers.nameOf(via)} · ${model}` : (model ?? "");
}
