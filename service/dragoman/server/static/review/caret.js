// The caret and the selection in a sentence's field, counted in cells.
// Firefox jumps over a run of chips at once, and can stop inside one, where it takes no keys.

import { cellsOf, isText, read } from "./pieces.js";

const chipAround = (node) => (node.closest ? node : node.parentElement).closest(".chip");

/** [start, end], or null if the selection is elsewhere. A chip that it touches counts whole. */
export function selectionIn(field) {
  const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
  if (!range || !field.contains(range.commonAncestorContainer)) return null;
  const start = cellsBefore(field, range.startContainer, range.startOffset);
  const end = cellsBefore(field, range.endContainer, range.endOffset);
  return [chipAround(range.startContainer) ? start - 1 : start, end];
}

/** Puts the caret after so many cells, or with `extend` moves only that end of the selection. */
export function moveCaret(field, cells, { extend = false } = {}) {
  getSelection()[extend ? "extend" : "collapse"](...pointAfter(field, cells));
}

/** Lets an arrow key cross one chip. Returns false if it meets none. */
export function crossChip(field, { key, shiftKey }) {
  const { focusNode, focusOffset, isCollapsed } = getSelection();
  if (!field.contains(focusNode) || !(isCollapsed || shiftKey)) return false;
  const isForward = (key === "ArrowRight") === field.matches(":dir(ltr)");
  const caret = cellsBefore(field, focusNode, focusOffset);
  if (isText(cellsOf(read(field))[isForward ? caret : caret - 1] ?? "")) return false;
  moveCaret(field, caret + (isForward ? 1 : -1), { extend: shiftKey });
  return true;
}

/** Moves a caret that is inside a chip to the chip's side. */
export function leaveChip(field) {
  const { focusNode, focusOffset, isCollapsed } = getSelection();
  if (!isCollapsed || !field.contains(focusNode) || !chipAround(focusNode)) return;
  field.focus({ preventScroll: true });
  moveCaret(field, cellsBefore(field, focusNode, focusOffset) - (focusOffset ? 0 : 1));
}

function cellsBefore(field, node, offset) {
  const before = new Range();
  before.setStart(field, 0);
  before.setEnd(node, offset);
  return cellsOf(read(before.cloneContents())).length;
}

function pointAfter(field, cells) {
  for (const [index, node] of [...field.childNodes].entries()) {
    if (node.data?.length >= cells) return [node, cells];
    if (!cells || node.nodeName === "BR") return [field, index];
    cells -= node.data?.length ?? 1;
  }
  return [field, field.childNodes.length];
}
