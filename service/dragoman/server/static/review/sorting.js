// Which of a review's sentences are shown, and in which order.

import { byId } from "../dom.js";
import { isText } from "./pieces.js";

const FILTERS = {
  all: () => true,
  open: (review, sentence) => !review.isApproved(sentence),
  doubtful: (review, sentence) => sentence.doubtful,
  edited: (review, sentence) => review.isCorrected(sentence),
};

export function watchSorting(onChange) {
  for (const id of ["review-search", "review-filter", "doubtful-first"])
    byId(id).addEventListener("input", onChange);
}

export function showAll() {
  byId("review-search").value = "";
  byId("review-filter").value = "all";
}

export function sentencesToShow(review) {
  const wanted = byId("review-search").value.trim().toLowerCase();
  const holds = (pieces) => pieces.filter(isText).join("").toLowerCase().includes(wanted);
  const isFound = ({ source, pieces, place }) =>
    !wanted || holds(source) || holds(pieces) || holds([place]);
  const filter = FILTERS[byId("review-filter").value];
  const found = review.sentences.filter(
    (sentence) => filter(review, sentence) && isFound(sentence),
  );
  return byId("doubtful-first").checked ? found.sort((a, b) => trust(a) - trust(b)) : found;
}

/** Warnings come first, and then low scores. The rest keep their order. */
function trust({ warnings, doubtful, quality }) {
  if (warnings.length) return -1;
  return doubtful ? quality : 1;
}
