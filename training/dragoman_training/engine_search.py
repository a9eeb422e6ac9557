"""Beam search through the serving engine, on token ids, with a bundle's own settings."""

from collections.abc import Sequence
from dataclasses import replace

from tqdm import tqdm

from dragoman.engine.engine import Engine
from dragoman.engine.jobs import Hypothesis, SearchOptions
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError
from dragoman.model.bundle import Bundle

_LONGEST_SEGMENT = 1024  # the most that the engine can be set to


def search(
    bundle: Bundle,
    sources: Sequence[Sequence[int]],
    settings: EngineSettings,
    beam_size: int | None = None,
) -> list[list[Hypothesis]]:
    """The whole beam for each source, best first. No source is split, however long."""
    direction, defaults = bundle.manifest.directions[0], bundle.manifest.search
    beam_size = beam_size or defaults.beam_size
    options = SearchOptions(
        beam_size=beam_size, length_penalty=defaults.length_penalty, hypotheses=beam_size
    )
    needed = max(map(len, sources), default=0) + len(direction.prefix) + 1
    segment_tokens = min(max(needed, settings.segment_tokens), _LONGEST_SEGMENT)
    with Engine([bundle], replace(settings, segment_tokens=segment_tokens)) as engine:
        handle = engine.handle(bundle, direction)
        for number, source in enumerate(sources, 1):
            if len(source) > handle.max_source_tokens:
                raise InputError(
                    f"sentence {number} has {len(source)} tokens, "
                    f"and {handle.max_source_tokens} fit"
                )
        futures = handle.submit(sources, options, bulk=True)
        return [each.result() for each in tqdm(futures, unit=" sentences", disable=None, delay=1)]
