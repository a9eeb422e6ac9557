// What languages are called, and which way they run.

const RIGHT_TO_LEFT = ["Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"];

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
const tagOf = (code) => (code === "zt" ? "zh-Hant" : code);

/** The properties of an element in a language. Left to guess, a browser goes by the first letter. */
export function writtenIn(code = "") {
  const isRightToLeft = RIGHT_TO_LEFT.includes(localeOf(code)?.script);
  return { lang: tagOf(code), dir: isRightToLeft ? "rtl" : "auto" };
}

/** The server's code for a tag such as `pt-BR` or `zh-TW`. */
export function codeOf(tag) {
  const { language = tag, script } = localeOf(tag) ?? {};
  return language === "zh" && script === "Hant" ? "zt" : language;
}

function localeOf(tag) {
  try {
    return new Intl.Locale(tag.replace("_", "-")).maximize();
  } catch {
    return undefined;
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
