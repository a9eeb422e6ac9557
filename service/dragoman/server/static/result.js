// The right pane and the alternatives beneath it.

import { announce, byId, element } from "./dom.js";
import { save } from "./files.js";
import { tagOf } from "./languages.js";
import { carryOver } from "./words.js";

const COPIED_MILLISECONDS = 1500;
const LONGEST_ANNOUNCEMENT = 500;
const NOTHING = { text: "" };

export class ResultPane {
  #highlighter;
  #shown = NOTHING;
  #words = null; // of the source and of the best translation, once they have been asked for
  #asking = null;
  text = ""; // the translation, or the alternative that was chosen in its place

  constructor(highlighter) {
    this.#highlighter = highlighter;
    highlighter.needWords = () => this.#needWords();
    byId("copy").addEventListener("click", () => this.#copy());
    byId("download").addEventListener("click", () => save(this.#shown.file));
  }

  get isFile() {
    return Boolean(this.#shown.file);
  }

  /** True while what is shown belongs to an older request, and must not be handed out. */
  get busy() {
    return byId("result").ariaBusy === "true";
  }

  set busy(busy) {
    byId("result").ariaBusy = String(busy);
    byId("copy").disabled = busy || !this.text;
    byId("download").disabled = byId("alternatives").inert = busy;
  }

  /**
   * Takes {text, language, provenance}, and for a file {file}. A typed text may come with
   * {source, alternatives, doubtful, fetchWords}.
   */
  show(shown) {
    this.#shown = shown;
    this.#words = this.#asking = null;
    this.#choose(shown.text);
    this.busy = false;
    byId("translation").lang = byId("alternatives").lang = tagOf(shown.language ?? "");
    byId("provenance").textContent = shown.provenance ?? "";
    byId("hint").hidden = !shown.fetchWords;
    byId("download").hidden = !shown.file;
    byId("translation").dataset.ready = shown.file ? `${shown.file.name} is ready to save.` : "";
    byId("copy").hidden = Boolean(shown.file) && !shown.text;
  }

  clear() {
    this.show(NOTHING);
  }

  async #needWords() {
    const shown = this.#shown;
    if (!shown.fetchWords || this.busy) return;
    this.#asking ??= shown.fetchWords().then((words) => {
      if (shown !== this.#shown || this.busy) return;
      this.#words = words;
      if (words) this.#draw();
    });
    await this.#asking;
  }

  #choose(text) {
    const { text: best, alternatives = [], file } = this.#shown;
    this.text = text;
    this.#draw();
    const others = [best, ...alternatives].filter((other) => other !== text);
    byId("alternatives").replaceChildren(...others.map((other) => this.#alternative(other)));
    byId("alternatives-card").hidden = !others.length;
    announce(file || text.length > LONGEST_ANNOUNCEMENT ? "The translation is ready." : text);
  }

  #draw() {
    const { text: best, source, doubtful } = this.#shown;
    const isBest = this.text === best;
    const [sourceWords, words] =
      (isBest || !this.#words ? this.#words : carryOver(this.#words, best, this.text)) ?? [];
    if (source !== undefined) this.#highlighter.showSource(source, sourceWords);
    this.#highlighter.showTranslation(this.text, words, isBest ? doubtful : []);
  }

  #alternative(text) {
    const button = element("button", { dir: "auto", title: "Use this translation" }, text);
    button.addEventListener("click", () => {
      this.#choose(text);
      byId("translation").focus();
    });
    return element("li", {}, button);
  }

  async #copy() {
    try {
      await navigator.clipboard.writeText(this.text);
    } catch {
      // The clipboard API needs HTTPS or localhost, and many private servers have neither.
      getSelection().selectAllChildren(byId("translation"));
      if (!document.execCommand("copy")) return;
    }
    byId("copy-label").textContent = "Copied";
    announce("Copied");
    setTimeout(() => (byId("copy-label").textContent = "Copy"), COPIED_MILLISECONDS);
  }
}
