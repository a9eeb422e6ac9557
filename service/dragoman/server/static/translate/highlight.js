// Draws the two texts word by word, and lights up a word together with those it is aligned with.

import { announce, byId, element } from "../dom.js";

const STEPS = new Map([
  ["ArrowLeft", -1],
  ["ArrowRight", 1],
]);
const DOUBT = "This sentence may be wrong";

export class Highlighter {
  #sourceView = byId("source-words");
  #targetView = byId("translation");
  #wordOf = new WeakMap(); // by its element
  #targetWords = [];
  #pointed = null;

  constructor() {
    for (const view of [byId("source"), this.#targetView]) {
      view.addEventListener("pointermove", (event) => this.#pointAt(event));
      view.addEventListener("pointerdown", (event) => this.#pointAt(event));
      view.addEventListener("pointerleave", (event) => {
        // A finger leaves whenever it is lifted, and the word that it tapped should stay lit.
        if (event.pointerType !== "touch") this.#light(null);
      });
    }
    this.#targetView.addEventListener("keydown", (event) => this.#step(event));
    this.#targetView.addEventListener("blur", () => this.#light(null));
  }

  /** `words` come from words.js. */
  showSource(text, words = []) {
    this.#draw(this.#sourceView, text, words, []);
  }

  showTranslation(text, words = [], doubtful = []) {
    this.#targetWords = words;
    this.#draw(this.#targetView, text, words, doubtful);
  }

  #draw(view, text, words, doubtful) {
    this.#light(null);
    view.replaceChildren();
    let position = 0;
    let next = 0;
    const fill = (parent, end) => {
      for (; next < words.length && words[next].end <= end; next++) {
        const word = words[next];
        word.element = element("span", { className: "word" }, text.slice(word.start, word.end));
        this.#wordOf.set(word.element, word);
        parent.append(text.slice(position, word.start), word.element);
        position = word.end;
      }
      const stop = Math.min(end, words[next]?.start ?? end);
      if (position < stop) parent.append(text.slice(position, (position = stop)));
    };
    for (const { start, end } of doubtful) {
      fill(view, start);
      fill(view.appendChild(element("mark", { className: "doubtful", title: DOUBT })), end);
    }
    fill(view, text.length);
  }

  #pointAt(event) {
    if (event.buttons && event.type === "pointermove") return; // text is being selected
    // Not the event's target: the source's words lie beneath the text area.
    const stack = document.elementsFromPoint(event.clientX, event.clientY);
    this.#light(stack.map((node) => this.#wordOf.get(node)).find(Boolean) ?? null);
  }

  #step(event) {
    if (event.key === "Escape") this.#light(null);
    if (!STEPS.has(event.key) || event.altKey || event.shiftKey) return;
    event.preventDefault();
    const word = this.#targetWords[this.#targetWords.indexOf(this.#pointed) + STEPS.get(event.key)];
    if (!word) return;
    this.#light(word);
    word.element.scrollIntoView({ block: "nearest" });
    const linked = word.links.map((link) => link.element?.textContent);
    announce(`${word.element.textContent}: ${linked.join(" ") || "no aligned word"}`);
  }

  #light(word) {
    if (word === this.#pointed) return;
    setLit(this.#pointed, false);
    setLit(word, true);
    this.#pointed = word;
  }
}

function setLit(word, lit) {
  word?.element.classList.toggle("pointed", lit);
  for (const link of word?.links ?? []) link.element?.classList.toggle("linked", lit);
}
