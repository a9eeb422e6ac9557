"""Measures the text layer: what it keeps, and what it costs on plain text.

    python -m benchmarks.quality.fidelity spans newstest2014.en newstest2014.de
    python -m benchmarks.quality.fidelity tags newstest2014.en newstest2014.de
    python -m benchmarks.quality.fidelity plain newstest2014.en newstest2014.de --every 3

docs/measurements.md explains the methods and holds the results.
"""

import argparse
import asyncio
import html
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

from sacrebleu.metrics.bleu import BLEU

from dragoman.common.languages import normalise_code
from dragoman.engine.engine import Engine
from dragoman.engine.settings import EngineSettings
from dragoman.pulling import obtain
from dragoman.text.languages.english import is_used_as_verb
from dragoman.text.options import TextOptions
from dragoman.translating.cache import SentenceCache
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.texts import translate_texts
from dragoman.translating.translators.engine_translator import EngineTranslator
from dragoman.translating.translators.interface import DecodingOptions, Pending, SentenceTranslator

PLACEHOLDERS = ["%s", "%1$d", "{user_name}", "{{ item.title }}", "${TOTAL}", "%(place)s", "@ada_l"]
PLACEHOLDERS += ["https://example.org/a?lang=en", "help@example.org", "/var/log/app.log", "🎉"]
# Words that a model would not choose by itself, as a company's terms are.
TERMS = {
    "de": (
        "Steuergerät",
        "Einkaufskorb",
        "Wartungsfenster",
        "Übergabepunkt",
        "Ölwanne",
        "Team Board",
    ),
    "pt": ("engenhoca", "bancada", "ponto de entrega", "cárter", "Team Board"),
    "en": ("sump", "workbench", "handover point", "gizmo", "Team Board"),
}


async def translate(
    translator: SentenceTranslator, texts: Sequence[str], options: TextOptions
) -> list[DocumentTranslation]:
    return await translate_texts(translator, SentenceCache(0), texts, options)


@dataclass(frozen=True)
class Case:
    text: str
    glossary: dict[str, str]
    must_keep: Sequence[str]
    name: str | None  # what `<b>` was put around


def make_case(source: str, reference: str, terms: Sequence[str], rng: random.Random) -> Case | None:
    """Two placeholders, a glossary term, a link around some words and `<b>` around a name."""
    pieces = re.split(r"(\w+(?:[-.,'’]\w+)*)", source)  # the words are at odd indices
    words = pieces[1::2]
    once = [n for n, word in enumerate(words) if source.lower().count(word.lower()) == 1]
    common = [n for n in once if words[n].islower() and words[n].isalpha() and len(words[n]) > 3]
    # A term is no verb, and the sentence holds no other form of it.
    starts = list(accumulate(map(len, pieces)))[::2]
    nouns = [
        n
        for n in common
        if source.lower().count(words[n][:4]) == 1
        and not is_used_as_verb(source, starts[n], starts[n] + len(words[n]))
        and "/" not in pieces[2 * n]
    ]
    if len(common) < 3 or not nouns:
        return None
    # A name or a number is whatever the human translator kept, too.
    kept = set(re.findall(r"\w+", reference))
    names = [n for n in once if n and words[n] in kept and not words[n][0].islower()]
    name = rng.choice(names) if names else None
    marked = [html.escape(word, quote=False) for word in words]
    term = rng.choice(nouns)
    replaced = rng.sample([n for n in common if n != term], 2)
    glossary = {words[term]: rng.choice(terms)}
    placeholders = rng.sample(PLACEHOLDERS, 2)
    for index, placeholder in zip(replaced, placeholders, strict=True):
        marked[index] = placeholder
    tags = ['<a href="/x">', "</a>"]
    if name is not None:
        marked[name] = f"<b>{marked[name]}</b>"
        tags += ["<b>", "</b>"]
    first = rng.randrange(len(words))
    marked[first] = tags[0] + marked[first]
    marked[min(first + rng.randrange(3), len(words) - 1)] += tags[1]
    pieces = [html.escape(piece, quote=False) for piece in pieces]
    pieces[1::2] = marked
    must_keep = [*placeholders, *tags]
    return Case("".join(pieces), glossary, must_keep, None if name is None else words[name])


async def measure_spans(
    translator: SentenceTranslator,
    sources: Sequence[str],
    references: Sequence[str],
    terms: Sequence[str],
    count: int,
) -> list[tuple[Case, DocumentTranslation]]:
    rng = random.Random(0)
    pairs = rng.sample(list(zip(sources, references, strict=True)), len(sources))
    cases = [case for pair in pairs if (case := make_case(*pair, terms, rng))][:count]
    options = [TextOptions(format="html", glossary=case.glossary) for case in cases]
    replies = await asyncio.gather(
        *map(partial(translate, translator), ([c.text] for c in cases), options)
    )
    outcomes = [(case, result) for case, (result,) in zip(cases, replies, strict=True)]
    tally: Counter[str] = Counter()
    for case, result in outcomes:
        tally["whole"] += all(result.text.count(item) == 1 for item in case.must_keep) and all(
            result.text.lower().count(term.lower()) == 1 for term in case.glossary.values()
        )
        tally["quiet"] += not result.warnings
        if case.name:
            inside = result.text.partition("<b>")[2].partition("</b>")[0]
            tally["named"] += 1
            tally["on"] += case.name in inside
            tally["exact"] += case.name == inside
    print(f"everything back exactly once: {tally['whole']} of {len(cases)}")
    print(f"without a warning: {tally['quiet']} of {len(cases)}")
    print(f"tag on its name or number: {tally['on']} of {tally['named']}")
    print(f"and on nothing else: {tally['exact']} of {tally['named']}")
    return outcomes


