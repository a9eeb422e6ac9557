// The view of one review: moves between its sentences, approves them, and saves the file.

import { announce, byId, confirmOn, copyText, element } from "../dom.js";
import { save } from "../files.js";
import { nameOfPair } from "../language-names.js";
import { capitalise, count, explain, number } from "../messages.js";
import { attempt, showError } from "../notices.js";
import { Latest } from "../timing.js";
import { Editor } from "./editor.js";
import { Helpers } from "./helpers.js";
import { MemoryMenu } from "./memory-menu.js";
import { rememberReview } from "./overview.js";
import { Review } from "./review.js";
import { Rows } from "./rows.js";
import { sentencesToShow, showAll, watchSorting } from "./sorting.js";

export class ReviewView {
  #account;
  #formats;
  #rows = new Rows();
  #editor;
  #helpers;
  #memoryMenu;
  #loads = new Latest();
  #review = null;
  #active = null; // the sentence in hand

  constructor(account, formats) {
    const list = byId("sentences");
    [this.#account, this.#formats] = [account, formats];
    this.#editor = new Editor(list, (pieces) => this.#change(this.#active, { pieces }));
    this.#helpers = new Helpers(account, this.#editor);
    this.#memoryMenu = new MemoryMenu(account, () => this.#showProgress());
    this.#rows.onChoice = (sentence, keepsOwn) => this.#resolve(sentence, keepsOwn);
    watchSorting(() => this.#list());
    list.addEventListener(
      "focusin",
      ({ target }) => target.matches(".target") && this.#activate(this.#rows.sentenceAt(target)),
    );
    list.addEventListener("keydown", (event) => this.#press(event));
    // A phone's keyboard may send no key.
    list.addEventListener(
      "beforeinput",
      ({ inputType }) => inputType === "insertParagraph" && this.#approveAndGoOn(),
    );
    list.addEventListener(
      "mousedown",
      (event) => event.target.closest(".approve") && event.preventDefault(),
    );
    list.addEventListener(
      "click",
      ({ target }) => target.closest(".approve") && this.#toggle(this.#rows.sentenceAt(target)),
    );
    byId("review-search").addEventListener(
      "keydown",
      ({ key }) => key === "Enter" && setTimeout(() => this.#goTo(this.#rows.shown[0])),
    );
    byId("review-save").onclick = () => this.#deliver(({ file }) => save(file));
    byId("review-copy").onclick = () =>
      this.#deliver(
        async ({ text }) => (await copyText(text)) && confirmOn(byId("review-copy"), "Copied"),
      );
    byId("review-mend").onclick = () => this.#goToFault();
    byId("review-remember").onclick = () => {
      for (const sentence of this.#review.unremembered)
        this.#review.change(sentence, { approved: true });
      this.#showProgress();
    };
    addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.key !== "s" || !list.checkVisibility()) return;
      event.preventDefault();
      byId("review-save").click();
    });
  }

  async show(id) {
    const signal = this.#loads.begin();
    byId("review-body").hidden = true;
    const review = await Review.open(this.#account, id, signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (signal.aborted) return;
    const { filename, source, target, format } = review.state;
    this.#review = review;
    rememberReview(id);
    this.#watch(review);
    byId("review-name").textContent = filename;
    byId("review-languages").textContent = nameOfPair(source, target);
    byId("review-copy").hidden = !this.#formats.some(({ name, text }) => text && name === format);
    byId("review-warnings").replaceChildren();
    byId("review-body").hidden = false;
    this.#memoryMenu.showFor(review);
    showAll();
    this.#list();
    this.#goTo(this.#rows.shown.find((each) => !review.isApproved(each)));
  }

  #watch(review) {
    review.outbox.onChange = (numbers) =>
      review === this.#review && this.#refresh(numbers.map((each) => review.sentences[each]));
    review.outbox.onMemoryFailure = (error, numbers) => {
      for (const each of numbers) review.sentences[each].memory = null;
      showError(`The sentences are saved, but not in the memory. ${explain(error)}`);
      this.#showProgress();
    };
  }

  #list() {
    this.#active = null;
    this.#helpers.show(this.#review, null);
    this.#rows.show(this.#review, sentencesToShow(this.#review));
    byId("no-sentences").hidden = this.#rows.shown.length > 0;
    this.#showProgress();
  }

  #activate(sentence) {
    if (sentence === this.#active) return;
    const row = this.#rows.rowOf((this.#active = sentence));
    byId("sentences").querySelector(".active")?.classList.remove("active");
    row.classList.add("active");
    this.#editor.attach(row.querySelector(".target"), sentence);
    this.#helpers.show(this.#review, sentence, row);
  }

