"""Measures how the text layer's CPU time grows when a document is made ten times as long.

python -m benchmarks.format_scaling newstest2014.en
"""

import argparse
import asyncio
import gc
import html
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from dragoman.errors import InputError
from dragoman.pulling import obtain
from dragoman.text.core.requests import Candidate, Model
from dragoman.text.options import TextOptions
from dragoman.translating.cache import SentenceCache
from dragoman.translating.texts import translate_texts
from dragoman.translating.translators.interface import DecodingOptions, Pending
from dragoman.translating.translators.lexicon import VocabularyLexicon

# Each is repeated to make a document. Most begin something that never ends.
HOSTILE = {
    "text": (
        *(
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
        *("[b]a [/i]", "[code]a [/b]", "[b]a[/b] ", "++a", "§a", "{n, plural, other {# a}} "),
    ),
    "html": (
        *("<a ", "<b>a</b>", "<!--", "&", "&amp;", "<p>a", "a<br>", "</b>a ", '<a b="', "<b>"),
        *("<script/>", "a <i></i> ", "<a lang=en title=a>"),
    ),
    "xml": ("<a>b</a>", "a <b/> ", "<a>", "&amp;", "&nbsp;a", "<!DOCTYPE a [<!--", "<!-- -->"),
    "markdown": (
        *("*a ", "**a** ", "[", "[a](", "`a``", "- a\n", "a\n", "|a", "\\*", "> ", "[a][b] "),
        *('!!! a "a"\n', "<Tab {\n", "export const a = {\n\n", ":::{a}\n", "\\begin{a}\n", "\\(a_"),
        *("# a\n", "---\na: a\n", "){.a", "```{note}\n"),
    ),
    "srt": ("a\n", "<i>a</i> ", "00:00:01,000 --> 00:00:02,000\na\n", "AL: a\n"),
}
FIRST_CUE = "1\n00:00:00,000 --> 00:00:01,000\n"


class InstantTranslator:
    """Adds one word, so that the whole text layer runs, and takes almost no time itself."""

    cache_key = None
    defaults = DecodingOptions(beam_size=4, length_penalty=0.6)
    max_beam_size = 8

    def __init__(self, model: Model) -> None:
        self.model = model

    def translate(
        self, sentences: Sequence[str], options: DecodingOptions, *, bulk: bool
    ) -> list[Pending]:
        return [Pending.answered([Candidate(f"so {each}", -1.0, True)]) for each in sentences]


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


def measure_scaling(model: Model, sentences: Sequence[str], rounds: int) -> None:
    translate = partial(translate_texts, InstantTranslator(model), SentenceCache(0))

    def seconds(text: str, format: str, repeats: int) -> float:
        gc.collect()
        started = time.process_time()
        for _ in range(repeats):
            with suppress(InputError):
                asyncio.run(translate([text], TextOptions(format=format)))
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="English sentences, one a line")
    parser.add_argument("--model", default="google-t5/t5-small", help="for its vocabularies")
    parser.add_argument("--rounds", type=int, default=2, help="the fastest counts")
    arguments = parser.parse_args()
    bundle = obtain(arguments.model)
    direction = bundle.manifest.directions[0]
    source = VocabularyLexicon(bundle.source_vocabulary, direction.source)
    target = VocabularyLexicon(bundle.target_vocabulary, direction.target)
    sentences = arguments.source.read_text("utf-8").splitlines()
    measure_scaling(Model(source, target, 122), sentences, arguments.rounds)


if __name__ == "__main__":
    main()
