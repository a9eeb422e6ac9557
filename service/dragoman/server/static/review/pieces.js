// A sentence's text is a list of pieces: strings, and the numbers of its chips.

import { element } from "../dom.js";

const KINDS = {
  open: "Start of",
  close: "End of",
  object: "Placeholder",
  break: "Line break",
  anchor: "Anchor, such as a bookmark or a footnote",
};
const SIGNS = { break: "↵", anchor: "◆" };

export const isText = (piece) => typeof piece === "string";

export const areSame = (first, second) => JSON.stringify(first) === JSON.stringify(second);

/** Each code unit and each chip apart, so that a number can name a place. */
export const cellsOf = (pieces) =>
  pieces.flatMap((piece) => (isText(piece) ? piece.split("") : piece));

export function joined(cells) {
  const pieces = [];
  for (const cell of cells) {
    if (isText(cell) && isText(pieces.at(-1))) pieces[pieces.length - 1] += cell;
    else if (cell !== "") pieces.push(cell);
  }
  return pieces;
}

export function draw(pieces, chips) {
  return pieces.map((piece) => (isText(piece) ? piece : drawChip(piece, chips[piece])));
}

export function drawChip(number, { kind, label }) {
  const properties = { className: `chip ${kind}`, contentEditable: "false", dir: "ltr" };
  const chip = element(
    "span",
    { ...properties, title: `${KINDS[kind]} ${label}`.trim() },
    SIGNS[kind] ?? label,
  );
  chip.dataset.chip = number;
  return chip;
}

/** Reads back what `draw` made, and whatever a browser has wrapped around it since. */
export function read(parent) {
  const piecesOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    return node.dataset?.chip ? Number(node.dataset.chip) : [...node.childNodes].flatMap(piecesOf);
  };
  return joined(piecesOf(parent));
}

/** The numbers of the chips that the pieces lack. */
export const missingFrom = (pieces, chips) =>
  [...chips.keys()].filter((number) => !pieces.includes(number));

/** The pieces as a memory's entry spells them. */
export const spell = (pieces, chips) =>
  pieces.map((piece) => (isText(piece) ? piece : chips[piece].code)).join("");

/** The way back from `spell`. An entry's codes that the sentence lacks are dropped. */
export function fromEntry(text, chips) {
  const waiting = [...chips.keys()].filter((number) => chips[number].code.trim());
  const codes = waiting.map((number) => chips[number].code).sort((a, b) => b.length - a.length);
  const escaped = codes.map((code) => code.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(${[...escaped, "</?g\\d+>", "<x\\d+/>"].join("|")})`);
  const pieces = text
    .replace(/\s*[\r\n]\s*/g, " ")
    .split(pattern)
    .map((part, index) => {
      if (index % 2 === 0) return part;
      const found = waiting.findIndex((number) => chips[number].code === part);
      return found < 0 ? "" : waiting.splice(found, 1)[0];
    });
  return joined(pieces);
}
