// Joins the parts of the page, and translates whenever one of them changes.

import { ApiError, fetchFormats, fetchLanguages, fetchSettings, fetchTranslation } from "./api.js";
import { byId } from "./dom.js";
import { readFile, watchForFiles } from "./files.js";
import { Glossary } from "./glossary.js";
import { Highlighter } from "./highlight.js";
import { LanguagePickers } from "./languages.js";
import { hideError, showError, showWarnings } from "./notices.js";
import { ResultPane } from "./result.js";
import { SourcePane } from "./source.js";

// Alignment and alternatives cost the server time, and nobody studies them in a long document.
const LONGEST_ALIGNED = 5000;
const LONGEST_WITH_ALTERNATIVES = 300;
const ALTERNATIVES = 3;
const RETRIES_WHEN_BUSY = 3;

class Page {
  #key = byId("key");
  #settings;
  #pickers;
  #glossary;
  #source;
  #result;
  #timer;
  #request = new AbortController();

  constructor(languages, settings, formats) {
    const afterTyping = () => this.#schedule(settings.frontendTimeout);
    const highlighter = new Highlighter();
    this.#settings = settings;
    this.#source = new SourcePane(highlighter, formats, settings.charLimit, afterTyping);
    this.#result = new ResultPane(highlighter);
    this.#glossary = new Glossary(afterTyping);
    this.#pickers = new LanguagePickers(languages, settings.language, {
      onChange: () => this.#languagesChanged(),
      onSwap: () => {
        if (this.#result.text && !this.#result.busy) this.#source.setText(this.#result.text);
        this.#languagesChanged();
      },
    });
    byId("key-field").hidden = !settings.keyRequired;
    this.#key.addEventListener("input", afterTyping);
    byId("retry").onclick = () => this.#schedule(0);
    watchForFiles(formats, (file) => this.#open(file));
    this.#languagesChanged();
  }

  #languagesChanged() {
    this.#glossary.showFor(this.#pickers.target);
    this.#schedule(0);
  }

  async #open(file) {
    try {
      const opened = await readFile(file, this.#settings.charLimit, this.#key.value.trim());
      this.#source.setText(opened.text, opened);
      this.#schedule(0);
    } catch (error) {
      showError(error.message);
    }
  }

  /** Whatever was waiting or in flight is now stale. The server stops work that is abandoned. */
  #schedule(milliseconds, retriesLeft = RETRIES_WHEN_BUSY) {
    clearTimeout(this.#timer);
    this.#request.abort();
    if (!this.#source.text.trim()) {
      this.#clear();
    } else if (this.#settings.keyRequired && !this.#key.value.trim()) {
      this.#clear();
      showError("Enter your API key above to translate.");
    } else {
      this.#result.busy = true;
      this.#timer = setTimeout(() => this.#translate(retriesLeft), milliseconds);
    }
  }

  async #translate(retriesLeft) {
    const { signal } = (this.#request = new AbortController());
    try {
      const reply = await fetchTranslation(this.#parameters(), signal);
      if (!signal.aborted) this.#show(reply);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (!signal.aborted) this.#fail(error, retriesLeft);
    }
  }

  #parameters() {
    const { text, format } = this.#source;
    const short = format === "text" && text.length <= LONGEST_WITH_ALTERNATIVES;
    return {
      q: text,
      format,
      source: this.#pickers.source,
      target: this.#pickers.target,
      glossary: this.#glossary.entries,
      alternatives: short ? ALTERNATIVES : 0,
      details: text.length <= LONGEST_ALIGNED,
      api_key: this.#key.value.trim() || undefined,
    };
  }

  #show(reply) {
    hideError();
    this.#result.busy = false;
    this.#pickers.showDetected(reply.detectedLanguage?.language);
    this.#result.show(reply, this.#source, this.#pickers.target, this.#provenance(reply));
    const warnings = reply.warnings.map((warning) => warning.message);
    showWarnings([...(this.#source.file?.warnings ?? []), ...warnings]);
  }

  #provenance({ model, via, detectedLanguage }) {
    const { target } = this.#pickers;
    if (detectedLanguage?.language === target) return `Already in ${this.#pickers.nameOf(target)}`;
    return via ? `Through ${this.#pickers.nameOf(via)} · ${model}` : (model ?? "");
  }

  #fail(error, retriesLeft) {
    if (error.status === 429 && retriesLeft > 0) {
      const seconds = Math.max(error.retryAfter, 1);
      showError(`The server is busy. Trying again in ${seconds} s.`);
      this.#schedule(1000 * seconds, retriesLeft - 1);
    } else {
      this.#clear(); // an older translation would pass for this text's
      showError(error.message, { canRetry: error.temporary });
    }
  }

  #clear() {
    hideError();
    showWarnings([]);
    this.#pickers.showDetected(null);
    this.#result.busy = false;
    this.#result.clear();
  }
}

async function start() {
  try {
    new Page(...(await Promise.all([fetchLanguages(), fetchSettings(), fetchFormats()])));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    showError(error.message, { canRetry: true });
  }
}

byId("retry").onclick = start; // until the page has started, and takes the button over
start();
