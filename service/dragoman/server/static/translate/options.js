// What steers a translation beside its languages: terms, a stored glossary, a memory, and marks.

import { byId } from "../dom.js";
import { Glossary } from "./glossary.js";
import { StoredChoice } from "./stored-choice.js";

export class Options {
  #account;
  #terms;
  stored;

  /** `onChange` is told whether the change came from typing. */
  constructor(account, onChange) {
    const chosen = () => onChange(false);
    this.#account = account;
    this.#terms = new Glossary(() => onChange(true));
    this.stored = {
      glossary: new StoredChoice("glossary", chosen),
      memory: new StoredChoice("memory", chosen),
    };
    byId("quality").onchange = chosen;
    byId("quality").closest("label").hidden = !account.settings.qualityThreshold;
    addEventListener("focus", () => account.isKnown && this.refresh());
  }

  get parameters() {
    return {
      glossary: this.#terms.entries,
      glossary_id: this.stored.glossary.id,
      memory: this.stored.memory.id,
      quality: byId("quality").checked || undefined,
    };
  }

  /** Says which stored choices have gone from the server. */
  get losses() {
    return Object.values(this.stored).flatMap(({ loss }) => loss || []);
  }

  showFor(pair) {
    this.#terms.showFor(pair.target);
    for (const choice of Object.values(this.stored)) choice.showFor(pair);
  }

  refresh() {
    return Promise.all(
      Object.values(this.stored).map((choice) => choice.refresh(this.#account.api)),
    );
  }
}
