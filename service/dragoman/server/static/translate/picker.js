// A list to choose from, which typing narrows: ARIA's combobox pattern.

import { element } from "../dom.js";
import { codeOf } from "../language-names.js";

const STEPS = new Map([
  ["ArrowDown", 1],
  ["ArrowUp", -1],
]);

export class Picker {
  #input;
  #list;
  #onChoose;
  #choices = [];
  #listed = [];
  #active = -1;
  #label = "";
  value = null;

  constructor(input, onChoose) {
    this.#input = input;
    this.#list = document.getElementById(input.getAttribute("aria-controls"));
    this.#onChoose = onChoose;
    input.addEventListener("click", () => this.#list.hidden && this.#open());
    input.addEventListener("focus", () => input.select());
    input.addEventListener("input", () => {
      // Undo in another field can reach back into this one.
      if (document.activeElement === input) this.#filter(input.value);
      else this.#close();
    });
    input.addEventListener(
      "beforeinput",
      (event) => event.inputType.startsWith("history") && event.preventDefault(),
    );
    input.addEventListener("blur", () => this.#close());
    input.addEventListener("keydown", (event) => this.#press(event));
    this.#list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  }

  /** Each choice is {value, label, aliases}. `label` overrides that of the chosen one. */
  show(choices, value, label) {
    this.#choices = choices;
    this.value = value;
    this.#label = label ?? choices.find((choice) => choice.value === value)?.label ?? "";
    if (this.#list.hidden) this.#input.value = this.#label;
  }

  #open() {
    this.#input.value = "";
    this.#filter("");
  }

  #filter(query) {
    const wanted = fold(query.trim());
    const rank = ({ value, label, aliases }) => {
      const names = [label, ...aliases].map(fold);
      const tests = [
        value === wanted || (/^[a-z]{2,3}[-_]/.test(wanted) && value === codeOf(wanted)),
        names.some((n) => n.startsWith(wanted)),
        names.some((n) => n.includes(wanted)),
      ];
      return tests.indexOf(true);
    };
    this.#listed = this.#choices
      .filter((choice) => rank(choice) >= 0)
      .sort((a, b) => rank(a) - rank(b));
    const options = this.#listed.map((choice, index) => {
      const option = element(
        "li",
        { id: `${this.#list.id}-${index}`, role: "option" },
        choice.label,
      );
      option.ariaSelected = String(choice.value === this.value);
      option.addEventListener("click", () => this.#choose(choice));
      return option;
    });
    const none = element("li", { className: "caption" }, "This server has no such language");
    this.#list.replaceChildren(...(options.length ? options : [none]));
    this.#list.hidden = false;
    this.#input.ariaExpanded = "true";
    this.#activate(wanted ? 0 : this.#listed.findIndex((choice) => choice.value === this.value));
  }

  #activate(index) {
    this.#list.querySelector(".active")?.classList.remove("active");
    this.#active = Math.min(Math.max(index, 0), this.#listed.length - 1);
    const option = this.#list.children[this.#active];
    option?.classList.add("active");
    option?.scrollIntoView({ block: "nearest" });
    this.#input.setAttribute("aria-activedescendant", option?.id ?? "");
  }

  #press(event) {
    if (event.key === "Tab" && !this.#list.hidden && this.#active >= 0)
      return this.#choose(this.#listed[this.#active]);
    if (event.key === "Escape") {
      this.#close();
    } else if (event.isComposing || !(STEPS.has(event.key) || event.key === "Enter")) {
      return;
    } else if (this.#list.hidden) {
      this.#open();
    } else if (STEPS.has(event.key)) {
      this.#activate(this.#active + STEPS.get(event.key));
    } else if (this.#active >= 0) {
      this.#choose(this.#listed[this.#active]);
    }
    event.preventDefault();
  }

  #choose(choice) {
    this.#list.hidden = true;
    if (choice.value !== this.value) this.#onChoose(choice.value);
    this.#close();
  }

  #close() {
    this.#list.hidden = true;
    this.#input.ariaExpanded = "false";
    this.#input.removeAttribute("aria-activedescendant");
    this.#input.value = this.#label;
    if (document.activeElement === this.#input) this.#input.select(); // so that typing searches anew
  }
}

/** Without capitals and accents. */
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
