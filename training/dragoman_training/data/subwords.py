"""Learning SentencePiece vocabularies."""

import io
import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from sentencepiece import SentencePieceTrainer

from dragoman.errors import InputError
from dragoman_training.data.text import ParallelText
from dragoman_training.settings import END_ID, PAD_ID, START_ID, UNKNOWN_ID

# SentencePiece holds its input in memory, and more text than this hardly changes the result.
_SAMPLE_PAIRS = 1_000_000
_MOST_SYMBOLS = 10_000


def sample(text: ParallelText) -> Iterator[tuple[str, str]]:
    """Pairs from all over a corpus, which is often several corpora end to end."""
    return islice(text, 0, None, math.ceil(text.survey.lines / _SAMPLE_PAIRS))


def learn_pieces(lines: Iterable[str], size: int) -> bytes:
    """Byte-pair encoding. A character too rare for a piece is spelt in bytes, so none is lost."""
    return _learn(lines, size, model_type="bpe", byte_fallback=True, character_coverage=0.9999)


def learn_symbols(lines: Iterable[str]) -> bytes:
    """One token for each space-separated symbol, such as a tree's `(NP`."""
    return _learn(lines, _MOST_SYMBOLS, model_type="word", character_coverage=1.0)


def _learn(lines: Iterable[str], size: int, **options: Any) -> bytes:
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            vocab_size=size,
            hard_vocab_limit=False,
            pad_id=PAD_ID,
            unk_id=UNKNOWN_ID,
            bos_id=START_ID,
            eos_id=END_ID,
            minloglevel=2,
            **options,
        )
    except (RuntimeError, ValueError) as error:
        if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error)):
            reason = f"this text needs a vocabulary_size of at least {needed[1]}, not {size}"
        elif "sentences_.empty()" in str(error):
            reason = "the training files hold no usable sentence"
        else:
            reason = " ".join(str(error).split())
        raise InputError(f"cannot learn a vocabulary: {reason}") from None
    return model.getvalue()
