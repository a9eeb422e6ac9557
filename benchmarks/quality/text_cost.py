"""Measures the text layer's CPU time for a sentence, tokenising included, with no engine running.

    python -m benchmarks.quality.text_cost MODEL devtest.en --to pt

Each line is translated once. Then its recorded token ids are replayed, in requests of 64 lines.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from dragoman.common.languages import normalise_code
from dragoman.engine.engine import Engine
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import Hypothesis, SearchOptions
from dragoman.pulling import obtain
from dragoman.text.core.requests import Candidate, Decode, Model, together
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.translating.split_document import SplitDocument
from dragoman.translating.translators.engine_translator import EngineTranslator
from dragoman.translating.translators.lexicon import VocabularyLexicon

_LINES_A_REQUEST = 64

Answer = Callable[[Sequence[Decode]], Sequence[object]]


def translate(lines: Sequence[str], model: Model, answer: Answer) -> int:
    """Takes the lines through the text layer, and counts their sentences."""
    options, glossary = TextOptions(), Glossary(None)
    jobs = [SplitDocument(line, options, model, glossary) for line in lines]
    steps = together([task for job in jobs for task in job.tasks(1)])
    try:
        requests = next(steps)
        while True:
            requests = steps.send(answer(requests))
    except StopIteration as stop:
        results = iter(stop.value)
    for job in jobs:
        job.finish(list(islice(results, len(job.sentences))))
    return sum(len(job.sentences) for job in jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("source", type=Path, help="sentences, one a line")
    parser.add_argument("--to", default="de")
    parser.add_argument("--rounds", type=int, default=7, help="the fastest counts")
    arguments = parser.parse_args()
    bundle, lines = obtain(arguments.model), arguments.source.read_text("utf-8").splitlines()
    way = next(d for d in bundle.manifest.directions if normalise_code(d.target) == arguments.to)
    source = VocabularyLexicon(bundle.source_vocabulary, way.source)
    target = VocabularyLexicon(bundle.target_vocabulary, way.target)
    recorded: dict[str, list[Hypothesis]] = {}

    def record(requests: Sequence[Decode]) -> Sequence[object]:
        texts = [request.text for request in requests]
        search = SearchOptions(beam_size=translator.defaults.beam_size)
        results = handle.decode(list(map(source.encode, texts)), search)
        recorded.update(zip(texts, results, strict=True))
        return replay(requests)

    def replay(requests: Sequence[Decode]) -> Sequence[object]:
        for request in requests:
            source.encode(request.text)
        return [
            [
                Candidate(target.decode(c.tokens), c.score, c.finished)
                for c in recorded[request.text]
            ]
            for request in requests
        ]

    with Engine([bundle], EngineSettings()) as engine:
        translator = EngineTranslator(bundle, way, handle := engine.handle(bundle, way))
        sentences = translate(lines, translator.model, record)
    seconds = []
    for _ in range(arguments.rounds):
        started = time.process_time()
        for first in range(0, len(lines), _LINES_A_REQUEST):
            translate(lines[first : first + _LINES_A_REQUEST], translator.model, replay)
        seconds.append(time.process_time() - started)
    print(f"{1000 * min(seconds) / sentences:.3f} ms for each of {sentences} sentences")


if __name__ == "__main__":
    main()
