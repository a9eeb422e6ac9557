// Joins the parts of the page, and translates whenever one of them changes.

import { ApiError, ask } from "./api.js";
import { byId } from "./dom.js";
import { showProgress, translateFile } from "./file-translation.js";
import { watchForFiles } from "./files.js";
import { Glossary } from "./glossary.js";
import { Highlighter } from "./highlight.js";
import { AUTO, LanguagePickers } from "./languages.js";
import { hideError, showError, showWarnings } from "./notices.js";
import { ResultPane } from "./result.js";
import { SourcePane } from "./source.js";
import { StoredGlossaries } from "./stored-glossaries.js";
import { refusalOfLanguage, translateText } from "./text-translation.js";
import { explainWait, pause } from "./waiting.js";

const RETRIES_WHEN_BUSY = 3;
const FILE_PAUSE_MILLISECONDS = 1500; // after typing a term or a key, since the file is sent again
const REFUSALS_OF_A_KEY = [400, 401, 403]; // LibreTranslate's status for a missing key is 400

export class Page {
  #settings;
  #pickers;
  #glossary;
  #stored;
  #source;
  #result;
  #keyTimer;
  #otherFiles = 0; // that were dropped together with the one that is open
  #request = new AbortController();

  constructor(languages, settings, formats) {
    const now = () => this.#schedule(0);
    const afterTyping = () =>
      this.#schedule(this.#source.file ? FILE_PAUSE_MILLISECONDS : settings.frontendTimeout);
    const highlighter = new Highlighter();
    this.#source = new SourcePane(highlighter, formats, settings.charLimit, (typed) =>
      typed ? afterTyping() : now(),
    );
    this.#result = new ResultPane(highlighter);
    this.#glossary = new Glossary(afterTyping);
    this.#stored = new StoredGlossaries(now);
    this.#pickers = new LanguagePickers(languages, settings.language, {
      onChange: () => this.#languagesChanged(),
      onSwap: () => {
        if (this.#result.text && !this.#result.busy && !this.#source.file)
          this.#source.setText(this.#result.text);
        this.#languagesChanged();
      },
    });
    byId("key").addEventListener("input", () => {
      clearTimeout(this.#keyTimer);
      this.#keyTimer = setTimeout(() => this.#listGlossaries(), settings.frontendTimeout);
      afterTyping();
    });
    byId("glossary").addEventListener("toggle", () => this.#listGlossaries());
    byId("quality").onchange = byId("retry").onclick = byId("restart").onclick = now;
    watchForFiles(formats, ([file, ...others]) => {
      this.#otherFiles = others.length;
      hideError();
      this.#source.open(file);
    });
    this.#adopt(settings);
    this.#languagesChanged();
    this.#listGlossaries();
  }

  get #key() {
    return byId("key").value.trim();
  }

  get #lacksKey() {
    return this.#settings.keyRequired && !this.#key;
  }

  #adopt(settings) {
    this.#settings = settings;
    byId("key-field").hidden = !settings.keyRequired;
    byId("quality-field").hidden = !settings.qualityThreshold;
  }

  #languagesChanged() {
    this.#glossary.showFor(this.#pickers.target);
    this.#stored.showFor(this.#pickers);
    this.#schedule(0);
  }

  async #listGlossaries() {
    if (!this.#lacksKey && (await this.#stored.refresh(this.#key))) this.#schedule(0);
  }

  /** Whatever was waiting or in flight is now stale. The server stops work that is abandoned. */
  async #schedule(milliseconds, retriesLeft = RETRIES_WHEN_BUSY) {
    this.#request.abort();
    const { signal } = (this.#request = new AbortController());
    const { file, text } = this.#source;
    if (file || !text.trim() || this.#lacksKey || this.#result.isFile) this.#clear();
    if (!file && !text.trim()) return hideError();
    if (this.#lacksKey) return showError("Enter your API key above to translate.");
    this.#result.busy = true;
    await pause(milliseconds, signal);
    if (signal.aborted) return;
    const waiting = new AbortController();
    signal.addEventListener("abort", () => waiting.abort());
    explainWait(this.#pickers, file ? "" : "Still translating…", waiting.signal);
    try {
      await (file ? this.#translateFile(file, signal) : this.#translateText(signal));
    } catch (error) {
      if (!signal.aborted) await this.#fail(error, retriesLeft, signal);
    } finally {
      waiting.abort();
    }
  }

  #parameters() {
    return {
      source: this.#pickers.source,
      target: this.#pickers.target,
      glossary: this.#glossary.entries,
      glossary_id: this.#stored.id,
      quality: byId("quality").checked || undefined,
    };
  }

  async #translateText(signal) {
    const context = { pickers: this.#pickers, qualityThreshold: this.#settings.qualityThreshold };
    const { reply, shown } = await translateText(
      this.#source,
      this.#parameters(),
      this.#key,
      signal,
      context,
    );
    signal.throwIfAborted();
    // In a text of one line, "line 1" tells nothing.
    const warnings = shown.source.includes("\n")
      ? reply.warnings
      : reply.warnings.map((warning) => ({ ...warning, place: null }));
    this.#show(shown, reply.detectedLanguage?.language, warnings);
  }

  async #translateFile(source, signal) {
    hideError();
    const { state, file, text } = await translateFile(
      source,
      this.#parameters(),
      this.#key,
      signal,
    ).catch((error) => {
      const unserved = error.message.match(/translates [^;]*?\(([a-z]{2,3})\) to /)?.[1];
      throw (unserved && refusalOfLanguage(unserved, "file", this.#pickers)) || error;
    });
    signal.throwIfAborted();
    showProgress("");
    byId("file-status").textContent =
      `${state.characters.toLocaleString("en")} characters translated`;
    const others = this.#otherFiles
      ? [{ message: `one file is translated at a time, so only ${source.name} was` }]
      : [];
    const detected = this.#pickers.source === AUTO ? state.source : null;
    this.#show({ text, file, provenance: file.name }, detected, [...others, ...state.warnings]);
  }

  #show(shown, detected, warnings) {
    hideError();
    this.#pickers.showDetected(detected);
    this.#result.show({ ...shown, language: this.#pickers.target });
    showWarnings(warnings);
  }

  async #fail(error, retriesLeft, signal) {
    if (error.status === 429 && retriesLeft > 0) {
      const seconds = Math.max(error.retryAfter, 1);
      showError(`The server is busy. Trying again in ${seconds} s.`);
      this.#schedule(1000 * seconds, retriesLeft - 1);
      return;
    }
    this.#clear(); // an older translation would pass for this text's
    if (!(error instanceof ApiError)) {
      showError("Something went wrong in this page.", { canRetry: true });
      throw error;
    }
    showError(error.message, { canRetry: error.temporary });
    if (!REFUSALS_OF_A_KEY.includes(error.status)) return;
    // The server may have been given keys, or lost a glossary, since the page was opened.
    this.#adopt(await ask("frontend/settings").catch(() => this.#settings));
    if (signal.aborted) return;
    if (this.#lacksKey) this.#schedule(0);
    else if (this.#stored.id && error.status === 400) this.#listGlossaries();
  }

  #clear() {
    showWarnings([]);
    showProgress("");
    this.#pickers.showDetected(null);
    this.#result.clear();
  }
}
