// A stored glossary's terms for one pair, and their files.

import { ApiError } from "../api.js";

const cell = (text) => text.replace(/[\t\r\n]+/g, " ");

export const tsvOf = (pairs) => [...pairs].map((pair) => pair.map(cell).join("\t")).join("\n");

export class Terms {
  #api;
  #glossary;
  #pair;

  constructor(api, glossary, { source_lang, target_lang }) {
    [this.#api, this.#glossary, this.#pair] = [api, glossary, { source_lang, target_lang }];
  }

  keyOf(term) {
    return [this.#glossary, ...Object.values(this.#pair), term].join(" ");
  }

  /** Resolves to a Map from terms to their translations. */
  async fetch() {
    const path = `v3/glossaries/${this.#glossary}/entries`;
    const { dictionaries } = await this.#api.get(path, this.#pair);
    return new Map(dictionaries[0].entries.split("\n").map((line) => line.split("\t")));
  }

  /** Sets some terms, and deletes those that are given null. */
  change(terms, seen) {
    const { source_lang: source, target_lang: target } = this.#pair;
    const body = { source, target, terms, seen };
    return this.#api.send("PATCH", `glossaries/${this.#glossary}/terms`, body);
  }
}

/** Resolves to {entries, entries_format}. Spreadsheets save UTF-8, or UTF-16 with its mark. */
export async function readTermFile(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8";
  try {
    const entries = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return { entries, entries_format: entries.includes("\t") ? "tsv" : "csv" };
  } catch {
    const message = `${file.name} is not in Unicode. Save it as “CSV UTF-8”, and import that.`;
    throw new ApiError(message, { code: "unreadable_file" });
  }
}

/** A space before a term keeps a spreadsheet from running it, and is dropped on import. */
export function termFile(name, terms) {
  const safe = [...terms].map((pair) => pair.map((text) => text.replace(/^(?=[-=+@"])/, " ")));
  return new File([`\ufeff${tsvOf(safe)}\n`], `${name}.tsv`);
}
