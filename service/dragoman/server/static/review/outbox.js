// Holds each edit in the browser until the server has it, so that neither a reload nor a lost
// connection loses one. An edit is {translation, approved, memory}, and says what it may replace:
// the sentence as it `was`, this browser's texts that were `sent` since and may have arrived, and
// colleagues' entries in the memory that the person has `seen`.

import { forget, namesAfter, recall, remember } from "../storage.js";
import { areSame } from "./pieces.js";

const PAUSE_MILLISECONDS = 400;
const RETRY_MILLISECONDS = 3000;
const PATIENCE_MILLISECONDS = 30_000;
const EDITS_AT_ONCE = 100;

// The 1 is the version of an edit's form. Each sentence has a name of its own.
const prefixOf = (review) => `edit.1.${review}.`;

export function forgetEdits(review) {
  for (const number of namesAfter(prefixOf(review))) forget(prefixOf(review) + number);
}

export class Outbox {
  #account;
  #review;
  #timer;
  #sending = Promise.resolve();
  /** By the numbers of their sentences. */
  edits = new Map();
  /** The server's refusals of some of them. Those wait until they are edited again. */
  faults = new Map();
  /** The refusals that hold another text. They outlast further edits, until the person chooses. */
  conflicts = new Map();
  /** The error of the last request, if it failed. */
  failure = null;
  /** Called with the numbers of the edits that the server has just stored or refused. */
  onChange = () => {};
  /** Called with the error, if the memory has refused sentences that the review has stored. */
  onMemoryFailure = () => {};

  constructor(account, review) {
    [this.#account, this.#review] = [account, review];
    for (const number of namesAfter(prefixOf(review))) {
      this.edits.set(Number(number), recall(this.#nameOf(number)));
    }
    addEventListener("online", () => this.flush());
    addEventListener("beforeunload", (event) => {
      // Storage may be full or forbidden, and another tab may have edited the same sentence.
      const isKept = ([number, edit]) => areSame(recall(this.#nameOf(number)), edit);
      if (![...this.edits].every(isKept)) event.preventDefault();
    });
  }

  get waiting() {
    return [...this.edits].filter(([number]) => !this.faults.has(number));
  }

  /** An earlier edit that the server lacks passes on what it may replace. */
  put(number, edit) {
    const { was = edit.was, sent = [], seen = {} } = this.edits.get(number) ?? {};
    this.#keep(number, { ...edit, was, sent, seen });
    this.faults.delete(number);
    this.#flushAfter(PAUSE_MILLISECONDS);
  }

  /** Lets the sentence's next edit replace the text of its conflict. */
  overrule(number) {
    const [edit, { stored, entry }] = [this.edits.get(number), this.conflicts.get(number)];
    this.#keep(number, {
      ...edit,
      ...(entry ? { seen: { [entry.source]: entry.target } } : { was: stored }),
    });
    this.conflicts.delete(number);
  }

  /** Resolves when all has been sent, or has failed. One request at a time keeps their order. */
  flush() {
    clearTimeout(this.#timer);
    return (this.#sending = this.#sending.then(() => this.#sendAll()));
  }

  #nameOf(number) {
    return prefixOf(this.#review) + number;
  }

  #keep(number, edit) {
    this.edits.set(number, edit);
    remember(this.#nameOf(number), edit);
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
    const sentences = batch.map(([number, edit]) => {
      const { translation, approved, was, sent, seen } = edit;
      if (!includes(sent, translation)) sent.push(translation);
      remember(this.#nameOf(number), this.edits.get(number));
      return { number, translation, approved, was, seen };
    });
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
    const refusals = new Map(refused.map((each) => [each.number, each]));
    for (const [number, edit] of batch) this.#settle(number, edit, refusals.get(number));
    this.failure = null;
    this.onChange(batch.map(([number]) => number));
  }

  #settle(number, edit, refusal) {
    const latest = this.edits.get(number);
    const stored = !refusal || refusal.entry ? edit.translation : refusal.stored;
    const isOwn = includes(edit.sent, stored);
    if (!refusal) this.conflicts.delete(number);
    if (!refusal && latest === edit) {
      this.edits.delete(number);
      if (areSame(recall(this.#nameOf(number)), edit)) forget(this.#nameOf(number));
      return;
    }
    if (isOwn) this.#keep(number, { ...latest, was: stored, sent: [] });
    // If the text in its way is this browser's own, only a reply was lost.
    if (latest !== edit || (refusal.stored && isOwn)) return;
    this.faults.set(number, refusal);
    if (refusal.code === "stale_edit") this.conflicts.set(number, refusal);
  }
}

const includes = (texts, pieces) => texts.some((each) => areSame(each, pieces));
