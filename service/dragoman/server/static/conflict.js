// Shows the text that an edit would have lost, and lets the person choose between the two.

import { announce, fromTemplate } from "./dom.js";

/** `theirs` quotes what is stored. The person's own text stays in its field. */
export function drawConflict(reason, theirs, { keepMine, keepTheirs }) {
  const conflict = fromTemplate("conflict-template");
  const [mine, other] = conflict.querySelectorAll("button");
  conflict.querySelector("p").textContent = reason;
  mine.before(theirs);
  [mine.onclick, other.onclick] = [keepMine, keepTheirs];
  announce(reason);
  return conflict;
}
