// What to check in a translation: its warnings, and its doubtful sentences.

import { byId, element } from "../dom.js";
import { writtenIn } from "../language-names.js";
import { capitalise, count, number } from "../messages.js";

const MOST_LISTED = 200;
const OF_THE_SCORE = ["low_quality", "too_short_to_judge"];

/** Each warning is {message}, and may have a `code` and a `place`. */
export function showWarnings(warnings) {
  const shown = warnings.filter(({ code }) => !OF_THE_SCORE.includes(code));
  const lines = [
    ...new Set(shown.map(({ message, place }) => (place ? `${place}: ${message}` : message))),
  ];
  const item = (line) => element("li", { className: "notice warning" }, capitalise(line));
  byId("warnings").replaceChildren(...firstOf(lines, item));
}

/** Each sentence is {source, translation, quality}, and may have a `place`. Null hides the list. */
export function showDoubtful(sentences, language) {
  byId("doubtful-card").hidden = !sentences;
  if (!sentences) return;
  byId("doubtful-title").textContent = sentences.length
    ? `${count(sentences.length, "doubtful sentence")}, worst first`
    : "No doubtful sentences were found";
  const item = ({ source, translation, place }) =>
    element(
      "li",
      {},
      element("p", writtenIn(language), translation),
      element(
        "p",
        { className: "caption", dir: "auto" },
        place ? `${capitalise(place)}: ${source}` : source,
      ),
    );
  const sorted = sentences.toSorted((first, second) => first.quality - second.quality);
  byId("doubtful").replaceChildren(...firstOf(sorted, item));
}

function firstOf(items, draw) {
  const rest = items.length - MOST_LISTED;
  const more =
    rest > 0 ? [element("li", { className: "caption" }, `And ${number(rest)} more`)] : [];
  return [...items.slice(0, MOST_LISTED).map(draw), ...more];
}
