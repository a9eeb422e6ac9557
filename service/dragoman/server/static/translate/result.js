// The right pane and the alternatives beneath it.

import { announce, button, byId, confirmOn, copyText, element } from "../dom.js";
import { save } from "../files.js";
import { writtenIn } from "../language-names.js";
import { carryOver } from "./words.js";

const LONGEST_ANNOUNCEMENT = 500;
const LONGEST_PREVIEW = 500_000;
const NOTHING = { text: "" };

export class ResultPane {
  #highlighter;
  #shown = NOTHING;
  text = ""; // the translation, or the alternative that was chosen in its place
  isUnsaved = false; // true of a file that leaving the page would lose

  constructor(highlighter) {
    this.#highlighter = highlighter;
    byId("copy").onclick = () => this.#copy();
    byId("download").onclick = () => {
      save(this.#shown.file);
      this.isUnsaved = false;
    };
  }

  /** True while what is shown belongs to an older request, and must not be handed out. */
  get busy() {
    return byId("result").ariaBusy === "true";
  }

  set busy(busy) {
    byId("result").ariaBusy = String(busy);
    byId("copy").disabled = busy || !this.text;
    byId("download").disabled = byId("start-review").disabled = byId("alternatives").inert = busy;
  }

  /**
   * Takes {text, language, provenance, canReview}. A file adds {file}, or a `verdict` on why there
   * is none. A typed text may add {source, isProse, alternatives, doubtful, words}.
   */
  show(shown) {
    const text = shown.file && shown.text.length > LONGEST_PREVIEW ? "" : shown.text;
    this.#shown = { ...shown, text };
    this.isUnsaved = Boolean(shown.file);
    this.#choose(text);
    this.busy = false;
    // Markup and a file's code read best from the left, whatever the language.
    Object.assign(
      byId("translation"),
      writtenIn(shown.language),
      !shown.isProse && { dir: "auto" },
    );
    byId("translation").dataset.verdict = shown.file
      ? `${shown.file.name} is ready to save.`
      : (shown.verdict ?? "");
    byId("provenance").textContent = shown.provenance ?? "";
    byId("hint").hidden = !shown.words;
    byId("download").hidden = !shown.file;
    byId("start-review").hidden = !shown.canReview;
    byId("copy").hidden = Boolean(shown.file ?? shown.verdict) && !text;
  }

  clear() {
    this.show(NOTHING);
  }

  #choose(text) {
    const { text: best, alternatives = [], file, verdict } = this.#shown;
    this.text = text;
    this.#draw();
    const others = [best, ...alternatives].filter((other) => other !== text);
    byId("alternatives").replaceChildren(...others.map((other) => this.#alternative(other)));
    byId("alternatives-card").hidden = !others.length;
    announce(
      verdict ?? (file || text.length > LONGEST_ANNOUNCEMENT ? "The translation is ready." : text),
    );
  }

  #draw() {
    const { text: best, source, doubtful, words: aligned } = this.#shown;
    const isBest = this.text === best;
    const [sourceWords, words] =
      (isBest || !aligned ? aligned : carryOver(aligned, best, this.text)) ?? [];
    if (source !== undefined) this.#highlighter.showSource(source, sourceWords);
    this.#highlighter.showTranslation(this.text, words, isBest ? doubtful : []);
  }

  #alternative(text) {
    const use = () => {
      this.#choose(text);
      byId("translation").focus();
    };
    const properties = { ...writtenIn(this.#shown.language), title: "Use this translation" };
    return element("li", {}, button(text, use, properties));
  }

  async #copy() {
    if (await copyText(this.text)) confirmOn(byId("copy-label"), "Copied");
  }
}
