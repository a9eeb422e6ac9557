// The rows of sentences. They are drawn in blocks as those come near, so their number costs little.

import { drawConflict } from "../conflict.js";
import { byId, element, fromTemplate } from "../dom.js";
import { writtenIn } from "../language-names.js";
import { fill } from "./editor.js";
import { areSame, draw } from "./pieces.js";

const BLOCK_ROWS = 40;

export class Rows {
  #list = byId("sentences");
  #review;
  #languages;
  #rows = new Map(); // by sentence
  #conflicts = new WeakMap(); // the refusal that each row shows
  #waiting = new Map(); // the sentences of each block that is still empty
  #observer = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && this.#fill(entry.target)),
    { rootMargin: "1500px" },
  );
  /** The sentences in the order of their rows. */
  shown = [];
  /** Called with a sentence that has a conflict, and whether the person keeps their own text. */
  onChoice = () => {};

  show(review, sentences) {
    [this.#review, this.shown] = [review, sentences];
    this.#languages = [review.state.source, review.state.target].map(writtenIn);
    this.#observer.disconnect();
    this.#rows.clear();
    this.#waiting.clear();
    for (let first = 0; first < sentences.length; first += BLOCK_ROWS) {
      const block = element("div", { className: "block" });
      this.#waiting.set(block, sentences.slice(first, first + BLOCK_ROWS));
      this.#observer.observe(block);
    }
    this.#list.replaceChildren(...this.#waiting.keys());
    this.#fill(this.#list.firstElementChild);
  }

  rowOf(sentence) {
    this.#fill(this.#list.children[Math.floor(this.shown.indexOf(sentence) / BLOCK_ROWS)]);
    return this.#rows.get(sentence);
  }

  sentenceAt(node) {
    return this.#review.sentences[node.closest(".sentence")?.dataset.number];
  }

  redraw(sentence) {
    const target = this.#rows.get(sentence)?.querySelector(".target");
    if (target) fill(target, sentence.pieces, sentence.chips);
    this.update(sentence);
  }

  /** Shows a sentence's state, and leaves its text alone. */
  update(sentence) {
    const row = this.#rows.get(sentence);
    if (!row) return;
    const review = this.#review;
    const [isFaulty, isApproved] = [Boolean(review.faultOf(sentence)), review.isApproved(sentence)];
    const states = [
      [isFaulty, "faulty", "Needs mending"],
      [isApproved, "approved", ""],
      [review.isCorrected(sentence), "corrected", "Edited"],
      [sentence.doubtful, "doubted", "Doubtful"],
      [sentence.from_memory, "remembered", "From memory"],
    ];
    const [, state = "", label = ""] = states.find(([holds]) => holds) ?? [];
    row.dataset.state = state;
    row.querySelector(".badge").textContent = label;
    row.querySelector(".target").ariaInvalid = String(isFaulty);
    row.querySelector(".approve").ariaPressed = String(isApproved);
    this.#showConflict(row, sentence);
  }

  #showConflict(row, sentence) {
    const refusal = this.#review.outbox.conflicts.get(sentence.number);
    if (areSame(refusal, this.#conflicts.get(row))) return;
    this.#conflicts.set(row, refusal);
    row.querySelector(".conflict")?.remove();
    if (!refusal) return;
    const { stored, entry } = refusal;
    const reason = entry
      ? `${entry.author || "Someone"} has put another translation into the memory:`
      : "This sentence has been changed in another tab or browser, to:";
    const theirs = entry ? [entry.target] : draw(stored, sentence.chips);
    row.querySelector(".approve").after(
      drawConflict(reason, element("blockquote", this.#languages[1], ...theirs), {
        keepMine: () => this.onChoice(sentence, true),
        keepTheirs: () => this.onChoice(sentence, false),
      }),
    );
  }

  #fill(block) {
    const sentences = this.#waiting.get(block);
    if (!sentences) return;
    this.#waiting.delete(block);
    this.#observer.unobserve(block);
    block.append(...sentences.map((sentence) => this.#draw(sentence)));
  }

  #draw(sentence) {
    const row = fromTemplate("sentence-template");
    const [source, target] = [".source", ".target"].map((side) => row.querySelector(side));
    row.dataset.number = sentence.number;
    row.querySelector(".number").textContent = sentence.number + 1;
    source.append(...draw(sentence.source, sentence.chips));
    Object.assign(source, this.#languages[0], { id: `source-${sentence.number}` });
    Object.assign(target, this.#languages[1], { ariaLabel: `Sentence ${sentence.number + 1}` });
    target.setAttribute("aria-describedby", source.id);
    fill(target, sentence.pieces, sentence.chips);
    this.#rows.set(sentence, row);
    this.update(sentence);
    return row;
  }
}