async def measure_tags(translator: SentenceTranslator, sources: Sequence[str], count: int) -> None:
    """Puts `<b>` around one word of each sentence, and looks where it lands.

    The right place is known when the word's translation by itself is another word, which stands
    once in the sentence's translation. The alignment has no part in that.
    """
    rng = random.Random(0)
    texts, words = [], []
    for source in rng.sample(list(sources), count):
        source = html.escape(source, quote=False)
        found = [
            w for w in re.finditer(r"(?<= )[a-z]{4,}(?=[ ,.])", source) if source.count(w[0]) == 1
        ]
        if found:
            start, end = rng.choice(found).span()
            texts.append(f"{source[:start]}<b>{source[start:end]}</b>{source[end:]}")
            words.append(source[start:end])
    results = await translate(translator, [*texts, *words], TextOptions(format="html"))
    known = on = exact = 0
    for word, tagged, alone in zip(words, results, results[len(texts) :], strict=False):
        expected, output = alone.text.lower(), tagged.text.lower()
        inside = re.findall(r"\w+", output.partition("<b>")[2].partition("</b>")[0])
        if expected != word and re.findall(r"\w+", output).count(expected) == 1:
            known, on, exact = known + 1, on + (expected in inside), exact + (inside == [expected])
    print(
        f"tag on its word's translation: {on} of {known}\nand on nothing else: {exact} of {known}"
    )


class CountingTranslator(EngineTranslator):
    """Counts what is asked of the engine, which unlike time is the same in every run."""

    decodes = characters = 0

    def translate(
        self, sentences: Sequence[str], options: DecodingOptions, *, bulk: bool
    ) -> list[Pending]:
        self.decodes += len(sentences)
        self.characters += sum(map(len, sentences))
        return super().translate(sentences, options, bulk=bulk)


def measure_plain(
    new_translator: Callable[[], CountingTranslator], pairs: Sequence[tuple[str, str]], rounds: int
) -> None:
    sources, references = zip(*pairs, strict=True)

    def bare(translator: SentenceTranslator) -> list[str]:
        async def decode() -> list[str]:
            submitted = translator.translate(sources, translator.defaults, bulk=True)
            await asyncio.gather(*(each.future for each in submitted))
            return ["".join(best.text for best in each.candidates()[:1]) for each in submitted]

        return asyncio.run(decode())

    def full(translator: SentenceTranslator) -> list[str]:
        work = translate(translator, sources, TextOptions())
        return [result.text for result in asyncio.run(work)]

    best: dict[str, float] = {}
    for number in range(rounds):
        for path in (full, bare) if number % 2 else (bare, full):
            counted, started = new_translator(), time.perf_counter()
            outputs = path(counted)
            speed = len(sources) / (time.perf_counter() - started)
            best[path.__name__] = max(speed, best.get(path.__name__, 0))
            print(
                f"{path.__name__}: BLEU {BLEU().corpus_score(outputs, [references]).score:.2f}, "
                f"{speed:.2f} sentences/s, {counted.decodes} decodes "
                f"of {counted.characters} characters"
            )
    print(f"the text layer costs {1 - best['full'] / best['bare']:.1%} of throughput")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurement", choices=("spans", "tags", "plain"))
    parser.add_argument("source", type=Path, help="sentences, one a line")
    parser.add_argument("reference", type=Path, help="their translations")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--to", default="de")
    parser.add_argument("--count", type=int, default=500, help="spans, tags: how many sentences")
    parser.add_argument("--every", type=int, default=1, help="plain: use every Nth sentence")
    parser.add_argument("--rounds", type=int, default=2, help="the fastest counts")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    bundle = obtain(arguments.model)
    direction = next(
        each for each in bundle.manifest.directions if normalise_code(each.target) == arguments.to
    )
    sources = arguments.source.read_text("utf-8").splitlines()
    references = arguments.reference.read_text("utf-8").splitlines()
    with Engine([bundle], EngineSettings(threads=arguments.threads)) as engine:
        counting = partial(CountingTranslator, bundle, direction, engine.handle(bundle, direction))
        if arguments.measurement == "spans":
            translator, terms = (
                counting(),
                TERMS.get(arguments.to, TERMS["en"]),
            )
            asyncio.run(measure_spans(translator, sources, references, terms, arguments.count))
        elif arguments.measurement == "tags":
            asyncio.run(measure_tags(counting(), sources, arguments.count))
        else:
            pairs = list(zip(sources, references, strict=True))[:: arguments.every]
            measure_plain(counting, pairs, arguments.rounds)


if __name__ == "__main__":
    main()
