// What languages are called.

const served = new Map();

/** `languages` is the reply of /languages. Returns those that are not LibreTranslate's spellings. */
export function learnLanguages(languages) {
  const own = languages.filter((language) => !language.listed_as);
  for (const { code, name } of own) served.set(code, name);
  return own;
}

export const nameOf = (code) => served.get(code) ?? nameIn("en", code) ?? code;

export const nameOfPair = (source, target) => `${nameOf(source)} → ${nameOf(target)}`;

/** [code, name] of each language that is served, in the order of their names. */
export const servedLanguages = () => [...served].sort((a, b) => a[1].localeCompare(b[1]));

/** The code as browsers know it. `zt` is LibreTranslate's. */
export const tagOf = (code) => (code === "zt" ? "zh-Hant" : code);

/** The server's code for a tag such as `pt-BR` or `zh-TW`. */
export function codeOf(tag) {
  try {
    const { language, script } = new Intl.Locale(tag.replace("_", "-")).maximize();
    return language === "zh" && script === "Hant" ? "zt" : language;
  } catch {
    return tag;
  }
}

export function nameIn(language, code) {
  try {
    const names = new Intl.DisplayNames([tagOf(language)], { type: "language", fallback: "none" });
    return names.of(tagOf(code));
  } catch {
    return undefined; // a model may have a code of its own making
  }
}
