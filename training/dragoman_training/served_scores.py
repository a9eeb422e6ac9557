"""Scores a bundle as it will be served: through the engine and the text layer's checks."""

import asyncio
import time
from collections.abc import Sequence
from typing import NamedTuple, Self

from sacrebleu.metrics.chrf import CHRF

from dragoman.common.languages import normalise_code
from dragoman.engine.settings import EngineSettings
from dragoman.models.bundle import Bundle
from dragoman.text.options import TextOptions
from dragoman.translating.service import TranslationService
from dragoman_training.log import progress_bar
from dragoman_training.validation_scores import bleu


class Scores(NamedTuple):
    bleu: float
    chrf: float


def score(translations: list[str], references: list[str], language: str) -> Scores:
    chrf = CHRF().corpus_score(translations, [references]).score
    return Scores(bleu(translations, references, normalise_code(language)), float(chrf))


def even_sample(pairs: Sequence[tuple[str, str]], most: int) -> list[tuple[str, str]]:
    count = min(len(pairs), most)
    return [pairs[index * len(pairs) // count] for index in range(count)]


class ServedModelTest:
    def __init__(self, bundle: Bundle, source: str, target: str, settings: EngineSettings) -> None:
        self._name, self._source, self._target = bundle.name, source, target
        self._service = TranslationService([bundle], settings, cache_size=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._service.close()

    def translate(self, sentences: Sequence[str], *, split: bool) -> tuple[list[str], float]:
        """The translations, and how many seconds they took. To `split` is to expect paragraphs."""
        started = time.monotonic()
        with progress_bar(f"Scoring {self._name}", len(sentences), "sentences") as bar:

            def on_progress(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            work = self._service.translate(
                sentences,
                source=self._source,
                target=self._target,
                options=TextOptions(split_sentences=split, bulk=True),
                on_progress=on_progress,
            )
            results = asyncio.run(work)
        return [" ".join(result.text.split()) for result in results], time.monotonic() - started
