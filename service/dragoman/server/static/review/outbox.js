// Holds each edit in the browser until the server has it, so that neither a reload nor a lost
// connection loses one. An edit is {translation, approved, memory}.

import { forget, namesAfter, recall, remember } from "../storage.js";
import { areSame } from "./pieces.js";

const PAUSE_MILLISECONDS = 400;
const RETRY_MILLISECONDS = 3000;
const PATIENCE_MILLISECONDS = 30_000;
const EDITS_AT_ONCE = 100;

// The 1 is the version of an edit's form. Each has its own name, so that tabs overwrite no others.
const prefixOf = (review) => `edit.1.${review}.`;

export function forgetEdits(review) {
  for (const number of namesAfter(prefixOf(review))) forget(prefixOf(review) + number);
}

export class Outbox {
  #account;
  #review;
  #timer;
  #sending = Promise.resolve();
  #isDurable = true;
  /** By the numbers of their sentences. */
  edits = new Map();
  /** Why the server refused some of them. Those wait until they are edited again. */
  faults = new Map();
  /** The error of the last request, if it failed. */
  failure = null;
  /** Called with the numbers of the edits that the server has just stored or refused. */
  onChange = () => {};
  /** Called with the error, if the memory has refused sentences that the review has stored. */
  onMemoryFailure = () => {};

  constructor(account, review) {
    [this.#account, this.#review] = [account, review];
    for (const number of namesAfter(prefixOf(review))) {
      this.edits.set(Number(number), recall(prefixOf(review) + number));
    }
    addEventListener("online", () => this.flush());
    addEventListener("beforeunload", (event) => {
      if (this.edits.size && !this.#isDurable) event.preventDefault();
    });
  }

  get waiting() {
    return [...this.edits].filter(([number]) => !this.faults.has(number));
  }

  put(number, edit) {
    this.edits.set(number, edit);
    this.faults.delete(number);
    this.#isDurable &&= remember(prefixOf(this.#review) + number, edit);
    this.#flushAfter(PAUSE_MILLISECONDS);
  }

  /** Resolves when all has been sent, or has failed. One request at a time keeps their order. */
  flush() {
    clearTimeout(this.#timer);
    return (this.#sending = this.#sending.then(() => this.#sendAll()));
  }

  #flushAfter(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), milliseconds);
  }

  async #sendAll() {
    try {
      for (let waiting; (waiting = this.waiting).length;) {
        const { memory } = waiting[0][1];
        await this.#send(
          waiting.filter(([, edit]) => edit.memory === memory).slice(0, EDITS_AT_ONCE),
          memory,
        );
      }
    } catch (error) {
      this.failure = error;
      if (error.temporary) this.#flushAfter(RETRY_MILLISECONDS);
      this.onChange([]);
    }
  }

  async #send(batch, memory) {
    const sentences = batch.map(([number, { translation, approved }]) => ({
      number,
      translation,
      approved,
    }));
    const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
    let refused;
    try {
      ({ refused } = await this.#account.api.send(
        "PATCH",
        `reviews/${this.#review}`,
        { sentences, memory },
        signal,
      ));
    } catch (error) {
      if (!memory || !["read_only_key", "invalid_request"].includes(error.code)) throw error;
      await this.#send(batch, null);
      return this.onMemoryFailure(
        error,
        batch.map(([number]) => number),
      );
    }
    const settled = batch.filter(([number, edit]) => this.edits.get(number) === edit);
    for (const [number, edit] of settled) {
      const fault = refused.find((each) => each.number === number)?.error;
      const name = prefixOf(this.#review) + number;
      if (fault) this.faults.set(number, fault);
      else this.edits.delete(number);
      if (!fault && areSame(recall(name), edit)) forget(name);
    }
    this.failure = null;
    this.onChange(settled.map(([number]) => number));
  }
}
