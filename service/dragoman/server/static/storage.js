// What the browser remembers between visits. A browser may forbid storage; the page works without.

export function recall(name, fallback) {
  try {
    return JSON.parse(localStorage.getItem(`dragoman.${name}`)) ?? fallback;
  } catch {
    return fallback;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(`dragoman.${name}`, JSON.stringify(value));
  } catch {
    // Forgotten at the next visit, which is all that is lost.
  }
}

/** Calls `onChange` with the name of what another tab has stored. */
export function watchOtherTabs(onChange) {
  addEventListener("storage", ({ key }) => onChange(key?.replace(/^dragoman\./, "")));
}
