// What the browser remembers between visits. A browser may forbid storage; the page works without.

export function recall(name, fallback) {
  try {
    return JSON.parse(localStorage.getItem(`dragoman.${name}`)) ?? fallback;
  } catch {
    return fallback;
  }
}

/** Returns whether it was stored. */
export function remember(name, value) {
  try {
    localStorage.setItem(`dragoman.${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** Calls `onChange` with the name of what another tab has stored. */
export function watchOtherTabs(onChange) {
  addEventListener("storage", ({ key }) => onChange(key?.replace(/^dragoman\./, "")));
}

export function forget(name) {
  try {
    localStorage.removeItem(`dragoman.${name}`);
  } catch {
    // Then it was never stored.
  }
}

/** The rest of each stored name that starts with `prefix`. */
export function namesAfter(prefix) {
  try {
    const start = `dragoman.${prefix}`;
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(start));
    return keys.map((key) => key.slice(start.length));
  } catch {
    return [];
  }
}
