// The left pane: the text, its format, and the file that it came from.

import { byId } from "./dom.js";

export class SourcePane {
  #input = byId("source");
  #format = byId("format");
  #highlighter;
  #characterLimit;
  #onChange;
  #edited = false;
  file = null; // as readFile returns it

  constructor(highlighter, formats, characterLimit, onChange) {
    this.#format.append(...formats.filter(({ text }) => text).map(({ label, name }) => new Option(label, name)));
    this.#highlighter = highlighter;
    this.#characterLimit = characterLimit;
    this.#onChange = onChange;
    this.#input.addEventListener("input", () => {
      this.#edited = true;
      if (!this.#input.value) this.file = null;
      this.#changed();
    });
    this.#format.addEventListener("change", () => this.#changed());
    byId("clear").addEventListener("click", () => {
      if (this.file) this.#format.value = "text";
      this.setText("");
      this.#input.focus();
    });
    this.#draw(); // text may have been typed, or restored by the browser, before this ran
  }

  /** What is translated. A text area turns every line end into LF, and a file should keep its own. */
  get text() {
    if (!this.file) return this.shownText;
    if (!this.#edited) return this.file.text;
    return this.shownText.replaceAll("\n", this.file.text.match(/\r\n?/)?.[0] ?? "\n");
  }

  get shownText() {
    return this.#input.value;
  }

  get format() {
    return this.#format.value;
  }

  setText(text, file = null) {
    this.#input.value = text;
    this.#edited = false;
    this.file = file;
    if (file) this.#format.value = file.format;
    this.#changed();
  }

  #changed() {
    this.#draw();
    this.#onChange();
  }

  #draw() {
    const length = [...this.text].length; // in code points, as the server counts
    const overLimit = length > this.#characterLimit;
    const counts = overLimit ? [length, this.#characterLimit] : [length];
    byId("count").textContent = length ? counts.map((n) => n.toLocaleString("en")).join(" / ") : "";
    byId("count").classList.toggle("over-limit", overLimit);
    byId("clear").hidden = !length;
    byId("file-name").textContent = this.file?.name ?? "Open file";
    document.body.classList.toggle("markup", this.format !== "text");
    this.#highlighter.showSource(this.shownText);
  }
}
