// The glossary's rows. A term's translation belongs to one language, so each target has its own.

import { byId, fromTemplate } from "../dom.js";
import { count } from "../messages.js";
import { recall, remember, watchOtherTabs } from "../storage.js";

export class Glossary {
  #rows = byId("terms");
  #storageName;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#rows.addEventListener("input", () => this.#edited());
    watchOtherTabs((name) => {
      if (name !== this.#storageName) return;
      const unfinished = [...this.#rows.children].filter(
        (row) => termsOf(row).filter(Boolean).length === 1,
      );
      this.#load(unfinished);
      onChange();
    });
  }

  /** {source term: target term}, of the rows in which both are filled in. Of two, the first counts. */
  get entries() {
    const pairs = [...this.#rows.children].map(termsOf);
    return Object.fromEntries(
      pairs.filter((pair, index) => pair.every(Boolean) && !isRepeated(pairs, index)),
    );
  }

  showFor(target) {
    if (this.#storageName === `glossary.${target}`) return;
    this.#storageName = `glossary.${target}`;
    this.#load([]);
  }

  #load(unfinished) {
    const pairs = Object.entries(recall(this.#storageName, {}));
    this.#rows.replaceChildren(...pairs.map((pair) => this.#row(pair)), ...unfinished, this.#row());
    this.#showCount();
  }

  #row([term, translation] = ["", ""]) {
    const row = fromTemplate("term-template");
    const inputs = row.querySelectorAll("input");
    inputs[0].value = term;
    inputs[1].value = translation;
    row.querySelector("button").addEventListener("click", ({ detail }) => {
      if (detail > 1) return; // a double click's second half, on the row that has moved up
      row.nextElementSibling.querySelector("input").focus();
      row.remove();
      this.#edited();
    });
    return row;
  }

  #edited() {
    if (termsOf(this.#rows.lastElementChild).some(Boolean)) this.#rows.append(this.#row());
    remember(this.#storageName, this.entries);
    this.#showCount();
    this.#onChange();
  }

  #showCount() {
    const terms = Object.keys(this.entries).length;
    byId("term-count").textContent = terms ? count(terms, "term") : "";
    const rows = [...this.#rows.children];
    const pairs = rows.map(termsOf);
    rows.forEach(
      (row, index) => (row.querySelector(".repeated").hidden = !isRepeated(pairs, index)),
    );
  }
}

function isRepeated(pairs, index) {
  return pairs.some(
    (pair, earlier) => earlier < index && pair.every(Boolean) && pair[0] === pairs[index][0],
  );
}

function termsOf(row) {
  return [...row.querySelectorAll("input")].map((input) => input.value.trim());
}
