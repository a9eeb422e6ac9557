"""Whole documents through one direction of one model."""

import asyncio
import re
from collections.abc import Callable, Sequence
from typing import Any

import sentencex

from dragoman.engine.jobs import Hypothesis, SearchOptions
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction
from dragoman.sentences.cache import SentenceCache
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation


class DocumentTranslator:
    def __init__(self, bundle: Bundle, direction: Direction, lane: Any, cache: SentenceCache):
        self.bundle, self.direction, self.lane, self.cache = bundle, direction, lane, cache

    async def translate(
        self,
        texts: Sequence[str],
        options: TextOptions,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> list[DocumentTranslation]:
        defaults = self.bundle.manifest.search
        beam = options.beam_size or defaults.beam_size
        penalty = options.length_penalty
        search = SearchOptions(
            beam_size=beam,
            length_penalty=defaults.length_penalty if penalty is None else penalty,
            hypotheses=min(beam, options.alternatives + 1),
        )
        results = await asyncio.gather(*(self._text(text, options, search) for text in texts))
        if on_progress:
            on_progress(len(texts), len(texts))
        return results

    async def _text(
        self, text: str, options: TextOptions, search: SearchOptions
    ) -> DocumentTranslation:
        parts = [text]
        if options.split_sentences:
            lines = re.split(r"(\n)", text)
            parts = [p for line in lines for p in sentencex.segment(self.direction.source, line)]
        ranked = await asyncio.gather(*(self._sentence(part, search) for part in parts))
        best, *others = ["".join(r[n] for r in ranked) for n in range(search.hypotheses)]
        return DocumentTranslation(best, tuple(other for other in others if other != best))

    async def _sentence(self, text: str, search: SearchOptions) -> list[str]:
        ids = self.bundle.source_vocabulary.encode(text)
        if not ids:
            return [text] * search.hypotheses
        found = await self._decode(ids, search) if len(ids) <= self.lane.max_source_tokens else []
        core = text.strip()
        if (not found or not found[0].finished) and len(core) > 1:
            middle = text.find(" ", len(text) // 2, len(text.rstrip())) + 1 or len(text) // 2
            halves = [await self._sentence(h, search) for h in (text[:middle], text[middle:])]
            return [left + right for left, right in zip(*halves, strict=True)]
        outputs = [self.bundle.target_vocabulary.decode(h.tokens) for h in found]
        outputs += outputs[:1] * (search.hypotheses - len(outputs))
        return [text.replace(core, output, 1) for output in outputs]

    async def _decode(self, ids: list[int], search: SearchOptions) -> Sequence[Hypothesis]:
        key = (self.bundle, self.direction, search, tuple(ids))
        found = self.cache.get(key)
        if found is None:
            found = await asyncio.wrap_future(self.lane.submit([ids], search)[0])
            self.cache.put(key, found)
        return found
