// The API key, and what the server allows. The key is held in its field and nowhere else.

import { Api, anonymous } from "./api.js";
import { byId } from "./dom.js";

export class Account {
  #field = byId("key");
  #listeners = [];
  #timer;
  /** The reply of /frontend/settings. */
  settings;
  /** Whether the server has accepted the key, or needs none. */
  isKnown = false;
  isReadOnly = false;

  constructor(settings) {
    this.#adopt(settings);
    this.#field.addEventListener("input", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.identify(), settings.frontendTimeout);
    });
    addEventListener("focus", () => this.lacksKey && this.recheck());
  }

  get api() {
    return new Api(this.settings.keyRequired ? this.#field.value.trim() : "");
  }

  get lacksKey() {
    return this.settings.keyRequired && !this.#field.value.trim();
  }

  /** Calls `listener` once a new key has been tried, or the server's need for one has changed. */
  watch(listener) {
    this.#listeners.push(listener);
  }

  async identify() {
    const typed = this.#field.value;
    const caller = this.lacksKey
      ? null
      : await this.api.ask("key").catch((error) => (error.temporary ? {} : null));
    if (typed !== this.#field.value) return;
    this.isKnown = Boolean(caller);
    this.isReadOnly = Boolean(caller?.read_only);
    const role = this.isReadOnly ? "read-only" : "";
    byId("caller").textContent =
      caller?.team || role ? [caller.name, caller.team, role].filter(Boolean).join(" · ") : "";
    document.body.classList.toggle("read-only", this.isReadOnly);
    for (const listener of this.#listeners) listener();
  }

  /** The server may have gained keys, or lost them, since the page was opened. */
  async recheck() {
    const before = this.settings.keyRequired;
    this.#adopt(await anonymous.ask("frontend/settings").catch(() => this.settings));
    if (this.settings.keyRequired !== before) await this.identify();
  }

  #adopt(settings) {
    this.settings = settings;
    byId("key-field").hidden = !settings.keyRequired;
  }
}
