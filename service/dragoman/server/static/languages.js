// The two language pickers and the button that swaps them.

import { byId } from "./dom.js";
import { recall, remember } from "./storage.js";

const AUTO = "auto";
const DETECT = "Detect language";

export class LanguagePickers {
  #source = byId("source-language");
  #target = byId("target-language");
  #swap = byId("swap");
  #languages;
  #detected = null;

  /** `languages` is the reply of /languages, and `defaults` the pair for a first visit. */
  constructor(languages, defaults, { onChange, onSwap }) {
    this.#languages = new Map(languages.map((language) => [language.code, language]));
    const sources = languages.filter(({ code }) => this.#targetsOf(code).length > 0);
    this.#source.append(new Option(DETECT, AUTO), ...this.#options(sources.map(({ code }) => code)));
    const last = recall("languages", {});
    const known = last.source === AUTO || sources.some(({ code }) => code === last.source);
    this.#select(known ? last.source : defaults.source.code, last.target ?? defaults.target.code);

    for (const picker of [this.#source, this.#target]) {
      picker.addEventListener("change", () => {
        this.#choose(this.source, this.target);
        onChange();
      });
    }
    this.#swap.addEventListener("click", () => {
      this.#choose(this.target, this.#actualSource);
      onSwap();
    });
  }

  get source() {
    return this.#source.value;
  }

  get target() {
    return this.#target.value;
  }

  nameOf(code) {
    return this.#languages.get(code)?.name ?? code;
  }

  showDetected(code = null) {
    this.#detected = code;
    this.#source.options[0].text = code ? `${this.nameOf(code)} (detected)` : DETECT;
    this.#swap.disabled = !this.#targetsOf(this.target).includes(this.#actualSource);
  }

  get #actualSource() {
    return this.source === AUTO ? this.#detected : this.source;
  }

  #choose(source, target) {
    this.#select(source, target);
    remember("languages", { source: this.source, target: this.target });
  }

  #select(source, target) {
    const targets = this.#targetsOf(source);
    this.#source.value = source;
    this.#target.replaceChildren(...this.#options(targets));
    if (targets.includes(target)) this.#target.value = target;
    this.showDetected(null);
  }

  #targetsOf(source) {
    if (source === AUTO) {
      return [...new Set([...this.#languages.keys()].flatMap((code) => this.#targetsOf(code)))];
    }
    return this.#languages.get(source)?.targets.filter((code) => code !== source) ?? [];
  }

  #options(codes) {
    const options = codes.map((code) => new Option(this.nameOf(code), code));
    return options.sort((first, second) => first.text.localeCompare(second.text));
  }
}
