// What helps with the sentence in hand: its warnings, its missing chips, and other translations.

import { button, byId, element } from "../dom.js";
import { writtenIn } from "../language-names.js";
import { capitalise, date, explain } from "../messages.js";
import { Latest, pause } from "../timing.js";
import { areSame, draw, drawChip, fromEntry, missingFrom, spell } from "./pieces.js";

const DWELL_MILLISECONDS = 200; // someone who only passes a sentence costs the server nothing
const MOST_SUGGESTIONS = 9; // one for each digit
const LOOKING = "Looking for alternatives…";

export class Helpers {
  #panel = byId("helpers");
  #account;
  #editor;
  #requests = new Latest();
  #alternatives = new WeakMap(); // by sentence
  #suggestions = []; // each is {pieces, origin}, and a near match has its `difference`
  #review;
  #sentence = null;

  constructor(account, editor) {
    [this.#account, this.#editor] = [account, editor];
    // Its buttons leave the caret in the sentence.
    this.#panel.addEventListener(
      "mousedown",
      (event) => event.target.closest("button") && event.preventDefault(),
    );
  }

  /** Stands beside the rows, or beneath the sentence's own where the screen is narrow. */
  async show(review, sentence, row) {
    const signal = this.#requests.begin();
    [this.#review, this.#sentence] = [review, sentence];
    this.#panel.hidden = !sentence;
    const side = byId("review-side");
    if (sentence && !side.checkVisibility()) row.append(this.#panel);
    else side.prepend(this.#panel);
    if (!sentence) return;
    this.update();
    this.#suggest([], LOOKING);
    await pause(DWELL_MILLISECONDS, signal);
    if (signal.aborted) return;
    const found = await Promise.allSettled([
      this.#fetchMatches(signal),
      this.#fetchAlternatives(signal),
    ]);
    if (signal.aborted) return;
    const failure = found.find(({ reason }) => reason)?.reason;
    this.#suggest(
      found.flatMap(({ value }) => value ?? []),
      failure ? explain(failure) : "",
    );
    if (this.#panel.parentNode === row) row.scrollIntoView({ block: "nearest" });
  }

  update() {
    const sentence = this.#sentence;
    if (!sentence) return;
    const { number, place, pieces, chips, quality, warnings, doubtful, reusable, twins } = sentence;
    byId("helpers-title").textContent = `Sentence ${number + 1}`;
    const score = quality === null ? "" : `quality ${Math.round(100 * quality)}%`;
    byId("helpers-place").textContent = [place, score].filter(Boolean).join(" · ");
    const notes = [
      ["error", this.#review.faultOf(sentence)],
      ...warnings.map(({ message }) => ["warning", message]),
      ["warning", doubtful && !warnings.length && "This translation may be wrong."],
      ["plain", !reusable && "Approving this sentence won't add it to a memory."],
      [
        "plain",
        twins.length && "A memory takes this plural form only if those with the same source agree.",
      ],
    ];
    const note = ([kind, text]) => element("li", { className: `notice ${kind}` }, capitalise(text));
    byId("helpers-notes").replaceChildren(...notes.filter(([, text]) => text).map(note));
    const missing = missingFrom(pieces, chips);
    const offer = (chip) =>
      button(drawChip(chip, chips[chip]), () => this.#editor.insert([chip]), { tabIndex: -1 });
    byId("missing-chips").replaceChildren(...missing.map(offer));
    byId("missing").hidden = !missing.length;
  }

  insertMissingChip() {
    const { pieces, chips } = this.#sentence;
    const missing = missingFrom(pieces, chips).sort(
      (a, b) => chips[a].optional - chips[b].optional,
    );
    if (missing.length) this.#editor.insert(missing.slice(0, 1));
  }

  /** Counts from 1, as the keys do. */
  useSuggestion(position) {
    const suggestion = this.#suggestions[position - 1];
    if (suggestion) this.#editor.replace(suggestion.pieces);
  }

  async #fetchMatches(signal) {
    const { memory, state } = this.#review;
    const { source, chips } = this.#sentence;
    if (!memory) return [];
    await this.#review.outbox.flush(); // the sentence just approved may be the best match
    const body = { q: spell(source, chips), source: state.source, target: state.target };
    const path = `memories/${encodeURIComponent(memory)}/matches`;
    const { matches } = await this.#account.api.send("POST", path, body, signal).catch((error) => {
      if (error.status !== 404) throw error;
      return { matches: [] }; // a new memory exists once it has a sentence
    });
    return matches.map(({ target, score, author, updated, difference }) => ({
      pieces: fromEntry(target, chips),
      origin: [`Memory, ${Math.floor(100 * score)}%`, author, updated && date(updated)]
        .filter(Boolean)
        .join(" · "),
      difference,
    }));
  }

  async #fetchAlternatives(signal) {
    const sentence = this.#sentence;
    if (!this.#alternatives.has(sentence)) {
      const path = `reviews/${this.#review.state.id}/sentences/${sentence.number}/alternatives`;
      this.#alternatives.set(
        sentence,
        (await this.#account.api.get(path, {}, signal)).alternatives,
      );
    }
    const others = this.#alternatives
      .get(sentence)
      .filter((pieces) => !areSame(pieces, sentence.translation));
    return others.map((pieces) => ({ pieces, origin: "Alternative" }));
  }

  /** The first translation comes last, as the way back from any edit. */
  #suggest(found, status) {
    const first = { pieces: this.#sentence.translation, origin: "As it was translated" };
    this.#suggestions = status === LOOKING ? [] : [...found.slice(0, MOST_SUGGESTIONS - 1), first];
    byId("suggestions").replaceChildren(
      ...this.#suggestions.map((each, index) => this.#draw(each, index + 1)),
    );
    byId("suggestions-status").textContent = status;
  }

  #draw({ pieces, origin, difference = [] }, position) {
    const { source, target } = this.#review.state;
    const tags = { same: "span", removed: "del", added: "ins" };
    const changes = difference.map(({ kind, text }) =>
      element(tags[kind], {}, text.replace(/<\/?g\d+>|<x\d+\/>/g, "")),
    );
    const choice = button("", () => this.useSuggestion(position), { tabIndex: -1 });
    choice.append(
      element("span", { className: "caption" }, origin, element("kbd", {}, `Ctrl ${position}`)),
      element("span", { className: "difference", ...writtenIn(source) }, ...changes),
      element("span", writtenIn(target), ...draw(pieces, this.#sentence.chips)),
    );
    return element("li", {}, choice);
  }
}
