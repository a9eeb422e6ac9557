"""Beam search through the serving engine, on token ids, with a bundle's own settings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from tqdm import tqdm

from dragoman.engine.engine import Engine
from dragoman.engine.futures import run_blocking
from dragoman.engine.handle import ModelHandle
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import Hypothesis, SearchOptions
from dragoman.errors import InputError
from dragoman.models.bundle import Bundle

_LONGEST_SEGMENT = 1024  # the most that the engine can be set to

Sources = Sequence[Sequence[int]]


def search(
    bundle: Bundle, sources: Sources, settings: EngineSettings, beam_size: int | None = None
) -> list[list[Hypothesis]]:
    """The whole beam for each source, best first. No source is split, however long."""
    options = search_options(bundle, beam_size)
    with model_for(bundle, sources, settings) as handle:
        whole_beam = replace(options, hypotheses=options.beam_size)
        return decode_all(handle, [(sources, whole_beam)])


def search_options(bundle: Bundle, beam_size: int | None) -> SearchOptions:
    defaults = bundle.manifest.search
    return SearchOptions(
        beam_size=beam_size or defaults.beam_size, length_penalty=defaults.length_penalty
    )


@contextmanager
def model_for(bundle: Bundle, sources: Sources, settings: EngineSettings) -> Iterator[ModelHandle]:
    """The bundle in an engine of its own, with room for the longest of the sources."""
    direction = bundle.manifest.directions[0]
    needed = max(map(len, sources), default=0) + len(direction.prefix) + 1
    rounded = 1 << (needed - 1).bit_length()  # since each length has graphs of its own
    segment_tokens = min(max(rounded, settings.segment_tokens), _LONGEST_SEGMENT)
    with Engine([bundle], replace(settings, segment_tokens=segment_tokens)) as engine:
        handle = engine.handle(bundle, direction)
        for number, source in enumerate(sources, 1):
            if len(source) > handle.max_source_tokens:
                raise InputError(
                    f"sentence {number} has {len(source)} tokens, "
                    f"and {handle.max_source_tokens} fit"
                )
        yield handle


def decode_all(
    handle: ModelHandle, requests: Sequence[tuple[Sources, SearchOptions]]
) -> list[list[Hypothesis]]:
    """Return the results of all the requests' sources in turn, and show the progress."""

    async def wait() -> list[list[Hypothesis]]:
        futures = [each for request in requests for each in handle.submit(*request, bulk=True)]
        return [await each for each in tqdm(futures, unit=" sentences", disable=None, delay=1)]

    return run_blocking(wait())