  #goTo(sentence) {
    if (!sentence) return;
    this.#activate(sentence);
    this.#editor.placeCaret();
    this.#rows.rowOf(sentence).scrollIntoView({ block: "nearest" });
  }

  #goToFault() {
    const sentence = this.#review.sentences[Math.min(...this.#review.outbox.faults.keys())];
    if (!this.#rows.shown.includes(sentence)) {
      showAll();
      this.#list();
    }
    this.#goTo(sentence);
  }

  #press(event) {
    const hasConflict = this.#review.outbox.conflicts.has(this.#active?.number);
    // Tab leads to a conflict's buttons, whose keys are the browser's.
    if (!event.target.matches(".target") || (hasConflict && event.key === "Tab")) return;
    const action = event.isComposing ? null : this.#actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  }

  #actionOf({ key, code, shiftKey, altKey, ctrlKey }) {
    const { shown } = this.#rows;
    const step = { Tab: shiftKey ? -1 : 1, ArrowDown: altKey && 1, ArrowUp: altKey && -1 }[key];
    const neighbour = step && shown[shown.indexOf(this.#active) + step];
    if (neighbour) return () => this.#goTo(neighbour);
    if (key === "Enter")
      return () => (shiftKey ? this.#toggle(this.#active) : this.#approveAndGoOn());
    if (key === "Escape") return () => byId("review-search").focus();
    if (!ctrlKey || altKey) return null; // with both, some keyboards type a character
    if (key === ",") return () => this.#helpers.insertMissingChip();
    return /^Digit[1-9]$/.test(code)
      ? () => this.#helpers.useSuggestion(Number(code.at(-1)))
      : null;
  }

  /** Goes on to the next sentence that is not approved, and from the end to the start. */
  #approveAndGoOn() {
    const sentence = this.#active;
    if (!this.#approve(sentence)) return;
    const { shown } = this.#rows;
    const position = shown.indexOf(sentence);
    const isOpen = (each) => !this.#review.isApproved(each);
    const next =
      shown.find((each, index) => index > position && isOpen(each)) ?? shown.find(isOpen);
    if (next) return this.#goTo(next);
    announce("All these sentences are approved.");
    byId("review-save").focus();
  }

  #toggle(sentence) {
    if (this.#review.isApproved(sentence)) this.#change(sentence, { approved: false });
    else if (!this.#approve(sentence)) this.#goTo(sentence);
  }

  #approve(sentence) {
    const fault = this.#review.faultOf(sentence);
    if (fault) {
      announce(capitalise(fault));
      return false;
    }
    for (const repetition of this.#review.spread(sentence)) this.#rows.redraw(repetition);
    this.#change(sentence, { approved: true });
    return true;
  }

  /** Another tab's text is taken as an edit, so that Ctrl+Z brings the person's own back. */
  #resolve(sentence, keepsOwn) {
    const { stored } = this.#review.outbox.conflicts.get(sentence.number);
    this.#goTo(sentence);
    this.#review.outbox.overrule(sentence.number);
    if (stored && !keepsOwn) this.#editor.replace(stored);
    this.#change(sentence, { approved: sentence.approved, isRemembered: keepsOwn });
  }

  #change(sentence, change) {
    this.#review.change(sentence, change);
    this.#refresh([sentence]);
  }

  #refresh(sentences) {
    for (const sentence of sentences) this.#rows.update(sentence);
    if (sentences.includes(this.#active)) this.#helpers.update();
    this.#showProgress();
  }

  #showProgress() {
    const review = this.#review;
    const { sentences, outbox, unremembered } = review;
    const approved = sentences.filter((each) => review.isApproved(each)).length;
    byId("review-progress").value = approved / (sentences.length || 1);
    byId("review-count").textContent =
      `${number(approved)} of ${number(sentences.length)} approved`;
    byId("review-status").textContent = statusOf(outbox);
    byId("review-status").classList.toggle("trouble", Boolean(outbox.failure));
    byId("review-mend").hidden = !outbox.faults.size;
    byId("review-mend").textContent = `Mend ${count(outbox.faults.size, "sentence")}`;
    byId("review-remember").hidden = !unremembered.length;
    byId("review-remember").textContent = `Add the ${number(unremembered.length)} approved`;
  }

  /** Hands `use` the file with all its corrections, or else shows what stands in the way. */
  async #deliver(use) {
    const control = byId("review-save");
    if (control.ariaBusy === "true") return;
    control.ariaBusy = "true";
    await attempt(async () => {
      const result = await this.#review.fetchResult();
      if (!result) {
        showError("Mend this sentence first, or the file would lose its correction.");
        return this.#goToFault();
      }
      const item = ({ place, message }) =>
        element(
          "li",
          { className: "notice warning" },
          capitalise(place ? `${place}: ${message}` : message),
        );
      byId("review-warnings").replaceChildren(...result.warnings.map(item));
      await use(result);
    });
    control.ariaBusy = "false";
  }
}

function statusOf({ waiting, failure, faults }) {
  if (!waiting.length) return faults.size ? "" : "All edits are stored";
  if (!failure) return "Storing…";
  return `${explain(failure)} This browser is keeping ${count(waiting.length, "edit")}.`;
}
