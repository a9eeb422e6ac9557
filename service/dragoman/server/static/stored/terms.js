// A stored glossary's terms for one pair, through DeepL's routes.

import { ApiError } from "../api.js";

const cell = (text) => text.replace(/[\t\r\n]+/g, " ");

export const tsvOf = (pairs) => [...pairs].map((pair) => pair.map(cell).join("\t")).join("\n");

export class Terms {
  #api;
  #path;
  #pair;

  constructor(api, glossary, { source_lang, target_lang }) {
    [this.#api, this.#path, this.#pair] = [
      api,
      `v3/glossaries/${glossary}`,
      { source_lang, target_lang },
    ];
  }

  /** Resolves to a Map from terms to their translations. */
  async fetch() {
    const { dictionaries } = await this.#api.get(`${this.#path}/entries`, this.#pair);
    return new Map(dictionaries[0].entries.split("\n").map((line) => line.split("\t")));
  }

  set(term, translation) {
    const dictionaries = [{ ...this.#pair, entries: tsvOf([[term, translation]]) }];
    return this.#api.send("PATCH", this.#path, { dictionaries });
  }

  /** The API can only replace all the terms, so they are read anew to keep a colleague's changes. */
  async delete(term) {
    const terms = await this.fetch();
    terms.delete(cell(term));
    const path = `${this.#path}/dictionaries`;
    if (terms.size) await this.#api.send("PUT", path, { ...this.#pair, entries: tsvOf(terms) });
    else await this.#api.send("DELETE", `${path}?${new URLSearchParams(this.#pair)}`);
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
