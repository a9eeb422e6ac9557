"""What is reported beside a translation: warnings, and each sentence with its alignment."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TextWarning:
    """Something that may be wrong in a translation. The message may quote it, so never log it."""

    code: str
    message: str
    place: str = ""  # in the source, such as "line 12"
    quality: float | None = None  # of a `low_quality` warning: the score, from 0 to 1


@dataclass(frozen=True)
class Segment:
    """One sentence and its translation, without markup."""

    source: str
    translation: str
    score: float  # log-probability over the length penalty; 0 if the model was not needed
    # Pairs (source word, translated word), counting the words of `str.split()` from 0.
    alignment: tuple[tuple[int, int], ...]
    # The same links as (start, end) in `source` and (start, end) in `translation`, in code points.
    offsets: tuple[tuple[int, int, int, int], ...] = ()
    quality: float | None = None  # 0 to 1; None unless asked for, or if too short to judge
    model: str | None = None  # which model wrote it
    from_memory: bool = False  # an approved translation, and not a model's
    warnings: tuple[TextWarning, ...] = ()  # those about this sentence, but for its score
