// Shows the text that an edit would have lost, and lets the person choose between the two.

import { announce, fromTemplate } from "./dom.js";

/** `theirs` are the nodes of what is stored. The person's own text stays in its field. */
export function drawConflict(reason, theirs, { keepMine, keepTheirs }) {
  const conflict = fromTemplate("conflict-template");
  const [mine, other] = conflict.querySelectorAll("button");
  conflict.querySelector("p").textContent = reason;
  conflict.querySelector("blockquote").append(...theirs);
  [mine.onclick, other.onclick] = [keepMine, keepTheirs];
  announce(reason);
  return conflict;
}
