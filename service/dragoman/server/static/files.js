// Opening files as people save them, and saving their translations.

import { byId, element } from "./dom.js";

const FORMATS = new Map([
  [".htm", "html"],
  [".html", "html"],
  [".xhtml", "html"],
  [".md", "markdown"],
  [".markdown", "markdown"],
  [".srt", "srt"],
]);
const BYTE_ORDER_MARK = "\ufeff";
const MOST_BYTES_PER_CHARACTER = 4;
// Control codes that text never holds and that a binary file soon does.
const BINARY = /[\x00-\x08]/;

/** Calls `onFile` with a file that is dropped anywhere on the page or chosen in the dialogue. */
export function watchForFiles(onFile) {
  const picker = byId("file");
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

export async function readFile(file, characterLimit) {
  if (file.size > characterLimit * MOST_BYTES_PER_CHARACTER) {
    throw new Error(`${file.name} is over the limit of ${characterLimit.toLocaleString("en")} characters.`);
  }
  const { text, encoding } = decode(new Uint8Array(await file.arrayBuffer()));
  if (BINARY.test(text)) {
    throw new Error(`${file.name} is not a text, HTML, Markdown or SRT file.`);
  }
  const extension = file.name.match(/\.[^.]+$/)?.[0] ?? "";
  const guess = `${file.name} is not Unicode, and was read as Windows-1252. If its accents look wrong, save it as UTF-8.`;
  return {
    name: file.name,
    extension,
    format: FORMATS.get(extension.toLowerCase()) ?? "text",
    text: text.replace(/^\ufeff/, ""),
    // Translations are saved as UTF-8. The mark overrules an encoding that the file declares.
    needsMark: encoding !== "utf-8" || text.startsWith(BYTE_ORDER_MARK),
    warnings: encoding === "windows-1252" ? [guess] : [],
  };
}

/** Saves the translation of `notes.md` as `notes.de.md`. */
export function saveTranslation(original, text, language) {
  const stem = original.name.slice(0, original.name.length - original.extension.length);
  const parts = original.needsMark ? [BYTE_ORDER_MARK, text] : [text];
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  element("a", { href, download: `${stem}.${language}${original.extension}` }).click();
  URL.revokeObjectURL(href);
}

function decode(bytes) {
  const encoding = utf16Order(bytes) ?? "utf-8";
  try {
    const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
    return { text: decoder.decode(bytes), encoding };
  } catch {
    return { text: new TextDecoder("windows-1252").decode(bytes), encoding: "windows-1252" };
  }
}

/** Known by the byte order mark or, without one, by the zero halves of two Latin characters. */
function utf16Order([a, b, c, d]) {
  if ((a === 0xff && b === 0xfe) || (b === 0 && d === 0)) return "utf-16le";
  if ((a === 0xfe && b === 0xff) || (a === 0 && c === 0)) return "utf-16be";
  return null;
}
