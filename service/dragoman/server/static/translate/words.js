// Carries the server's offsets, which count within sentences without markup, over to the texts on
// screen. A sentence has the same letters and digits in both, so those are what is counted.

const LETTER = /[\p{L}\p{M}\p{N}]/gu;
const LETTER_OR_MARKUP = /[\p{L}\p{M}\p{N}]|(<\/?[a-z!][^<>]*>|&#?\w+;|\]\([^()\s]*\))/giu;
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}])+/gu;

/**
 * Returns the words of the two texts in order, each as {start, end, links}.
 * `links` holds the words of the other text that it is aligned with.
 */
export function alignedWords(source, translation, segments, format) {
  const sides = [new Placer(source, format), new Placer(translation, format)];
  for (const segment of segments) {
    const [inSource, inTranslation] = [
      sides[0].find(segment.source),
      sides[1].find(segment.translation),
    ];
    for (const [sourceStart, sourceEnd, start, end] of segment.offsets) {
      const [from, to] = [inSource(sourceStart, sourceEnd), inTranslation(start, end)];
      if (!from || !to) continue;
      from.links.push(to);
      to.links.push(from);
    }
  }
  return sides.map((side) => side.words);
}

/** Returns {start, end} in the translation of each sentence whose quality is below the threshold. */
export function doubtfulSentences(translation, segments, format, threshold) {
  const placer = new Placer(translation, format);
  return segments.flatMap(({ translation: sentence, quality }) => {
    const place = placer.find(sentence);
    return (quality ?? 1) < threshold ? (place(0, [...sentence].length) ?? []) : [];
  });
}

/**
 * The server aligns its best translation alone. An alternative's words take their links from the
 * same words in that, and each of its other words from the unmatched word that stands nearest.
 */
export function carryOver([sourceWords, bestWords], best, alternative) {
  const copies = new Map(sourceWords.map((word) => [word, { ...word, links: [] }]));
  const split = (text) =>
    [...text.matchAll(WORD)].map((m) => ({
      start: m.index,
      end: m.index + m[0].length,
      key: m[0].toLowerCase(),
      at: m.index / text.length,
    }));
  const [originals, words] = [split(best), split(alternative)];
  const unmatched = new Set(originals);
  const nearest = (word, among) =>
    among.sort((a, b) => Math.abs(a.at - word.at) - Math.abs(b.at - word.at))[0];
  for (const word of words) {
    word.original = nearest(
      word,
      [...unmatched].filter(({ key }) => key === word.key),
    );
    unmatched.delete(word.original);
  }
  for (const word of words) {
    const { start = 0, end = 0 } = word.original ?? nearest(word, [...unmatched]) ?? {};
    const overlapping = bestWords.filter((each) => each.start < end && start < each.end);
    word.links = [...new Set(overlapping.flatMap((each) => each.links))].map((link) =>
      copies.get(link),
    );
    for (const link of word.links) link.links.push(word);
  }
  return [[...copies.values()], words];
}

class Placer {
  #letters = "";
  #positions = []; // in the text, of each code unit of the letters
  #searched = 0;
  #words = new Map();

  constructor(text, format) {
    for (const match of text.matchAll(format === "text" ? LETTER : LETTER_OR_MARKUP)) {
      if (match[1]) continue;
      this.#letters += match[0];
      for (let unit = 0; unit < match[0].length; unit++) this.#positions.push(match.index + unit);
    }
  }

  /** In order, and without any that overlaps the one before. */
  get words() {
    let end = 0;
    const sorted = [...this.#words.values()].sort((first, second) => first.start - second.start);
    return sorted.filter((word) => word.start >= end && (end = word.end));
  }

  /** Finds the next sentence, and returns what turns its offsets, in code points, into a word. */
  find(sentence) {
    const before = [0];
    let letters = "";
    for (const character of sentence)
      before.push((letters += character.match(LETTER)?.[0] ?? "").length);
    const found = this.#letters.indexOf(letters, this.#searched);
    if (found < 0) return () => null; // it stands in an attribute, such as alt
    this.#searched = found + letters.length;
    return (from, to) => {
      if (before[from] === before[to]) return null; // punctuation
      const [start, last] = [
        this.#positions[found + before[from]],
        this.#positions[found + before[to] - 1],
      ];
      if (!this.#words.has(start)) this.#words.set(start, { start, end: last + 1, links: [] });
      return this.#words.get(start);
    };
  }
}
