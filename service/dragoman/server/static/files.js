// Opening files as people save them, and saving their translations.

import { fetchText } from "./api.js";
import { byId, element } from "./dom.js";

const BYTE_ORDER_MARK = "\ufeff";
const MOST_BYTES_PER_CHARACTER = 4;

/** Calls `onFile` with a file that is dropped anywhere on the page or chosen in the dialogue. */
export function watchForFiles(formats, onFile) {
  const picker = byId("file");
  picker.accept = formats.flatMap((format) => format.extensions).join();
  byId("open").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    if (picker.files.length) onFile(picker.files[0]);
    picker.value = ""; // or choosing the same file again would be no change
  });

  const zone = byId("drop-zone");
  document.addEventListener("dragenter", (event) => {
    if (event.dataTransfer.types.includes("Files")) zone.hidden = false;
  });
  zone.addEventListener("dragleave", () => (zone.hidden = true));
  document.addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
  document.addEventListener("drop", (event) => {
    zone.hidden = true;
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    onFile(event.dataTransfer.files[0]);
  });
}

export async function readFile(file, characterLimit, key) {
  if (file.size > characterLimit * MOST_BYTES_PER_CHARACTER) {
    throw new Error(`${file.name} is over the limit of ${characterLimit.toLocaleString("en")} characters.`);
  }
  const { text, format, encoding, warnings } = await fetchText(file, key);
  const extension = file.name.match(/\.[^.]+$/)?.[0] ?? "";
  // Translations are saved as UTF-8. The mark overrules an encoding that the file declares.
  return { name: file.name, extension, format, text, needsMark: encoding !== "utf-8", warnings };
}

/** Saves the translation of `notes.md` as `notes.de.md`. */
export function saveTranslation(original, text, language) {
  const stem = original.name.slice(0, original.name.length - original.extension.length);
  const parts = original.needsMark ? [BYTE_ORDER_MARK, text] : [text];
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  element("a", { href, download: `${stem}.${language}${original.extension}` }).click();
  URL.revokeObjectURL(href);
}
