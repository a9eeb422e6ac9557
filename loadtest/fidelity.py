"""Measures the text layer: what it keeps, what it costs on plain text, and how it scales.

    python loadtest/fidelity.py spans newstest2014.en newstest2014.de
    python loadtest/fidelity.py plain newstest2014.en newstest2014.de --every 3
    python loadtest/fidelity.py scaling newstest2014.en

docs/formats.md explains the methods and holds the results.
"""

import argparse
import asyncio
import gc
import html
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU

from dragoman.engine.engine import Engine
from dragoman.engine.jobs import Hypothesis, SearchOptions
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError
from dragoman.model.bundle import Bundle
from dragoman.pipeline.document_translator import DocumentTranslator
from dragoman.pipeline.sentence_cache import SentenceCache
from dragoman.pulling import obtain
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation

PLACEHOLDERS = ("%s", "%1$d", "{user_name}", "{{ item.title }}", "${TOTAL}", "%(place)s", "@ada_l")
PLACEHOLDERS += ("https://example.org/a?lang=en", "help@example.org", "/var/log/app.log", "🎉")
TERMS = ("Steuergerät", "Einkaufskorb", "Wartungsfenster", "Übergabepunkt", "Ölwanne", "Team Board")
HOSTILE = {
    "text": (
        "word ",
        "a",
        "a.",
        "{",
        "{{a ",
        "%",
        "<a ",
        "*a ",
        "[a](",
        "a@",
        "a/",
        "1,",
        "é😀",
        "\n",
    ),
    "html": ("<a ", "<b>a</b>", "<!--", "&", "&amp;", "<p>a", "a<br>", "</b>a ", '<a b="', "<b>"),
    "xml": ("<a>b</a>", "a <b/> ", "<a>", "&amp;"),
    "markdown": ("*a ", "**a** ", "[", "[a](", "`a``", "- a\n", "a\n", "|a", "\\*", "> "),
    "srt": ("a\n", "<i>a</i> ", "00:00:01,000 --> 00:00:02,000\na\n"),
}
FIRST_CUE = "1\n00:00:00,000 --> 00:00:01,000\n"


def translator_on(bundle: Bundle, handle: Any, target: str) -> DocumentTranslator:
    return DocumentTranslator(bundle, direction_to(bundle, target), handle, SentenceCache(0))


def direction_to(bundle: Bundle, target: str) -> Any:
    return next(d for d in bundle.manifest.directions if d.target == target)


@dataclass(frozen=True)
class Case:
    text: str
    glossary: dict[str, str]
    must_keep: Sequence[str]
    name: str | None  # what `<b>` was put around


def make_case(source: str, reference: str, rng: random.Random) -> Case | None:
    """Two placeholders, a glossary term, a link around some words and `<b>` around a name."""
    pieces = re.split(r"(\w+(?:[-.,'’]\w+)*)", source)  # the words are at odd indices
    words = pieces[1::2]
    once = [n for n, word in enumerate(words) if source.lower().count(word.lower()) == 1]
    common = [n for n in once if words[n].islower() and words[n].isalpha() and len(words[n]) > 3]
    if len(common) < 3:
        return None
    # A name or a number is whatever the human translator kept, too.
    kept = set(re.findall(r"\w+", reference))
    names = [n for n in once if n and words[n] in kept and not words[n][0].islower()]
    name = rng.choice(names) if names else None
    marked = [html.escape(word, quote=False) for word in words]
    term, *replaced = rng.sample(common, 3)
    glossary = {words[term]: rng.choice(TERMS)}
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
    must_keep = [*placeholders, *glossary.values(), *tags]
    return Case("".join(pieces), glossary, must_keep, None if name is None else words[name])


async def measure_spans(
    translator: DocumentTranslator, sources: Sequence[str], references: Sequence[str], count: int
) -> list[tuple[Case, DocumentTranslation]]:
    rng = random.Random(0)
    pairs = rng.sample(list(zip(sources, references, strict=True)), len(sources))
    cases = [case for pair in pairs if (case := make_case(*pair, rng))][:count]
    options = [TextOptions(format="html", glossary=case.glossary) for case in cases]
    replies = await asyncio.gather(*map(translator.translate, ([c.text] for c in cases), options))
    outcomes = [(case, result) for case, (result,) in zip(cases, replies, strict=True)]
    tally: Counter[str] = Counter()
    for case, result in outcomes:
        tally["whole"] += all(result.text.count(item) == 1 for item in case.must_keep)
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


