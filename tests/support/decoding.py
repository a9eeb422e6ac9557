"""Short ways to put sentences through the real engine."""

import numpy as np

from dragoman.engine.engine import Engine
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions

SENTENCES = (
    "Hello.",
    "The house is wonderful.",
    "Thank you very much.",
    "Where is the station?",
    "My brother bought it on Friday, for 4,250 euros.",
    "Nevertheless, Mrs Kowalczyk sold her trombone.",
    "The council voted to close two of the oldest schools in the town before the winter.",
)


def random_sentences(count, longest=24, vocabulary_size=160):
    generator = np.random.default_rng(0)
    lengths = generator.integers(1, longest, count)
    return [generator.integers(3, vocabulary_size, length).tolist() for length in lengths]


def start_engine(bundle, **settings):
    return Engine([bundle], EngineSettings(**{"device": "cpu", "threads": 1} | settings))


def first_handle(engine, bundle):
    return engine.handle(bundle, bundle.manifest.directions[0])


def decode(handle, sentences, **options):
    return handle.decode(sentences, SearchOptions(**options))


def best_of(bundle, sentences, **settings):
    """Each sentence's best hypothesis, from an engine of its own."""
    with start_engine(bundle, **settings) as engine:
        return [results[0] for results in decode(first_handle(engine, bundle), sentences)]
