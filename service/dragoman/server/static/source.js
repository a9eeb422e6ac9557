// The left pane: the typed text and its format, or a file, which covers them until it is closed.

import { byId } from "./dom.js";

export class SourcePane {
  #input = byId("source");
  #format = byId("format");
  #highlighter;
  #characterLimit;
  #onChange;
  #cleared = null; // what Undo brings back
  file = null;

  /** `onChange` is told whether the change came from typing. */
  constructor(highlighter, formats, characterLimit, onChange) {
    this.#format.append(
      ...formats.filter(({ text }) => text).map(({ label, name }) => new Option(label, name)),
    );
    this.#highlighter = highlighter;
    this.#characterLimit = characterLimit;
    this.#onChange = onChange;
    this.#input.addEventListener("input", () => this.#changed({ typed: true }));
    this.#input.addEventListener("keydown", (event) => {
      if (!this.#cleared || event.key !== "z" || !(event.ctrlKey || event.metaKey)) return;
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

  setText(text, format = this.format) {
    this.#input.value = text;
    this.#format.value = format;
    this.#changed();
  }

  open(file) {
    this.file = file;
    this.#changed();
  }

  #clear() {
    this.#cleared = [this.text, this.format];
    this.setText("", "text");
    this.#input.focus();
  }

  #undo() {
    this.setText(...this.#cleared);
    this.#input.focus();
  }

  #changed({ typed = false } = {}) {
    if (this.text) this.#cleared = null;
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
    byId("undo").hidden = !this.#cleared || Boolean(this.file);
    byId("editor").hidden = this.#format.hidden = Boolean(this.file);
    byId("file-card").hidden = !this.file;
    byId("file-name").textContent = this.file?.name ?? "";
    document.body.classList.toggle("markup", Boolean(this.file) || this.format !== "text");
    this.#highlighter.showSource(this.text);
  }
}
