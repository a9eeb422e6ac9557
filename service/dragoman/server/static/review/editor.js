// Edits a sentence in its field. The browser does the typing, and a chip is one whole character.

import { element } from "../dom.js";
import { crossChip, leaveChip, moveCaret, selectionIn } from "./caret.js";
import { areSame, cellsOf, draw, isText, joined, read, spell } from "./pieces.js";

const STEP_MILLISECONDS = 700; // typing with shorter pauses is undone as one
const REFUSED_INPUT = /^(format|insert(Paragraph|LineBreak|FromDrop|Link)|deleteByDrag|history)/;

export function fill(field, pieces, chips) {
  // Without the line break, a browser has no place for the caret after a final chip.
  field.replaceChildren(...draw(pieces, chips), element("br"));
}

export class Editor {
  #field = null;
  #sentence = null;
  #onChange;
  #histories = new WeakMap(); // by sentence: {past, future}. Redrawing would spoil the browser's own
  #typedAt = 0;
  #copied = {};

  /** Listens on `list` for whichever field is attached. `onChange` is given the new pieces. */
  constructor(list, onChange) {
    this.#onChange = onChange;
    const on = (type, listener) =>
      list.addEventListener(
        type,
        (event) => this.#field?.contains(event.target) && listener(event),
      );
    on("input", () => this.#changed(read(this.#field), { typed: true }));
    on("beforeinput", (event) => {
      if (REFUSED_INPUT.test(event.inputType)) event.preventDefault();
      if (event.inputType.startsWith("history")) this.#travel(event.inputType === "historyUndo");
    });
    on("keydown", (event) => {
      const key = event.key.toLowerCase();
      if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key)) return;
      event.preventDefault();
      this.#travel(key === "z" && !event.shiftKey);
    });
    on("keydown", (event) => {
      const isArrow = /^Arrow(Left|Right)$/.test(event.key) && !event.isComposing;
      if (!isArrow || event.ctrlKey || event.metaKey || event.altKey) return;
      if (crossChip(this.#field, event)) event.preventDefault();
    });
    // A selection's event is queued, so a quick key may come before it.
    for (const type of ["selectionchange", "keydown"])
      document.addEventListener(type, () => this.#field && leaveChip(this.#field), true);
    on("copy", (event) => this.#copy(event));
    on("cut", (event) => {
      this.#copy(event);
      this.insert([]);
    });
    on("paste", (event) => this.#paste(event));
  }

  attach(field, sentence) {
    [this.#field, this.#sentence, this.#typedAt] = [field, sentence, 0];
    if (!this.#histories.has(sentence)) this.#histories.set(sentence, { past: [], future: [] });
  }

  /** Puts pieces in place of the selection. A chip among them leaves where it stood. */
  insert(pieces) {
    const cells = cellsOf(this.#sentence.pieces);
    const [start, end] = selectionIn(this.#field) ?? [cells.length, cells.length];
    const others = (part) => part.filter((cell) => isText(cell) || !pieces.includes(cell));
    const before = [...others(cells.slice(0, start)), ...cellsOf(pieces)];
    this.replace(joined([...before, ...others(cells.slice(end))]), before.length);
  }

  replace(pieces, caret = Infinity) {
    this.#show(pieces, caret);
    this.#changed(pieces, { typed: false });
  }

  /** Focuses the field, with the caret after so many cells. */
  placeCaret(cells = Infinity) {
    this.#field.focus({ preventScroll: true });
    moveCaret(this.#field, cells);
  }

  #show(pieces, caret) {
    fill(this.#field, pieces, this.#sentence.chips);
    this.placeCaret(caret);
  }

  #changed(pieces, { typed }) {
    if (areSame(pieces, this.#sentence.pieces)) return;
    const history = this.#histories.get(this.#sentence);
    if (!typed || performance.now() - this.#typedAt > STEP_MILLISECONDS)
      history.past.push(this.#sentence.pieces);
    history.future = [];
    this.#typedAt = typed ? performance.now() : 0;
    this.#onChange(pieces);
  }

  #travel(isBack) {
    const { past, future } = this.#histories.get(this.#sentence);
    const [from, to] = isBack ? [past, future] : [future, past];
    if (!from.length) return;
    const [now, then] = [this.#sentence.pieces, from.pop()];
    to.push(now);
    this.#typedAt = 0;
    this.#show(then, endOfChange(cellsOf(now), cellsOf(then)));
    this.#onChange(then);
  }

  #copy(event) {
    const { pieces, chips } = this.#sentence;
    const chosen = joined(cellsOf(pieces).slice(...(selectionIn(this.#field) ?? [0, 0])));
    const spelt = spell(chosen, chips);
    const text = spelt.replace(/<\/?g\d+>|<x\d+\/>/g, "") || spelt;
    event.preventDefault();
    event.clipboardData.setData("text/plain", text);
    this.#copied = { sentence: this.#sentence, text: oneLine(text), chosen };
  }

  /** Chips can be pasted only into their own sentence. All else arrives as one line of text. */
  #paste(event) {
    event.preventDefault();
    const text = oneLine(event.clipboardData.getData("text/plain"));
    const isOwn = this.#copied.sentence === this.#sentence && this.#copied.text === text;
    this.insert(isOwn ? this.#copied.chosen : [text]);
  }
}

const oneLine = (text) => text.replace(/[\p{Cc}\u2028\u2029]+/gu, " ");

function endOfChange(before, after) {
  let shared = 0;
  while (
    shared < Math.min(before.length, after.length) &&
    before.at(-1 - shared) === after.at(-1 - shared)
  )
    shared++;
  return after.length - shared;
}
