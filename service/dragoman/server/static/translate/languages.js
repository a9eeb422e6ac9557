// The two language pickers and the button that swaps them.

import { byId } from "../dom.js";
import { codeOf, nameIn, nameOf } from "../language-names.js";
import { recall, remember } from "../storage.js";
import { Picker } from "./picker.js";

export const AUTO = "auto";
const DETECT = { value: AUTO, label: "Detect language", aliases: [] };
// Targets to fall back on after the browser's own languages.
const WIDELY_SPOKEN = ["en", "es", "de", "fr", "pt", "zh"];
// What people call a language, where neither the server nor the browser does.
const OTHER_NAMES = {
  bn: ["Bengali", "Bangla"],
  ca: ["Valencian"],
  es: ["Castilian"],
  fa: ["Farsi", "Dari"],
  nl: ["Flemish"],
  pt: ["Brazilian"],
  ro: ["Moldovan"],
  sl: ["Slovene"],
  tl: ["Filipino", "Tagalog"],
  zh: ["Mandarin", "Simplified Chinese"],
  zt: ["Mandarin", "Traditional Chinese"],
};

export class LanguagePickers {
  #source;
  #target;
  #languages;
  #sources;
  #detected = null;
  #maySwap = true;

  /** `languages` is the reply of /languages, and `defaults` the pair for a first visit. */
  constructor(languages, defaults, { onChange, onSwap }) {
    this.#languages = new Map(languages.map((language) => [language.code, language]));
    const sources = [...this.#languages.keys()].filter((code) => this.#targetsOf(code).length > 0);
    this.#sources = [DETECT, ...choicesOf(sources)];
    // Choosing one side's language for the other turns the pair around.
    this.#source = new Picker(byId("source-language"), (source) => {
      this.choose(source, source === this.target ? this.#actualSource : this.target);
      onChange();
    });
    this.#target = new Picker(byId("target-language"), (target) => {
      const former = this.#targetsOf(this.target).includes(target) ? this.target : AUTO;
      this.choose(target === this.source ? former : this.source, target);
      onChange();
    });
    byId("swap").addEventListener("click", () => {
      const before = this.pair;
      this.choose(this.target, this.#actualSource);
      onSwap(before);
    });
    const last = recall("languages", {});
    const known = this.#sources.some(({ value }) => value === last.source);
    this.choose(known ? last.source : defaults.source.code, last.target);
  }

  get source() {
    return this.#source.value;
  }

  get target() {
    return this.#target.value;
  }

  get pair() {
    return { source: this.source, target: this.target };
  }

  /** False while swapping could not put a translation in the source's place. */
  set maySwap(may) {
    this.#maySwap = may;
    byId("swap").disabled = !may || !this.#targetsOf(this.target).includes(this.#actualSource);
  }

  choose(source, target) {
    this.#select(source, target);
    remember("languages", this.pair);
  }

  showDetected(code = null) {
    this.#detected = this.source === AUTO ? code : null;
    this.#source.show(this.#sources, this.source, this.#detected && `${nameOf(code)} (detected)`);
    this.maySwap = this.#maySwap;
  }

  get #actualSource() {
    return this.source === AUTO ? this.#detected : this.source;
  }

  #targetsOf(source) {
    if (source === AUTO) {
      return [...new Set([...this.#languages.keys()].flatMap((code) => this.#targetsOf(code)))];
    }
    const targets = this.#languages.get(source)?.targets ?? [];
    return targets.filter((code) => code !== source && this.#languages.has(code));
  }

  #select(source, target) {
    const codes = this.#targetsOf(source);
    const preferred = [target, ...navigator.languages.map(codeOf), ...WIDELY_SPOKEN, ...codes];
    const listed = this.#targetsOf(AUTO).includes(source) ? [...codes, source] : codes;
    this.#source.value = source;
    this.#target.show(
      choicesOf(listed),
      preferred.find((code) => codes.includes(code)),
    );
    this.showDetected(null);
  }
}

/** A language is also found by its own name, and by that in the browser's language. */
function choicesOf(codes) {
  const choices = codes.map((code) => ({
    value: code,
    label: nameOf(code),
    aliases: [
      nameIn(code, code),
      nameIn(navigator.language, code),
      ...(OTHER_NAMES[code] ?? []),
    ].filter(Boolean),
  }));
  return choices.sort((first, second) => first.label.localeCompare(second.label));
}
