"""Made-up sentences for watching a model at work, in any language and with no corpus."""

import numpy as np

from dragoman.engine.tasks import Source
from dragoman.models.bundle import Bundle
from dragoman.models.vocabulary import WORD_START


def probe_sources(bundle: Bundle, count: int, longest: int) -> list[Source]:
    """Words of the vocabulary at random, common ones more often, through all directions in turn."""
    vocabulary, directions = bundle.source_vocabulary, bundle.manifest.directions
    # SentencePiece lists its pieces from common to rare.
    pieces = map(vocabulary.sentencepiece.id_to_piece, range(len(vocabulary.sentencepiece)))
    words = [piece[1:] for piece in pieces if piece.startswith(WORD_START) and piece[1:]] or ["a"]
    generator = np.random.default_rng(0)

    sources = []
    for index in range(count):
        length = 60 if index % 48 == 47 else generator.integers(3, 20)  # late positions matter too
        ranks = len(words) ** generator.random(length) - 1  # Zipf's law
        text = " ".join(words[int(rank)] for rank in ranks)
        prefix = bundle.prefix_ids(directions[index % len(directions)])
        tokens = (*prefix, *vocabulary.encode(f"{text[0].upper()}{text[1:]}."))
        sources.append(Source((*tokens[: longest - 1], bundle.spec.end_id)))
    return sources
