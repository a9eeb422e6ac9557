// Taking files from the user, and handing results back. The page never looks into a source file.

import { byId, element } from "./dom.js";

const BYTE_ORDER_MARK = "\ufeff";
const KEPT_MILLISECONDS = 60_000; // some browsers read a download only once the user has agreed

/** Calls `onFiles` with what is dropped anywhere on the page or chosen in the dialogue. */
export function watchForFiles(formats, onFiles) {
  const picker = byId("file");
  picker.accept = formats.flatMap((format) => format.extensions).join();
  byId("open").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    if (picker.files.length) onFiles([...picker.files]);
    picker.value = ""; // or choosing the same file again would be no change
  });

  const zone = byId("drop-zone");
  document.addEventListener("dragenter", (event) => {
    if (event.dataTransfer.types.includes("Files") && !byId("dialog").open) zone.hidden = false;
  });
  zone.addEventListener("dragleave", () => (zone.hidden = true));
  document.addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
  document.addEventListener("drop", (event) => {
    zone.hidden = true;
    if (!event.dataTransfer.files.length || byId("dialog").open) return;
    event.preventDefault();
    onFiles([...event.dataTransfer.files]);
  });
}

export function save(file) {
  const href = URL.createObjectURL(file);
  element("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
}

/** Resolves to {file, text}. `text` is the content of a text file, and otherwise empty. */
export async function asFile(blob, name) {
  // The server writes all text as UTF-8. Office files and books are zip archives.
  const isText = !/^(PK\x03\x04|%PDF-)/.test(await blob.slice(0, 5).text());
  const text = isText ? await blob.text() : "";
  // A browser takes a saved page that declares no charset for Windows-1252, unless it has this mark.
  const needsMark =
    blob.type.startsWith("text/html") && /[^\0-\x7f]/.test(text) && !(await declaresCharset(blob));
  const content = needsMark ? BYTE_ORDER_MARK + text : blob;
  return { file: new File([content], name, { type: "application/octet-stream" }), text };
}

/** Browsers look in the first 1,024 bytes, and skip comments. */
async function declaresCharset(page) {
  const head = (await page.slice(0, 1024).text()).replace(/<!--[^]*?(-->|$)/g, "");
  return /<meta\s+charset\s*=[^>]*>|<meta(?=[^>]*http-equiv)[^>]*charset\s*=[^>]*>/i.test(head);
}
