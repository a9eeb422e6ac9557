// What the views of glossaries and of memories share: a list of them, and rows of pairs to edit.

import { drawConflict } from "../conflict.js";
import { announce, byId, element, fromTemplate } from "../dom.js";
import { writtenIn } from "../language-names.js";
import { attempt } from "../notices.js";

// Text that is typed and not stored would go with the page.
addEventListener(
  "beforeunload",
  (event) => document.querySelector(".pair.unsaved") && event.preventDefault(),
);

/** Each item is {id, name, about}. Returns the one that `id` names, or else the first. */
export function showShelf(view, items, id) {
  const current = items.find((item) => item.id === id) ?? items[0];
  const link = (item) => {
    const properties = {
      href: `#${view}/${encodeURIComponent(item.id)}`,
      ariaCurrent: item === current ? "true" : null,
    };
    const about = element("span", { className: "caption" }, item.about);
    return element(
      "li",
      {},
      element("a", properties, element("span", { dir: "auto" }, item.name), about),
    );
  };
  byId(`${view}-shelf`).replaceChildren(...items.map(link));
  byId(`no-${view}`).hidden = Boolean(current);
  return current;
}

/** Fills a list of pairs. A row whose text is not stored yet stays, in place of its new copy. */
export function showRows(list, rows, { isMore = false } = {}) {
  for (const row of [...list.children]) if (!isMore && !row.matches(".unsaved")) row.remove();
  const kept = new Set([...list.querySelectorAll(".unsaved")].map((row) => row.dataset.key));
  list.append(...rows.filter((row) => !kept.has(row.dataset.key)));
}

/**
 * Calls `edit` with the pairs that the person has `seen`. If the server holds another, which the
 * edit would lose, that is shown in `host`, and they repeat the edit or call `keepTheirs`.
 */
export async function editSafely(host, seen, edit, keepTheirs) {
  host.querySelector(".conflict")?.remove();
  try {
    await edit(seen);
  } catch (error) {
    if (error.code !== "stale_edit") throw error;
    const { source, target, author } = error.details;
    const choice = (work) => () => {
      host.querySelector(".conflict").remove();
      host.querySelector("textarea, input").focus();
      attempt(work);
    };
    const { dir } = host.querySelectorAll("textarea, input")[1];
    const reason = `${author || "Someone"} has stored another translation of “${source}”:`;
    host.append(
      drawConflict(reason, element("blockquote", { dir }, target), {
        keepMine: choice(() => editSafely(host, { ...seen, [source]: target }, edit, keepTheirs)),
        keepTheirs: choice(() => keepTheirs(error.details)),
      }),
    );
  }
}

/**
 * A row of two texts, which `key` names, in the languages of `pair`. `store` is given both, and what was seen, when either has
 * been changed, and may resolve to a new `caption`. The row keeps what was typed if that fails.
 * `remove` is given what was seen, and may resolve to a function that undoes it.
 */
export function pairRow(
  { key, pair, source, target, caption = "", isReadOnly },
  { store, remove },
) {
  const row = fromTemplate("pair-template");
  const fields = [...row.querySelectorAll("textarea")];
  const values = () => fields.map((field) => field.value.trim());
  const note = row.querySelector(".caption");
  let unchanged; // as the fields spell it
  let work = Promise.resolve(); // one change at a time, since each may give the pair a new id
  const isChanged = () => values().some((value, side) => value !== unchanged[side]);
  const markChange = () => row.classList.toggle("unsaved", isChanged());
  const reset = () => {
    [fields[0].value, fields[1].value, note.textContent] = [source, target, caption];
    unchanged = values();
    markChange();
  };
  const keepTheirs = (theirs) => {
    if (theirs.source === source) [target, caption] = [theirs.target, theirs.author];
    reset();
  };
  const queue = (edit) => {
    const run = () => row.isConnected && editSafely(row, { [source]: target }, edit, keepTheirs);
    work = work.then(() => attempt(run));
  };
  const save = async (seen) => {
    const typed = values();
    if (!store || !isChanged() || !typed.every(Boolean)) return;
    note.textContent = caption = (await store(...typed, seen)) ?? caption;
    [source, target] = unchanged = typed;
    markChange();
    announce("Saved");
  };
  for (const field of fields) {
    field.readOnly = isReadOnly;
    field.oninput = markChange;
    field.onchange = () => row.querySelector(".conflict") || queue(save);
    field.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      queue(save);
    };
  }
  row.querySelector("button").onclick = ({ detail }) => {
    if (detail > 1) return; // a double click's second half, on the row that has moved up
    queue(async (seen) => {
      const restore = await remove(seen);
      if (restore) offerUndo(row, () => restore(source, seen[source]));
      else row.remove();
    });
  };
  row.dataset.key = key;
  setLanguages(row, pair);
  reset();
  return row;
}

/** Tells the two fields of a row or a form the languages of `pair`. */
export function setLanguages(host, pair) {
  const [source, target] = host.querySelectorAll("textarea, input");
  Object.assign(source, writtenIn(pair.source));
  Object.assign(target, writtenIn(pair.target));
}

function offerUndo(row, restore) {
  const line = fromTemplate("deleted-template");
  const undo = line.querySelector("button");
  undo.onclick = () => attempt(restore);
  row.replaceWith(line);
  undo.focus();
}

/** Calls `add` with the two texts of a form and what was seen. Empties it if that succeeds. */
export function watchAdding(form, add) {
  const { source, target } = form.elements;
  const edit = async (seen) => {
    await add(source.value.trim(), target.value.trim(), seen);
    form.reset();
    source.focus();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(() => editSafely(form, {}, edit, () => form.reset()));
  };
}
