// Translates without an extra that the server has refused, and says so.

import { nameOf } from "../language-names.js";
import { AUTO } from "./languages.js";

const UNMARKED =
  "Doubtful sentences are not marked, since the server can't get its model for that.";

/**
 * Calls `translate` until its parameters are accepted. Resolves to its result, with those
 * `parameters` and with `notes` on what was left out. `detect` resolves to the text's language.
 */
export async function withFallbacks(asked, translate, { glossary, memory, detect }) {
  const [parameters, notes] = [{ ...asked }, []];
  for (;;) {
    try {
      return { ...(await translate(parameters)), parameters, notes };
    } catch (error) {
      const { code } = error;
      if (code === "quality_unavailable" && parameters.quality) {
        parameters.quality = undefined;
        notes.push(UNMARKED);
      } else if (code === "memory_not_found" && parameters.memory) {
        parameters.memory = memory.lose();
      } else if (code === "glossary_not_found" && parameters.glossary_id) {
        parameters.glossary_id = glossary.lose();
      } else if (code === "glossary_mismatch" && parameters.glossary_id) {
        const language = parameters.source === AUTO ? await detect() : null;
        if (language && glossary.fits(language)) {
          parameters.source = language;
          continue;
        }
        parameters.glossary_id = undefined;
        const from = language ? nameOf(language) : "this language";
        if (language !== parameters.target)
          notes.push(
            `The glossary “${glossary.name}” has no terms from ${from}, so it was not used.`,
          );
      } else {
        throw error;
      }
    }
  }
}
