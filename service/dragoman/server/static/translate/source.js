// The left pane: the typed text and its format, or a file, which covers them until it is closed.

import { byId } from "../dom.js";
import { AUTO } from "./languages.js";

export class SourcePane {
  #input = byId("source");
  #format = byId("format");
  #highlighter;
  #characterLimit;
  #onChange;
  #onUndo;
  #replaced = []; // what Undo brings back, the latest last: {text, format, languages}
  #put = null; // the text that the page, and not its user, last put there
  file = null;

  /** `onChange` is told whether the change came from typing, and `onUndo` the languages to go back to. */
  constructor(highlighter, formats, characterLimit, { onChange, onUndo }) {
    this.#format.append(
      ...formats.filter(({ text }) => text).map(({ label, name }) => new Option(label, name)),
    );
    this.#highlighter = highlighter;
    this.#characterLimit = characterLimit;
    this.#onChange = onChange;
    this.#onUndo = onUndo;
    this.#input.addEventListener("input", () => this.#changed({ typed: true }));
    this.#input.addEventListener("keydown", (event) => {
      const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey);
      // The browser undoes the typing since, and then it is our turn.
      if (!isUndo || !this.#replaced.length || this.text !== this.#put) return;
      event.preventDefault();
      this.#undo();
    });
    this.#format.addEventListener("change", () => this.#changed());
    byId("clear").addEventListener("click", () => this.#clear());
    byId("undo").addEventListener("click", () => this.#undo());
    byId("close-file").addEventListener("click", () => {
      this.open(null);
      this.#input.focus();
    });
    this.#draw(); // text may have been typed, or restored by the browser, before this ran
  }

  get text() {
    return this.#input.value;
  }

  get format() {
    return this.#format.value;
  }

  /** Puts a translation in the text's place. Swapping straight back brings back the text itself. */
  swapIn(translation, languages) {
    const { source, target } = this.#replaced.at(-1)?.languages ?? {};
    if (
      this.text === this.#put &&
      target === languages.source &&
      [languages.target, AUTO].includes(source)
    ) {
      this.#set(this.#replaced.pop());
      this.#put = null;
      return;
    }
    this.#replaced.push({ text: this.text, format: this.format, languages });
    this.#set({ text: translation, format: this.format });
  }

  open(file) {
    this.file = file;
    this.#changed();
  }

  #clear() {
    this.#replaced.push({ text: this.text, format: this.format });
    this.#set({ text: "", format: "text" });
    this.#input.focus();
  }

  #undo() {
    const earlier = this.#replaced.pop();
    // What has been typed since is not lost either: it waits behind the rest.
    if (this.text && this.text !== this.#put)
      this.#replaced.unshift({ text: this.text, format: this.format });
    this.#set(earlier);
    this.#put = null;
    if (earlier.languages) this.#onUndo(earlier.languages);
    this.#input.focus();
  }

  #set({ text, format }) {
    this.#input.value = text;
    this.#format.value = format;
    this.#put = this.text;
    this.#changed();
  }

  #changed({ typed = false } = {}) {
    this.#draw();
    this.#onChange(typed);
  }

  #draw() {
    const length = this.file ? 0 : [...this.text].length; // in code points, as the server counts
    const overLimit = length > this.#characterLimit;
    const counts = overLimit ? [length, this.#characterLimit] : [length];
    byId("count").textContent = length ? counts.map((n) => n.toLocaleString("en")).join(" / ") : "";
    byId("count").classList.toggle("over-limit", overLimit);
    byId("clear").hidden = !length;
    byId("undo").hidden = !this.#replaced.length || Boolean(this.file);
    byId("editor").hidden = this.#format.hidden = Boolean(this.file);
    byId("file-card").hidden = !this.file;
    byId("file-name").textContent = this.file?.name ?? "";
    document.body.classList.toggle("markup", Boolean(this.file) || this.format !== "text");
    this.#highlighter.showSource(this.text);
  }
}
