// What the views of glossaries and of memories share: a list of them, and rows of pairs to edit.

import { announce, byId, element, fromTemplate } from "../dom.js";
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

/**
 * A row of two texts. `store` is given both when either has been changed, and may resolve to a new
 * `caption`. Its row keeps what was typed if that fails. `remove` deletes the pair.
 */
export function pairRow({ source, target, caption = "", isReadOnly }, { store, remove }) {
  const row = fromTemplate("pair-template");
  const fields = [...row.querySelectorAll("textarea")];
  const values = () => fields.map((field) => field.value.trim());
  const note = row.querySelector(".caption");
  [fields[0].value, fields[1].value, note.textContent] = [source, target, caption];
  let stored = values();
  let work = Promise.resolve(); // one change at a time, since each may give the pair a new id
  const isChanged = () => values().some((value, side) => value !== stored[side]);
  const save = async () => {
    const typed = values();
    if (!isChanged() || !typed.every(Boolean)) return;
    note.textContent = (await store?.(...typed)) ?? note.textContent;
    stored = typed;
    row.classList.toggle("unsaved", isChanged());
    announce("Saved");
  };
  const queue = (job) => (work = work.then(() => attempt(job)));
  for (const field of fields) {
    field.readOnly = isReadOnly;
    field.oninput = () => row.classList.toggle("unsaved", isChanged());
    field.onchange = () => queue(save);
    field.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      queue(save);
    };
  }
  row.querySelector("button").onclick = ({ detail }) => {
    if (detail > 1) return; // a double click's second half, on the row that has moved up
    queue(async () => {
      if (!row.isConnected) return;
      const restore = await remove(...values());
      row.classList.remove("unsaved");
      if (restore) offerUndo(row, restore);
      else row.remove();
    });
  };
  return row;
}

function offerUndo(row, restore) {
  const line = fromTemplate("deleted-template");
  const undo = line.querySelector("button");
  undo.onclick = () =>
    attempt(async () => {
      await restore();
      line.replaceWith(row);
    });
  row.replaceWith(line);
  undo.focus();
}

/** Calls `add` with the two texts of a form, and empties it if that succeeds. */
export function watchAdding(form, add) {
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(async () => {
      await add(form.elements.source.value.trim(), form.elements.target.value.trim());
      form.reset();
      form.elements.source.focus();
    });
  };
}
