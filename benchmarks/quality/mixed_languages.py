"""Measure how passages in another language are found, and how often one is switched wrongly.

python -m benchmarks.quality.mixed_languages --sentences flores/devtest.{en,pt,es} \\
    --files documents/*.po --catalogues locale/pt_BR/LC_MESSAGES/*.mo

Files of sentences are named by their language, and `--files` are in English. Every language of the
default models counts as served, which leaves the most room for mistakes.
"""

import argparse
import gettext
from collections.abc import Sequence
from pathlib import Path

from benchmarks.quality.detection_accuracy import read_sentences
from dragoman.common.languages import ENGLISH, normalise_code
from dragoman.formats.prepared_file import read_file
from dragoman.formats.source_file import SourceFile
from dragoman.pulling.published import firefox_models, opus_models
from dragoman.text.core.content import text_of
from dragoman.translating.routing.passage_languages import passage_languages

SERVED = {source for source, _ in [*firefox_models(), *opus_models()]}
EVERY = 5  # in a mixed text, one passage in so many is English


def switched(passages: Sequence[str], language: str) -> list[tuple[str, str]]:
    found = passage_languages(passages, language, SERVED)
    return [(each, text) for text, each in zip(passages, found, strict=True) if each != language]


def english_found(own: Sequence[str], english: Sequence[str], language: str) -> tuple[int, int]:
    """Mix two parallel texts. Count the English passages found, and the others that switch."""
    pairs = enumerate(zip(own, english, strict=True))
    found = passage_languages([pair[n % EVERY == 0] for n, pair in pairs], language, SERVED)
    wrong = sum(each != language for n, each in enumerate(found) if n % EVERY)
    return found[::EVERY].count(ENGLISH), wrong


def passages_of(path: Path) -> list[str]:
    with path.open("rb") as stream:
        file = SourceFile(stream=stream, name=path.name, source=ENGLISH, target="de")
        return [text_of(unit.content) for unit in read_file(file).document.units]


def messages_of(path: Path) -> list[tuple[str, str]]:
    """A compiled gettext catalogue's messages with their translations, where those differ."""
    with path.open("rb") as stream:
        catalogue = vars(gettext.GNUTranslations(stream))["_catalog"]
    pairs = ((key.rpartition("\4")[2], text) for key, text in catalogue.items() if type(key) is str)
    return [(key, text) for key, text in pairs if key and key != text]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "--sentences", "--files", "--catalogues":
        parser.add_argument(name, nargs="+", type=Path, default=[])
    parser.add_argument("--show", action="store_true", help="print what was switched wrongly")
    arguments = parser.parse_args()

    def report(name: str, texts: Sequence[tuple[Sequence[str], str]]) -> None:
        wrong = [each for passages, language in texts for each in switched(passages, language)]
        print(f"{name}: {len(wrong)} of {sum(len(each) for each, _ in texts):,} switched")
        for language, text in wrong if arguments.show else ():
            print(f"    {language} {text[:100]!r}")

    def report_mixed(name: str, texts: Sequence[tuple[Sequence[str], Sequence[str], str]]) -> None:
        counts = [english_found(*each) for each in texts]
        english = sum(len(each[1][::EVERY]) for each in texts)
        others = sum(len(each[1]) for each in texts) - english
        print(
            f"{name}, mixed: {sum(found for found, _ in counts):,} of {english:,} English passages "
            f"found; {sum(wrong for _, wrong in counts)} of {others:,} others switched"
        )

    sentences = read_sentences(arguments.sentences)
    report("Sentences", [(lines, language) for language, lines in sentences.items()])
    if english := sentences.pop(ENGLISH, None):
        report_mixed("Sentences", [(lines, english, code) for code, lines in sentences.items()])
    report("Files", [(passages_of(path), ENGLISH) for path in arguments.files])
    catalogues = [
        ([text for _, text in pairs], [key for key, _ in pairs], normalise_code(path.parts[-3]))
        for path in arguments.catalogues
        if (pairs := messages_of(path))
    ]
    report("Catalogues, in English", [(keys, ENGLISH) for _, keys, _ in catalogues])
    report("Catalogues, translated", [(texts, language) for texts, _, language in catalogues])
    report_mixed("Catalogues", catalogues)


if __name__ == "__main__":
    main()
