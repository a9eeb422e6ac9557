// The view of the stored glossaries.

import { ask, field, languageFields } from "../dialog.js";
import { byId } from "../dom.js";
import { save } from "../files.js";
import { codeOf, nameOfPair } from "../language-names.js";
import { count } from "../messages.js";
import { attempt } from "../notices.js";
import { Latest } from "../timing.js";
import { pairRow, setLanguages, showRows, showShelf, watchAdding } from "./shelf.js";
import { Terms, readTermFile, termFile, tsvOf } from "./terms.js";

const ROWS_AT_ONCE = 100;

const pairOf = (dictionary) => ({
  source: codeOf(dictionary.source_lang),
  target: codeOf(dictionary.target_lang),
});
const labelOf = (dictionary) => nameOfPair(...Object.values(pairOf(dictionary)));

export class GlossariesView {
  #account;
  #loads = new Latest();
  #glossary; // {id, name, dictionaries}
  #terms; // of the chosen pair
  #all = new Map();
  #unshown = [];

  constructor(account) {
    this.#account = account;
    byId("glossary-pair").onchange = () => attempt(() => this.#loadTerms());
    byId("term-search").oninput = () => this.#search();
    byId("more-terms").onclick = () => this.#showMore({ isMore: true });
    byId("new-glossary").onclick = () => this.#create();
    byId("rename-glossary").onclick = () => this.#rename();
    byId("add-pair").onclick = () => this.#addPair();
    byId("import-terms").onclick = () => this.#import();
    byId("export-terms").onclick = () =>
      attempt(async () => save(termFile(this.#glossary.name, await this.#terms.fetch())));
    byId("delete-glossary").onclick = () => this.#delete();
    watchAdding(byId("add-term"), async (term, translation, seen) => {
      await this.#terms.change({ [term]: translation }, seen);
      byId("term-search").value = "";
      await this.show(this.#glossary.id, { first: term });
    });
  }

  /** `first` is a term to put at the top, and `pair` the label of the pair to choose. */
  async show(id, { first, pair = byId("glossary-pair").value } = {}) {
    this.#glossary = await this.#list(id);
    byId("glossary-detail").hidden = !this.#glossary;
    if (!this.#glossary) return;
    const labels = this.#glossary.dictionaries.map(labelOf);
    byId("glossary-name").textContent = this.#glossary.name;
    byId("glossary-pair").replaceChildren(
      ...labels.map((label) => new Option(label, label, false, label === pair)),
    );
    await this.#loadTerms(first);
  }

  async #list(id) {
    const { glossaries } = await this.#account.api.ask("v3/glossaries");
    const items = glossaries.map(({ glossary_id: id, name, dictionaries }) => {
      const terms = dictionaries.reduce((sum, each) => sum + each.entry_count, 0);
      return { id, name, dictionaries, about: count(terms, "term") };
    });
    return showShelf("glossaries", items, id);
  }

  get #dictionary() {
    return this.#glossary.dictionaries[byId("glossary-pair").selectedIndex];
  }

  async #loadTerms(first) {
    const signal = this.#loads.begin();
    const terms =
      this.#dictionary && new Terms(this.#account.api, this.#glossary.id, this.#dictionary);
    const all = terms ? [...(await terms.fetch())] : [];
    if (signal.aborted) return;
    const { compare } = new Intl.Collator();
    all.sort(([a], [b]) => (b === first) - (a === first) || compare(a, b));
    [this.#terms, this.#all] = [terms, new Map(all)];
    byId("glossary-terms").hidden = byId("export-terms").hidden = !terms;
    if (terms) setLanguages(byId("add-term"), pairOf(this.#dictionary));
    this.#search();
  }

  #search() {
    const wanted = byId("term-search").value.trim().toLowerCase();
    this.#unshown = [...this.#all].filter((pair) => pair.join("\n").toLowerCase().includes(wanted));
    byId("no-terms").hidden = this.#unshown.length > 0;
    this.#showMore();
  }

  #showMore(how) {
    const rows = this.#unshown.splice(0, ROWS_AT_ONCE).map((pair) => this.#row(...pair));
    showRows(byId("stored-terms"), rows, how);
    byId("more-terms").hidden = !this.#unshown.length;
  }

  #row(source, target) {
    const [terms, all, { id }] = [this.#terms, this.#all, this.#glossary];
    const store = async (term, translation, seen) => {
      await terms.change({ [source]: null, [term]: translation }, seen);
      all.delete(source);
      all.set((source = term), translation);
    };
    const remove = async (seen) => {
      await terms.change({ [source]: null }, seen);
      all.delete(source);
      await this.#list(id);
      return async (term, translation) => {
        await terms.change({ [term]: translation }, {});
        await this.show(id);
      };
    };
    const { isReadOnly } = this.#account;
    const [key, pair] = [terms.keyOf(source), pairOf(this.#dictionary)];
    return pairRow({ key, pair, source, target, isReadOnly }, { store, remove });
  }

  /** The server stores no glossary, and no pair, without a term. */
  #create() {
    const fields = [field("Name", "name"), ...firstTermFields()];
    ask({ title: "New glossary", fields, action: "Create" }, async (values) => {
      const body = { name: values.name, dictionaries: [dictionaryOf(values)] };
      const created = await this.#account.api.send("POST", "v3/glossaries", body);
      location.hash = `glossaries/${created.glossary_id}`;
    });
  }

  #addPair() {
    const question = { title: "Add a pair of languages", fields: firstTermFields(), action: "Add" };
    ask(question, async (values) => {
      const { id } = this.#glossary;
      const terms = new Terms(this.#account.api, id, dictionaryOf(values));
      await terms.change({ [values.term]: values.translation }, {});
      await this.show(id, { pair: nameOfPair(values.source, values.target) });
    });
  }

  #rename() {
    const fields = [field("Name", "name", { value: this.#glossary.name })];
    ask({ title: "Rename the glossary", fields, action: "Rename" }, ({ name }) =>
      this.#change({ name }),
    );
  }

  #import() {
    const text = "A CSV or TSV file, with a term and its translation on each line.";
    const file = field("File", "file", { type: "file", accept: ".csv,.tsv,.txt" });
    const fields = [file, ...languageFields(this.#dictionary && pairOf(this.#dictionary))];
    ask(
      { title: "Import terms", text, fields, action: "Import" },
      async ({ file, source, target }) => {
        const dictionary = {
          source_lang: source,
          target_lang: target,
          ...(await readTermFile(file)),
        };
        await this.#change({ dictionaries: [dictionary] }, nameOfPair(source, target));
      },
    );
  }

  #delete() {
    const { id, name } = this.#glossary;
    const question = {
      title: `Delete “${name}”?`,
      text: "Everyone who shares it loses its terms.",
      action: "Delete",
      isDangerous: true,
    };
    ask(question, async () => {
      await this.#account.api.send("DELETE", `v3/glossaries/${id}`);
      await this.show("");
    });
  }

  async #change(body, pair) {
    await this.#account.api.send("PATCH", `v3/glossaries/${this.#glossary.id}`, body);
    await this.show(this.#glossary.id, { pair });
  }
}

const firstTermFields = () => [
  ...languageFields(),
  field("A first term", "term"),
  field("The term's translation", "translation"),
];

function dictionaryOf({ source, target, term, translation }) {
  return { source_lang: source, target_lang: target, entries: tsvOf([[term, translation]]) };
}
