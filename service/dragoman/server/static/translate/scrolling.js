// Keeps two panes at the same share of their lengths.

export function scrollTogether(...panes) {
  const room = (pane) => pane.scrollHeight - pane.clientHeight;
  const followed = new Map(); // where each pane was last put, so that this moves no other
  for (const [pane, other] of [panes, panes.toReversed()]) {
    pane.addEventListener("scroll", () => {
      const isEcho = followed.get(pane) === pane.scrollTop;
      followed.delete(pane);
      if (isEcho || !room(pane)) return;
      other.scrollTop = (pane.scrollTop / room(pane)) * room(other);
      followed.set(other, other.scrollTop);
    });
  }
}
