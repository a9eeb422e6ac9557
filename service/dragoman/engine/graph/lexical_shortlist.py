"""Ranks the target tokens that join a sentence's lexical shortlist, whatever its source.

A lexicon knows each source token's usual translations. A long sentence's tokens make up for each
other's gaps, but a short one's cannot, so it gets more of this ranking: see runner/model.c.
"""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from dragoman.models.bundle import Bundle

ALWAYS_ALLOWED = 128  # the end mark, and a vocabulary's first ordinary pieces


def commonest_tokens(bundle: Bundle, allowed: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Sort the target tokens: those always allowed, then by how many source tokens allow them."""
    is_own_spelling = allowed == allowed[:, -1:]  # which also pads each row
    counts = np.bincount(allowed[~is_own_spelling], minlength=bundle.spec.target_vocabulary_size)
    # SentencePiece sorts by frequency, after reserved symbols and bytes, which have no score.
    pieces = bundle.target_vocabulary.sentencepiece
    ordinary = (token for token in range(len(pieces)) if pieces.get_score(token) < 0)
    counts[[bundle.spec.end_id, *islice(ordinary, ALWAYS_ALLOWED - 1)]] = allowed.size
    return np.argsort(-counts, kind="stable").astype(np.uint16)
