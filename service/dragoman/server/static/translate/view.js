// Joins the parts of the view that translates, and translates whenever one of them changes.

import { byId } from "../dom.js";
import { watchForFiles } from "../files.js";
import { NEEDS_KEY, count, explain } from "../messages.js";
import { attempt, hideError, showError } from "../notices.js";
import { dropReview, keepReview } from "../review/overview.js";
import { Latest, pause } from "../timing.js";
import { withFallbacks } from "./fallbacks.js";
import { outcomeOf } from "./file-outcome.js";
import { showProgress, translateFile } from "./file-translation.js";
import { showDoubtful, showWarnings } from "./findings.js";
import { Highlighter } from "./highlight.js";
import { AUTO, LanguagePickers } from "./languages.js";
import { Options } from "./options.js";
import { ResultPane } from "./result.js";
import { scrollTogether } from "./scrolling.js";
import { SourcePane } from "./source.js";
import { searchFor, translateText } from "./text-translation.js";
import { explainWait } from "./waiting.js";

const RETRIES_WHEN_BUSY = 3;
const FILE_PAUSE_MILLISECONDS = 1500; // after typing a term, since a pending file is sent again

export class TranslateView {
  #account;
  #pickers;
  #options;
  #source;
  #result;
  #requests = new Latest();
  #otherFiles = 0; // that were dropped together with the one that is open
  #asked = null; // the parameters of the translation that is shown or pending, unless it failed
  #done = null; // what `#translate` gave for the translation that is shown

