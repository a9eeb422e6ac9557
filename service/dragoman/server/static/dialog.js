// Asks a question in a modal form, which stays open until what it starts has succeeded.

import { byId, element } from "./dom.js";
import { servedLanguages } from "./language-names.js";
import { explain } from "./messages.js";
import { recall } from "./storage.js";

/** `submit` is given the fields' values by name. Resolves when the dialogue has closed. */
export function ask({ title, text = "", fields = [], action, isDangerous = false }, submit) {
  const [dialog, form, confirm] = ["dialog", "dialog-form", "dialog-confirm"].map(byId);
  byId("dialog-title").textContent = title;
  byId("dialog-text").textContent = text;
  byId("dialog-error").textContent = "";
  byId("dialog-fields").replaceChildren(...fields);
  byId("dialog-cancel").onclick = () => dialog.close();
  confirm.textContent = action;
  confirm.classList.toggle("dangerous", isDangerous);
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      byId("dialog-error").textContent = explain(error);
    } finally {
      confirm.disabled = false;
    }
  };
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = resolve));
}

export function field(label, name, properties = {}) {
  const input = element("input", {
    name,
    required: true,
    autocomplete: "off",
    dir: "auto",
    ...properties,
  });
  return element("label", {}, label, input);
}

export const memoryNameField = () =>
  field("Name", "name", {
    pattern: String.raw`[\p{L}\p{N}_][\p{L}\p{N}_.\-]{0,63}`,
    title: "Letters, digits, dots, hyphens and underscores, without spaces",
  });

/** The fields `source` and `target`. They start as the languages last translated, or else empty. */
export function languageFields({ source, target } = recall("languages", {})) {
  const menu = (label, name, chosen) => {
    const options = [["", ""], ...servedLanguages()].map(
      ([code, text]) => new Option(text, code, false, code === chosen),
    );
    return element("label", {}, label, element("select", { name, required: true }, ...options));
  };
  const from = source === "auto" && target !== "en" ? "en" : source;
  return [menu("From", "source", from), menu("Into", "target", target)];
}
