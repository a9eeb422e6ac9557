// The server aligns the words of plain sentences. This finds those words in the texts on screen,
// which may hold markup.

const MARKUP = /<[^<>]*>|&#?\w+;|\]\([^()\s]*\)/g;
const LETTER = /[\p{L}\p{M}\p{N}]/u;
const WITHOUT_PUNCTUATION = /[\p{L}\p{N}](?:.*[\p{L}\p{M}\p{N}])?/u;
// A sentence's next word is no further away than this, markup included.
const LONGEST_GAP = 300;

/**
 * Returns the words of the two texts in order, each as {start, end, links}.
 * `links` holds the words of the other text that it is aligned with.
 */
export function alignWords(source, translation, segments, format) {
  const [sourceWords, targetWords] = [
    findSentences(source, segments.map((segment) => segment.source), format),
    findSentences(translation, segments.map((segment) => segment.translation), format),
  ];
  segments.forEach(({ alignment }, sentence) => {
    for (const [from, to] of alignment) {
      const [sourceWord, targetWord] = [sourceWords[sentence][from], targetWords[sentence][to]];
      if (!sourceWord || !targetWord) continue;
      sourceWord.links.push(targetWord);
      targetWord.links.push(sourceWord);
    }
  });
  return [sourceWords, targetWords].map((sentences) => sentences.flat().filter(Boolean));
}

function findSentences(text, sentences, format) {
  // Blanks of the same length keep every position true.
  const prose = format === "text" ? text : text.replace(MARKUP, (tag) => " ".repeat(tag.length));
  let position = 0;
  return sentences.map((sentence) => {
    const words = findWords(prose, sentence, position);
    const found = words.filter(Boolean);
    // A sentence from an attribute, such as alt, is not in the prose: ignore its stray matches.
    if (found.length <= words.length / 2) return [];
    position = found.at(-1).end;
    return words;
  });
}

/** One entry for each word of the sentence; null if it is punctuation or a tag cuts it in two. */
function findWords(prose, sentence, position) {
  let reach = Infinity;
  return sentence.trim().split(/\s+/).map((token) => {
    const word = token.match(WITHOUT_PUNCTUATION)?.[0];
    const start = word ? findWhole(prose, word, position) : -1;
    if (start < 0 || start - position > reach) return null;
    position = start + word.length;
    reach = LONGEST_GAP;
    return { start, end: position, links: [] };
  });
}

function findWhole(prose, word, position) {
  for (let at = prose.indexOf(word, position); at >= 0; at = prose.indexOf(word, at + 1)) {
    if (!LETTER.test(prose.charAt(at - 1) + prose.charAt(at + word.length))) return at;
  }
  return -1;
}
