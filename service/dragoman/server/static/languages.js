// The two language pickers and the button that swaps them.

import { byId } from "./dom.js";
import { Picker } from "./picker.js";
import { recall, remember } from "./storage.js";

export const AUTO = "auto";
const DETECT = { value: AUTO, label: "Detect language", aliases: [] };

export class LanguagePickers {
  #source;
  #target;
  #swap = byId("swap");
  #languages;
  #sources;
  #detected = null;

  /** `languages` is the reply of /languages, and `defaults` the pair for a first visit. */
  constructor(languages, defaults, { onChange, onSwap }) {
    const own = languages.filter((language) => !language.listed_as); // not LibreTranslate's spellings
    this.#languages = new Map(own.map((language) => [language.code, language]));
    const sources = [...this.#languages.keys()].filter((code) => this.targetsOf(code).length > 0);
    this.#sources = [DETECT, ...this.#choices(sources)];
    this.#source = new Picker(byId("source-language"), (source) => {
      // Choosing the target as the source turns the pair around.
      this.#choose(source, source === this.target ? this.#actualSource : this.target);
      onChange();
    });
    this.#target = new Picker(byId("target-language"), (target) => {
      this.#choose(this.source, target);
      onChange();
    });
    this.#swap.addEventListener("click", () => {
      this.#choose(this.target, this.#actualSource);
      onSwap();
    });
    const last = recall("languages", {});
    const known = this.#sources.some(({ value }) => value === last.source);
    this.#select(known ? last.source : defaults.source.code, last.target ?? defaults.target.code);
  }

  get source() {
    return this.#source.value;
  }

  get target() {
    return this.#target.value;
  }

  nameOf(code) {
    return this.#languages.get(code)?.name ?? nameIn("en", code) ?? code;
  }

  targetsOf(source) {
    if (source === AUTO) {
      return [...new Set([...this.#languages.keys()].flatMap((code) => this.targetsOf(code)))];
    }
    const targets = this.#languages.get(source)?.targets ?? [];
    return targets.filter((code) => code !== source && this.#languages.has(code));
  }

  showDetected(code = null) {
    this.#detected = code;
    this.#source.show(this.#sources, this.source, code ? `${this.nameOf(code)} (detected)` : null);
    this.#swap.disabled = !this.targetsOf(this.target).includes(this.#actualSource);
  }

  get #actualSource() {
    return this.source === AUTO ? this.#detected : this.source;
  }

  #choose(source, target) {
    this.#select(source, target);
    remember("languages", { source: this.source, target: this.target });
  }

  #select(source, target) {
    const targets = this.#choices(this.targetsOf(source));
    const find = (code) => targets.find(({ value }) => value === code);
    this.#source.value = source;
    this.#target.show(targets, (find(target) ?? find("en") ?? targets[0])?.value);
    this.showDetected(null);
  }

  /** A language is also found by its own name, and by that in the browser's language. */
  #choices(codes) {
    const choices = codes.map((code) => ({
      value: code,
      label: this.nameOf(code),
      aliases: [nameIn(code, code), nameIn(navigator.language, code)].filter(Boolean),
    }));
    return choices.sort((first, second) => first.label.localeCompare(second.label));
  }
}

/** The code as browsers know it. `zt` is LibreTranslate's. */
export const tagOf = (code) => (code === "zt" ? "zh-Hant" : code);

function nameIn(language, code) {
  try {
    return new Intl.DisplayNames([tagOf(language)], { type: "language", fallback: "none" }).of(
      tagOf(code),
    );
  } catch {
    return undefined; // a model may have a code of its own making
  }
}
