// A review that is open: its sentences as the server has them, with this browser's edits on top.

import { asFile } from "../files.js";
import { Outbox } from "./outbox.js";
import { areSame, missingFrom } from "./pieces.js";

const outboxes = new Map(); // by review. Each goes on sending after its review is closed

export class Review {
  #account;
  /** The reply of /reviews/ID. */
  state;
  /** As the server lists them, and each with the `pieces` that it has now. */
  sentences = [];
  outbox;
  /** The name of the memory that approved sentences go into, or null. */
  memory = null;

  static async open(account, id, signal) {
    const review = new Review();
    const path = `reviews/${encodeURIComponent(id)}`;
    review.#account = account;
    review.state = await account.api.get(path, {}, signal);
    if (!outboxes.has(id)) outboxes.set(id, new Outbox(account, id));
    review.outbox = outboxes.get(id);
    const edits = [...review.outbox.edits]; // some may reach the server while the sentences load
    const pages = Array.from({ length: Math.ceil(review.state.sentences / 1000) }, (_, page) =>
      account.api.get(`${path}/sentences`, { limit: 1000, cursor: 1000 * page }, signal),
    );
    review.sentences = (await Promise.all(pages)).flatMap((page) => page.sentences);
    for (const sentence of review.sentences)
      sentence.pieces = sentence.correction ?? sentence.translation;
    for (const [number, { translation, approved, memory }] of edits) {
      Object.assign(review.sentences[number], { pieces: translation, approved, memory });
    }
    review.outbox.flush();
    return review;
  }

  /** Why the sentence can't be written as it is, if it can't. */
  faultOf({ number, pieces, chips }) {
    const isWhole = missingFrom(pieces, chips).every((chip) => chips[chip].optional);
    if (!isWhole) return "a tag or a placeholder is missing";
    if (this.outbox.conflicts.has(number)) return "choose between the two translations";
    return this.outbox.faults.get(number)?.error;
  }

  isApproved(sentence) {
    return sentence.approved && !this.outbox.faults.has(sentence.number);
  }

  isCorrected({ pieces, translation }) {
    return pieces !== translation && !areSame(pieces, translation);
  }

  /** The approved sentences that the chosen memory has not been given. */
  get unremembered() {
    const lacks = (each) => this.isApproved(each) && each.reusable && each.memory !== this.memory;
    return this.#writableMemory ? this.sentences.filter(lacks) : [];
  }

  /** Gives a correction to the sentence's untouched repetitions, to approve there. Returns those. */
  spread(sentence) {
    const isPlural = sentence.chips.some(({ count }) => count); // whose forms look alike
    if (isPlural || !this.isCorrected(sentence)) return [];
    const isRepetition = (other) =>
      other.source[0] === sentence.source[0] && // a quick test first
      !(other.approved || this.isCorrected(other)) &&
      ["source", "translation", "chips"].every((part) => areSame(other[part], sentence[part]));
    const repetitions = this.sentences.filter(isRepetition);
    for (const other of repetitions) this.change(other, { pieces: sentence.pieces });
    return repetitions;
  }

  change(sentence, { pieces = sentence.pieces, approved = false, isRemembered = true }) {
    const memory = approved && isRemembered ? this.#writableMemory : null;
    const edit = { translation: pieces, approved, memory, was: sentence.pieces };
    this.outbox.put(sentence.number, edit);
    Object.assign(sentence, { pieces, approved, memory });
  }

  /** Resolves to {file, text, warnings}, or to null if an edit could not be stored first. */
  async fetchResult() {
    await this.outbox.flush();
    if (this.outbox.waiting.length) throw this.outbox.failure;
    if (this.outbox.faults.size) return null;
    const { blob, headers } = await this.#account.api.download(`reviews/${this.state.id}/result`);
    const warnings = JSON.parse(headers.get("X-Warnings") ?? "[]");
    return { ...(await asFile(blob, this.state.filename)), warnings };
  }

  get #writableMemory() {
    return this.#account.isReadOnly ? null : this.memory;
  }
}
