// The glossary's rows. A term's translation belongs to one language, so each target has its own.

import { byId } from "./dom.js";
import { recall, remember } from "./storage.js";

export class Glossary {
  #rows = byId("terms");
  #storageName;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#rows.addEventListener("input", () => this.#edited());
  }

  /** {source term: target term}, of the rows in which both are filled in. */
  get entries() {
    const pairs = [...this.#rows.children].map(termsOf);
    return Object.fromEntries(pairs.filter((pair) => pair.every(Boolean)));
  }

  showFor(target) {
    if (this.#storageName === `glossary.${target}`) return;
    this.#storageName = `glossary.${target}`;
    const pairs = Object.entries(recall(this.#storageName, {}));
    this.#rows.replaceChildren(...pairs.map((pair) => this.#row(pair)), this.#row());
    this.#showCount();
  }

  #row([term, translation] = ["", ""]) {
    const row = byId("term-template").content.firstElementChild.cloneNode(true);
    const inputs = row.querySelectorAll("input");
    inputs[0].value = term;
    inputs[1].value = translation;
    row.querySelector("button").addEventListener("click", () => {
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
    const count = Object.keys(this.entries).length;
    byId("term-count").textContent = count ? `${count} ${count === 1 ? "term" : "terms"}` : "";
  }
}

function termsOf(row) {
  return [...row.querySelectorAll("input")].map((input) => input.value.trim());
}
