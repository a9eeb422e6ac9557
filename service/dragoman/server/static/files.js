// Taking files from the user, and handing results back. The page never looks into a source file.

import { byId, element } from "./dom.js";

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
    onFiles([...event.dataTransfer.files]);
  });
}

export function save(file) {
  const href = URL.createObjectURL(file);
  element("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
}
