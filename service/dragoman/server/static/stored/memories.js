// The view of the stored memories.

import { ask, field, languageFields, memoryNameField } from "../dialog.js";
import { byId } from "../dom.js";
import { save } from "../files.js";
import { codeOf, nameOfPair } from "../language-names.js";
import { capitalise, count, date } from "../messages.js";
import { attempt, showError } from "../notices.js";
import { Latest, pause } from "../timing.js";
import { pairRow, setLanguages, showRows, showShelf, watchAdding } from "./shelf.js";
import { showSuggestions } from "./suggestions.js";

const TYPING_MILLISECONDS = 250;

const pathOf = (name) => `memories/${encodeURIComponent(name)}`;
const captionOf = ({ author, updated }) =>
  [author, updated && date(updated)].filter(Boolean).join(" · ");

export class MemoriesView {
  #account;
  #searches = new Latest();
  #memory; // {name, pairs}
  #cursor = null;

  constructor(account) {
    this.#account = account;
    byId("memory-pair").onchange = () => attempt(() => this.#search());
    byId("entry-search").oninput = () => attempt(() => this.#search({ wait: TYPING_MILLISECONDS }));
    byId("more-entries").onclick = () => attempt(() => this.#search({ cursor: this.#cursor }));
    byId("new-memory").onclick = () => this.#create();
    byId("import-memory").onclick = () => this.#import();
    byId("export-memory").onclick = () => attempt(() => this.#export());
    byId("delete-memory").onclick = () => this.#delete();
    watchAdding(byId("add-entry"), async (source, target, seen) => {
      await this.#add(this.#memory.name, this.#pair, { source, target }, seen);
      byId("entry-search").value = "";
      await this.show(this.#memory.name);
    });
  }

  async show(name) {
    const chosen = byId("memory-pair").value;
    this.#memory = await this.#list(name);
    byId("memory-detail").hidden = !this.#memory;
    const suggesting = showSuggestions(this.#account, this.#memory?.name, () =>
      this.show(this.#memory.name),
    );
    if (!this.#memory) return suggesting;
    const labels = this.#memory.pairs.map(({ source, target }) => nameOfPair(source, target));
    byId("memory-name").textContent = this.#memory.name;
    byId("memory-pair").replaceChildren(
      ...labels.map((label) => new Option(label, label, false, label === chosen)),
    );
    byId("memory-entries").hidden = !labels.length;
    await Promise.all([suggesting, this.#search()]);
  }

  async #list(name) {
    const memories = await this.#account.api.ask("memories");
    const items = memories.map((each) => ({
      ...each,
      id: each.name,
      about: count(each.entry_count, "entry", "entries"),
    }));
    return showShelf("memories", items, name);
  }

  get #pair() {
    const { source, target } = this.#memory?.pairs[byId("memory-pair").selectedIndex] ?? {};
    return { source, target };
  }

  /** With a `cursor`, the next page is added to those that are shown. */
  async #search({ wait = 0, cursor = null } = {}) {
    const signal = this.#searches.begin();
    await pause(wait, signal);
    const query = { q: byId("entry-search").value.trim(), ...this.#pair, cursor };
    const page = await this.#account.api
      .get(`${pathOf(this.#memory.name)}/entries`, query, signal)
      .catch((error) => {
        if (!signal.aborted) throw error;
      });
    if (signal.aborted) return;
    setLanguages(byId("add-entry"), this.#pair);
    const rows = page.entries.map((entry) => this.#row(entry));
    showRows(byId("entries"), rows, { isMore: cursor !== null });
    byId("no-entries").hidden = byId("entries").hasChildNodes();
    byId("more-entries").hidden = (this.#cursor = page.next_cursor) === null;
  }

  #row(entry) {
    const { api, isReadOnly } = this.#account;
    const { name } = this.#memory;
    const pair = { source: entry.source_language, target: entry.target_language };
    const path = () => `${pathOf(name)}/entries/${entry.id}`;
    const addAgain = async (source, target, seen = {}) => {
      await this.#add(name, pair, { source, target }, seen);
      attempt(() => this.show(name)); // it has a new id
    };
    const store = async (source, target, seen) => {
      try {
        entry = await api.send("PATCH", path(), { source, target, seen });
      } catch (error) {
        if (error.code !== "entry_not_found") throw error;
        await addAgain(source, target, seen); // a colleague has removed it, or changed its source
      }
      return captionOf(entry);
    };
    const remove = async (seen) => {
      await api.send("DELETE", path(), { seen });
      await this.#list(name);
      return addAgain;
    };
    const shown = { ...entry, key: path(), pair, caption: captionOf(entry), isReadOnly };
    return pairRow(shown, { store, remove });
  }

  #add(name, pair, entry, seen) {
    const body = { ...pair, entries: [entry], seen };
    return this.#account.api.send("POST", `${pathOf(name)}/entries`, body);
  }

  #create() {
    const text = "Fill it by approving sentences in a review, or import what you have translated.";
    ask(
      { title: "New memory", text, fields: [memoryNameField()], action: "Create" },
      async ({ name }) => {
        await this.#account.api.send("POST", `${pathOf(name)}/entries`, {
          source: "en",
          target: "en",
          entries: [],
        });
        location.hash = pathOf(name);
      },
    );
  }

  #import() {
    const text = "A TMX, PO or XLIFF file; or any file together with its translation.";
    const { source, target } = this.#pair;
    const fields = [
      field("File", "file", { type: "file" }),
      field("Its translation, if that is another file", "translation", {
        type: "file",
        required: false,
      }),
      ...languageFields(source && { source: codeOf(source), target: codeOf(target) }),
    ];
    ask(
      { title: `Import into “${this.#memory.name}”`, text, fields, action: "Import" },
      async (values) => {
        const translation = values.translation.name ? values.translation : undefined;
        const { warnings } = await this.#account.api.upload(`${pathOf(this.#memory.name)}/import`, {
          ...values,
          translation,
        });
        if (warnings.length) showError(capitalise(warnings[0].message));
        await this.show(this.#memory.name);
      },
    );
  }

  async #export() {
    const { name } = this.#memory;
    const { blob } = await this.#account.api.download(`${pathOf(name)}/export`);
    save(new File([blob], `${name}.tmx`, { type: "application/octet-stream" }));
  }

  #delete() {
    const { name, about } = this.#memory;
    const question = {
      title: `Delete “${name}”?`,
      text: `Everyone who shares it loses its ${about}.`,
      action: "Delete",
      isDangerous: true,
    };
    ask(question, async () => {
      await this.#account.api.send("DELETE", pathOf(name));
      await this.show("");
    });
  }
}
