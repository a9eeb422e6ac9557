// The menu of the memory that a review's approved sentences go into.

import { ask, memoryNameField } from "../dialog.js";
import { byId } from "../dom.js";
import { codeOf } from "../language-names.js";
import { recall, remember } from "../storage.js";

const NEW = " "; // which no memory is called

export class MemoryMenu {
  #menu = byId("review-memory");
  #account;
  #review;
  #names = [];

  constructor(account, onChange) {
    this.#account = account;
    this.#menu.addEventListener("change", async () => {
      if (this.#menu.value !== NEW) this.#choose(this.#menu.value);
      else await this.#askForName();
      this.#draw();
      onChange();
    });
  }

  /** Starts with the memory that the review last used, or else that of the file's translation. */
  async showFor(review) {
    this.#review = review;
    const used = review.sentences.findLast(({ memory }) => memory)?.memory;
    review.memory = used ?? review.state.memory ?? (recall(this.#storageName, "") || null);
    this.#draw();
    const memories = await this.#account.api.ask("memories").catch(() => []);
    this.#names = memories.map(({ name }) => name);
    this.#draw();
  }

  /** The choice is also that of the next translation into this language. */
  get #storageName() {
    return `stored-memory.${codeOf(this.#review.state.target)}`;
  }

  #choose(name) {
    this.#review.memory = name || null;
    remember(this.#storageName, name);
  }

  #askForName() {
    const text = "Approved sentences go into it, and later translations take them from there.";
    const question = { title: "New memory", text, fields: [memoryNameField()], action: "Use it" };
    return ask(question, ({ name }) => this.#choose(name));
  }

  #draw() {
    const { memory } = this.#review;
    const names = new Set(memory ? [...this.#names, memory] : this.#names);
    const options = [...names].map((name) => new Option(name, name, false, name === memory));
    const creating = this.#account.isReadOnly ? [] : [new Option("New memory…", NEW)];
    this.#menu.replaceChildren(new Option("None", ""), ...options, ...creating);
  }
}
