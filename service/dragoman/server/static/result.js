// The right pane and the alternatives beneath it.

import { alignWords } from "./alignment.js";
import { announce, byId, element } from "./dom.js";
import { saveTranslation } from "./files.js";

const COPIED_MILLISECONDS = 1500;
const LONGEST_ANNOUNCEMENT = 500;

export class ResultPane {
  #highlighter;
  #shown = null;
  text = ""; // the translation, or the alternative that was chosen in its place

  constructor(highlighter) {
    this.#highlighter = highlighter;
    byId("copy").addEventListener("click", () => this.#copy());
    byId("download").addEventListener("click", () => {
      saveTranslation(this.#shown.file, this.text, this.#shown.language);
    });
  }

  /** True while what is shown belongs to an older request. */
  get busy() {
    return byId("result").ariaBusy === "true";
  }

  set busy(busy) {
    byId("result").ariaBusy = String(busy);
  }

  /** `reply` is that of /translate for the text of `source`, a SourcePane. */
  show(reply, source, language, provenance) {
    const { translatedText, segments = [], alternatives = [] } = reply;
    const [sourceWords, words] = alignWords(source.shownText, translatedText, segments, source.format);
    const choices = [{ text: translatedText, words }, ...alternatives.map((text) => ({ text }))];
    this.#shown = { choices, language, file: source.file };
    this.#highlighter.showSource(source.shownText, sourceWords);
    this.#choose(choices[0]);
    byId("translation").lang = byId("alternatives").lang = language;
    byId("provenance").textContent = provenance;
  }

  clear() {
    this.#shown = null;
    this.#choose({ text: "" });
    byId("provenance").textContent = "";
  }

  #choose(choice) {
    this.text = choice.text;
    this.#highlighter.showTranslation(choice.text, choice.words);
    const others = this.#shown?.choices.filter((other) => other !== choice) ?? [];
    byId("alternatives").replaceChildren(...others.map((other) => this.#alternative(other)));
    byId("alternatives-card").hidden = !others.length;
    byId("hint").hidden = !choice.words?.length;
    byId("copy").disabled = !choice.text;
    byId("download").hidden = !this.#shown?.file;
    announce(choice.text.length > LONGEST_ANNOUNCEMENT ? "The translation is ready." : choice.text);
  }

  #alternative(choice) {
    const button = element("button", { dir: "auto", title: "Use this translation" }, choice.text);
    button.addEventListener("click", () => {
      this.#choose(choice);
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