  constructor(account, languages, formats) {
    const { charLimit, frontendTimeout, language } = account.settings;
    const highlighter = new Highlighter();
    this.#account = account;
    this.#pickers = new LanguagePickers(languages, language, {
      onChange: () => this.#languagesChanged(),
      onSwap: (before) => {
        if (this.#result.text) this.#source.swapIn(this.#result.text, before);
        this.#languagesChanged();
      },
    });
    this.#source = new SourcePane(highlighter, formats, charLimit, {
      onChange: (typed) => this.#schedule(typed ? frontendTimeout : 0),
      onUndo: ({ source, target }) => {
        this.#pickers.choose(source, target);
        this.#languagesChanged();
      },
    });
    this.#result = new ResultPane(highlighter);
    this.#options = new Options(account, (typed) => {
      const wait = this.#source.file ? FILE_PAUSE_MILLISECONDS : frontendTimeout;
      this.#optionsChanged(typed ? wait : 0);
    });
    this.#options.showFor(this.#pickers.pair);
    scrollTogether(...document.querySelectorAll(".scroller"));
    watchForFiles(formats, ([file, ...others]) => {
      if (byId("translate-view").hidden) location.hash = "translate";
      this.#otherFiles = others.length;
      this.#source.open(file);
    });
    byId("again").onclick = () => this.#schedule(0);
    byId("start-review").onclick = () => attempt(() => this.#startReview(formats));
    addEventListener("pagehide", () => this.#dropReview());
    addEventListener("beforeunload", (event) => {
      if (this.#source.file && (this.#result.busy || this.#result.isUnsaved))
        event.preventDefault();
    });
  }

  /** The key, or what is stored, may have changed since the view was last shown. */
  async show() {
    if (this.#account.isKnown) await this.#options.refresh();
    this.#optionsChanged(0);
  }

  #languagesChanged() {
    this.#options.showFor(this.#pickers.pair);
    this.#schedule(0);
  }

  get #parameters() {
    return { ...this.#pickers.pair, ...this.#options.parameters };
  }

  /** A finished file has been paid for, so it stays until its user asks for it again. */
  #optionsChanged(milliseconds) {
    const now = this.#parameters;
    const differs = (then) => JSON.stringify(now) !== JSON.stringify(then);
    if (this.#done?.state)
      byId("again").hidden = !differs({
        ...this.#asked,
        quality: now.quality && this.#asked.quality,
      });
    else if (differs(this.#asked) || this.#account.lacksKey || !this.#account.isKnown)
      this.#schedule(milliseconds);
  }

  /** Whatever was waiting or in flight is now stale. The server stops work that is abandoned. */
  async #schedule(milliseconds, retriesLeft = RETRIES_WHEN_BUSY) {
    const signal = this.#requests.begin();
    const { file, text } = this.#source;
    const isEmpty = !file && !text.trim();
    if (file || isEmpty || this.#account.lacksKey || this.#done?.state) this.#clear();
    if (isEmpty || (file && retriesLeft === RETRIES_WHEN_BUSY)) hideError();
    if (isEmpty) return;
    this.#asked = this.#account.lacksKey ? null : this.#parameters;
    this.#setBusy(Boolean(this.#asked));
    await pause(milliseconds, signal);
    if (signal.aborted) return;
    if (!this.#asked) {
      showError(NEEDS_KEY);
      return this.#account.recheck();
    }
    const waiting = new AbortController();
    try {
      const done = await this.#translate(signal, AbortSignal.any([signal, waiting.signal]));
      if (!signal.aborted) this.#show(done);
    } catch (error) {
      if (!signal.aborted) this.#fail(error, retriesLeft);
    } finally {
      waiting.abort();
    }
  }

  #translate(signal, whileWaiting) {
    const { api, settings } = this.#account;
    const { file, text, format } = this.#source;
    const work = { ...this.#asked };
    const detect = async () => {
      if (file) return null; // its job will say
      const [found] = await api.send("POST", "detect", { q: text }, signal).catch(() => []);
      if (found?.confidence > 0 && !whileWaiting.aborted)
        this.#pickers.showDetected(found.language);
      return found?.confidence > 0 ? found.language : null;
    };
    explainWait(work, { detect, restart: () => this.#schedule(0) }, whileWaiting);
    const translate = (parameters) =>
      file
        ? this.#translateFile(file, parameters, work, signal)
        : translateText(api, { text, format }, parameters, settings, signal);
    return withFallbacks(this.#asked, translate, { ...this.#options.stored, detect });
  }

  async #translateFile(source, parameters, work, signal) {
    const { api, settings } = this.#account;
    const translated = await translateFile(api, source, parameters, signal, (job) => {
      work.source = job.source;
      work.showsProgress = job.progress > 0 || job.status === "queued";
      this.#pickers.showDetected(job.source);
    });
    const threshold = parameters.quality && settings.qualityThreshold;
    const outcome = await outcomeOf(api, translated, threshold, signal);
    const message = `one file is translated at a time, so only ${source.name} was`;
    if (this.#otherFiles) outcome.warnings.unshift({ message });
    return outcome;
  }

  #show(done) {
    const { shown, detected, warnings, doubtful, parameters, notes, state } = (this.#done = done);
    hideError();
    showProgress("");
    if (state && !shown.verdict)
      byId("file-status").textContent = `${count(state.characters, "character")} translated`;
    this.#result.show({ ...shown, language: this.#pickers.target });
    this.#pickers.showDetected(detected ?? (parameters.source === AUTO ? null : parameters.source));
    this.#setBusy(false);
    showWarnings([
      ...[...notes, ...this.#options.losses].map((message) => ({ message })),
      ...warnings,
    ]);
    showDoubtful(parameters.quality && shown.canReview ? doubtful : null, this.#pickers.target);
  }

  #fail(error, retriesLeft) {
    if (error.status === 429 && error.temporary && retriesLeft > 0) {
      const seconds = Math.max(error.retryAfter, 1);
      this.#schedule(1000 * seconds, retriesLeft - 1);
      return showError(`The server is busy. Trying again in ${seconds} s.`);
    }
    const { file } = this.#source;
    this.#clear(); // an older translation would pass for this text's
    // The second model of a pair starts from English, which tells nothing about the text.
    if (error.code === "unsupported_language" || error.details?.source !== "en")
      this.#pickers.showDetected(error.details?.source);
    const message = explain(error, { subject: file ? "file" : "text", name: file?.name });
    showError(message, error.temporary ? () => this.#schedule(0) : null);
    if (error.code === "key_required" || error.code === "wrong_key") this.#account.recheck();
  }

  #setBusy(busy) {
    this.#result.busy = busy;
    this.#pickers.maySwap = !busy && !this.#source.file;
  }

  #clear() {
    this.#dropReview();
    this.#asked = this.#done = null;
    byId("again").hidden = true;
    showWarnings([]);
    showDoubtful(null);
    showProgress("");
    this.#result.clear();
    this.#pickers.showDetected(null);
    this.#setBusy(false);
  }

  #dropReview() {
    dropReview(this.#account.api, this.#done?.state?.review);
  }

  /** A file's job has made its review. A typed text is sent as a file for one. */
  async #startReview(formats) {
    const { api } = this.#account;
    const { file, text, format } = this.#source;
    const done = this.#done;
    byId("start-review").disabled = true;
    try {
      if (!file && !done.review) {
        const name = `text${formats.find((each) => each.name === format).extensions[0]}`;
        const parameters = {
          ...done.parameters,
          ...searchFor(this.#source),
          format,
          encoding: "utf-8",
        };
        const { signal } = new AbortController();
        done.review = (
          await translateFile(api, new File([text], name), parameters, signal)
        ).state.review;
      }
      await keepReview(api, done.review ?? done.state.review);
    } finally {
      byId("start-review").disabled = this.#result.busy;
    }
    if (!file || done !== this.#done) return;
    this.#done = null; // the review now has the file, and saving it here would miss the corrections
    this.#source.open(null);
  }
}
