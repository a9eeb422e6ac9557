// The menu of the glossaries that the server stores for the chosen languages.

import { ask } from "./api.js";
import { byId } from "./dom.js";
import { AUTO, tagOf } from "./languages.js";
import { recall, remember } from "./storage.js";

export class StoredGlossaries {
  #menu = byId("stored-glossary");
  #glossaries = [];
  #pair = {};

  constructor(onChange) {
    this.#menu.addEventListener("change", () => {
      remember(`stored-glossary.${this.#pair.target}`, this.#menu.value);
      this.#showName();
      onChange();
    });
  }

  get id() {
    return this.#menu.value || undefined;
  }

  /** Resolves to whether the chosen glossary has changed. Without a valid key there are none. */
  async refresh(key) {
    const before = this.id;
    ({ glossaries: this.#glossaries } = await ask("v3/glossaries", key).catch(() => ({
      glossaries: [],
    })));
    this.showFor(this.#pair);
    return this.id !== before;
  }

  showFor({ source, target }) {
    this.#pair = { source, target };
    const is = (code, chosen) =>
      chosen === AUTO || [chosen, tagOf(chosen).toLowerCase()].includes(code.toLowerCase());
    const fits = (dictionary) =>
      is(dictionary.source_lang, source) && is(dictionary.target_lang, target);
    const offered = this.#glossaries.filter(({ dictionaries }) => dictionaries.some(fits));
    const last = recall(`stored-glossary.${target}`, "");
    const options = offered.map(
      ({ name, glossary_id: id }) => new Option(name, id, false, id === last),
    );
    this.#menu.replaceChildren(new Option("None", ""), ...options);
    byId("stored-field").hidden = !offered.length;
    this.#showName();
  }

  #showName() {
    byId("stored-name").textContent = this.id ? this.#menu.selectedOptions[0].text : "";
  }
}
