// A menu of the glossaries, or of the memories, that the server stores for the chosen languages.

import { byId } from "../dom.js";
import { codeOf } from "../language-names.js";
import { recall, remember } from "../storage.js";
import { AUTO } from "./languages.js";

/** Each kind lists its items as {id, name, pairs}. */
const LISTS = {
  glossary: async (api) =>
    (await api.ask("v3/glossaries")).glossaries.map(({ glossary_id: id, name, dictionaries }) => ({
      id,
      name,
      pairs: dictionaries.map((each) => [each.source_lang, each.target_lang]),
    })),
  memory: async (api) =>
    (await api.ask("memories")).map(({ name, pairs }) => ({
      id: name,
      name,
      pairs: pairs.map(({ source, target }) => [source, target]),
    })),
};

export class StoredChoice {
  #kind;
  #menu;
  #items = [];
  #pair = {};
  #chosenName = "";
  /** Says, until another is chosen, that the chosen one has gone. */
  loss = "";

  constructor(kind, onChange) {
    this.#kind = kind;
    this.#menu = byId(`stored-${kind}`);
    this.#menu.addEventListener("change", () => {
      this.loss = "";
      this.#choose(this.#menu.value);
      onChange();
    });
  }

  get id() {
    return this.#menu.value || undefined;
  }

  get name() {
    return this.id ? this.#menu.selectedOptions[0].text : "";
  }

  /** If the list can't be had, the last one stays. */
  async refresh(api) {
    this.#items = await LISTS[this.#kind](api).catch(() => this.#items);
    this.showFor(this.#pair);
  }

  showFor({ source, target }) {
    this.#pair = { source, target };
    const chosen = recall(`stored-${this.#kind}.${target}`, "");
    const offered = this.#items.filter((item) => this.#has(item, source));
    // Only a refusal of the server shows that it has gone. The list may be out of date.
    if (chosen && !this.#items.some(({ id }) => id === chosen)) {
      offered.push({ id: chosen, name: this.#chosenName || "Your last choice" });
    }
    const options = offered.map(({ name, id }) => new Option(name, id, false, id === chosen));
    this.#menu.replaceChildren(new Option("None", ""), ...options);
    this.#menu.closest("label").hidden = !offered.length;
    this.#chosenName = this.#items.find(({ id }) => id === chosen)?.name ?? this.#chosenName;
  }

  /** Whether the chosen one has anything from this language. */
  fits(source) {
    return this.#items.some((item) => item.id === this.id && this.#has(item, source));
  }

  /** Drops the chosen one, which the server no longer has. */
  lose() {
    const name = this.#chosenName ? `“${this.#chosenName}”` : "that you chose";
    this.loss = `The ${this.#kind} ${name} is no longer on the server, so this is translated without it.`;
    this.#items = this.#items.filter(({ id }) => id !== this.id);
    this.#choose("");
  }

  #choose(id) {
    remember(`stored-${this.#kind}.${this.#pair.target}`, id);
    this.showFor(this.#pair);
  }

  #has({ pairs }, source) {
    const is = (code, chosen) => chosen === AUTO || codeOf(code) === codeOf(chosen);
    return pairs.some(([from, into]) => is(from, source) && is(into, this.#pair.target));
  }
}