class CountingHandle:
    """Counts what the text layer asks of the engine, which unlike time is the same in every run."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self.max_source_tokens, self.max_beam_size = handle.max_source_tokens, handle.max_beam_size
        self.decodes = self.tokens = self.alignments = 0

    def submit(self, sentences: Sequence[Sequence[int]], *args: Any, **kwargs: Any) -> Any:
        self.decodes += len(sentences)
        self.tokens += sum(map(len, sentences))
        return self._handle.submit(sentences, *args, **kwargs)

    def align(self, *args: Any, **kwargs: Any) -> Any:
        self.alignments += 1
        return self._handle.align(*args, **kwargs)


def measure_plain(
    bundle: Bundle, handle: Any, target: str, pairs: Sequence[tuple[str, str]], rounds: int
) -> None:
    sources, references = zip(*pairs, strict=True)

    def bare(handle: CountingHandle) -> list[str]:
        ids = [bundle.source_vocabulary.encode(s)[: handle.max_source_tokens] for s in sources]
        futures = handle.submit(ids, SearchOptions(), bulk=True)
        return [bundle.target_vocabulary.decode(future.result()[0].tokens) for future in futures]

    def full(handle: CountingHandle) -> list[str]:
        work = translator_on(bundle, handle, target).translate(sources, TextOptions())
        return [result.text for result in asyncio.run(work)]

    best: dict[str, float] = {}
    for number in range(rounds):
        for path in (full, bare) if number % 2 else (bare, full):
            counted, started = CountingHandle(handle), time.perf_counter()
            outputs = path(counted)
            speed = len(sources) / (time.perf_counter() - started)
            best[path.__name__] = max(speed, best.get(path.__name__, 0))
            print(
                f"{path.__name__}: BLEU {BLEU().corpus_score(outputs, [references]).score:.2f}, "
                f"{speed:.2f} sentences/s, {counted.decodes} decodes of {counted.tokens} tokens, "
                f"{counted.alignments} alignments"
            )
    print(f"the text layer costs {1 - best['full'] / best['bare']:.1%} of throughput")


class InstantHandle:
    """Changes one word, so that the whole text layer runs, and takes almost no time itself."""

    max_source_tokens, max_beam_size = 122, 8

    def __init__(self, bundle: Bundle) -> None:
        self._word = bundle.source_vocabulary.encode("so")

    def submit(self, sentences: Sequence[Sequence[int]], *args: Any, **kwargs: Any) -> Any:
        return [self._done([Hypothesis((*self._word, *ids), -1.0, True)]) for ids in sentences]

    def align(self, source: Sequence[int], target: Sequence[int], **kwargs: Any) -> Any:
        return self._done(np.eye(len(target), len(source), k=len(source) - len(target)))

    def _done(self, result: object) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(result)
        return future


def documents(sentences: Sequence[str]) -> dict[str, str]:
    def each(template: str, opening: str, closing: str, escape: Callable[[str], str] = str) -> str:
        marked = (
            re.sub(r" (\w+) ", rf" {opening}\1{closing} ", escape(s), count=1) for s in sentences
        )
        return "".join(map(template.format, marked))

    return {
        "text": each("{}\n", "{", "}"),
        "html": each("<p>{}</p>\n", "<b>", "</b>", html.escape),
        "xml": each("<item>{}</item>\n", "<g>", "</g>", html.escape),
        "markdown": each("- {}\n\n", "**", "**"),
        "srt": each(FIRST_CUE + "{}\n\n", "<i>", "</i>"),
    }


def measure_scaling(bundle: Bundle, target: str, sentences: Sequence[str], rounds: int) -> None:
    translator = translator_on(bundle, InstantHandle(bundle), target)

    def seconds(text: str, format: str, repeats: int) -> float:
        gc.collect()
        started = time.process_time()
        for _ in range(repeats):
            with suppress(InputError):
                asyncio.run(translator.translate([text], TextOptions(format=format)))
        return (time.process_time() - started) / repeats

    def compare(label: str, format: str, small: str, large: str) -> None:
        # The small one is run ten times over, so that both are equally exposed to noise.
        times = [(seconds(small, format, 10), seconds(large, format, 1)) for _ in range(rounds)]
        short, long = map(min, zip(*times, strict=True))
        print(
            f"{format:9}{label:36}{len(large):8} characters {long:7.3f} s {long / short:5.1f} times"
        )

    for format, text in documents(sentences[:50]).items():
        compare("news", format, text, text * 10)
    for format, units in HOSTILE.items():
        for unit in units:
            head, text = FIRST_CUE * (format == "srt"), unit * (1000 // len(unit))
            compare(repr(unit), format, head + text, head + text * 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measurement", choices=("spans", "plain", "scaling"))
    parser.add_argument("source", type=Path, help="English sentences, one a line")
    parser.add_argument("reference", type=Path, nargs="?", help="their translations")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--to", default="de")
    parser.add_argument("--count", type=int, default=500, help="spans: how many sentences")
    parser.add_argument("--every", type=int, default=1, help="plain: use every Nth sentence")
    parser.add_argument("--rounds", type=int, default=2, help="the fastest counts")
    arguments = parser.parse_args()
    if arguments.measurement != "scaling" and not arguments.reference:
        parser.error(f"{arguments.measurement} needs the reference translations")
    bundle, target = obtain(arguments.model), arguments.to
    sources = arguments.source.read_text("utf-8").splitlines()
    if arguments.measurement == "scaling":
        measure_scaling(bundle, target, sources, arguments.rounds)
        return
    references = arguments.reference.read_text("utf-8").splitlines()
    with Engine([bundle], EngineSettings()) as engine:
        handle = engine.handle(bundle, direction_to(bundle, target))
        if arguments.measurement == "spans":
            translator = translator_on(bundle, handle, target)
            asyncio.run(measure_spans(translator, sources, references, arguments.count))
        else:
            pairs = list(zip(sources, references, strict=True))[:: arguments.every]
            measure_plain(bundle, handle, target, pairs, arguments.rounds)


if __name__ == "__main__":
    main()
