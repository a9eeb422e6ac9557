// The translations that LibreTranslate's clients have suggested, to approve or dismiss.

import { button, byId } from "../dom.js";
import { nameOfPair } from "../language-names.js";
import { attempt } from "../notices.js";
import { editSafely, pairRow, showRows } from "./shelf.js";

/** Shows the oldest. One that is approved goes into `memory`, and then `onApproved` is called. */
export async function showSuggestions({ api, isReadOnly }, memory, onApproved) {
  const { suggestions } = await api.ask("suggestions");
  const draw = ({ id, source, target, source_language: from, target_language: into, author }) => {
    const caption = [nameOfPair(from, into), author].filter(Boolean).join(" · ");
    const remove = async () => void (await api.send("DELETE", `suggestions/${id}`));
    const pair = { source: from, target: into };
    const row = pairRow({ key: id, pair, source, target, caption, isReadOnly }, { remove });
    const [original, translation] = row.querySelectorAll("textarea");
    const move = async (seen) => {
      const body = { memory, target: translation.value, seen };
      await api.send("POST", `suggestions/${id}/approve`, body);
      row.remove();
      await onApproved();
    };
    const approve = () => editSafely(row, {}, move, () => {});
    original.readOnly = true;
    if (memory)
      row.append(
        button(`Approve into “${memory}”`, () => attempt(approve), {
          className: "outlined changes",
        }),
      );
    return row;
  };
  showRows(byId("suggested"), suggestions.map(draw));
  byId("suggested-card").hidden = !suggestions.length;
}
