"""Spoils real translations in four ways, to see which of them a quality score notices."""

import random
import re
from collections.abc import Iterator, Sequence

# A noun is taken to be a word of five letters or more between an article and the end of its phrase.
_NOUNS = {
    "en": r"\b(?:[Tt]he|[Aa]n?) ([a-z]{5,})(?=[,.]| (?:of|in|to|and|is|was|that|for|with)\b)",
    "pt": r"\b(?:[dn]?[OoAa]s?|[Uu]ma?) ([^\W\dA-Z]{5,})(?=[,.]| (?:d[eoa]s?|em|e|que|para|com)\b)",
    "de": r"\b(?:[Dd](?:er|ie|as|en|em|es)|[Ee]ine?[nmr]?) ([A-ZÄÖÜ][a-zäöüß]{4,})\b",
}
_SHORTEST_CLAUSE = 4  # words


def plant_faults(
    sources: Sequence[str], translations: Sequence[str], language: str
) -> Iterator[tuple[str, int, str]]:
    """The kind of fault, the translation's index and its spoilt text, wherever one can be made."""
    generator = random.Random(0)
    noun = re.compile(_NOUNS[language])
    nouns = sorted({each for text in translations for each in noun.findall(text)})
    for index, text in enumerate(translations):
        if index % 3 == 0:  # these are easy, and would outnumber the others
            # A neighbour is often on the same subject, which is harder than any sentence at all.
            yield "another sentence", index, translations[index - 1]
        if index % 10 == 0:
            yield "untranslated", index, sources[index]

        clauses = text.rstrip(".").split(", ")
        droppable = [n for n, each in enumerate(clauses) if len(each.split()) >= _SHORTEST_CLAUSE]
        if len(droppable) > 1:
            del clauses[generator.choice(droppable)]
            rest = ", ".join(clauses)
            yield "dropped clause", index, rest[0].upper() + rest[1:] + "." * text.endswith(".")

        if found := list(noun.finditer(text)):
            old = generator.choice(found)
            new = generator.choice([each for each in nouns if each[:4] != old[1][:4]])
            yield "swapped noun", index, text[: old.start(1)] + new + text[old.end(1) :]
