"""What one family of models needs that the others don't."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dragoman.models.spec import ModelSpec
from dragoman.text.core.requests import Lexicon
from dragoman.translating.translators.t5_spelling import restore_letters

# Past this, T5 usually gives up in mid-sentence, so decoding the sentence whole is wasted.
_T5_LONGEST_RELIABLE = 360  # characters
# T5 was trained on other tasks too, and takes their prefixes for orders.
_T5_ORDER = re.compile(
    r"(?:summarize|question|translate \w+ to \w+|\w+ (?:sentence1?|premise)): ", re.I
)


@dataclass(frozen=True)
class Quirks:
    respell: Callable[[str], str] = str  # mends an output, and keeps its length
    fails_on: Callable[[str], bool] | None = None  # as in `Model`


def quirks_of(spec: ModelSpec, target: Lexicon) -> Quirks:
    is_t5 = spec.positions == "relative" and spec.norm_kind == "rms"
    if is_t5:
        return Quirks(partial(restore_letters, lexicon=target), _t5_fails_on)
    return Quirks()


def _t5_fails_on(sentence: str) -> bool:
    return len(sentence) > _T5_LONGEST_RELIABLE or bool(_T5_ORDER.match(sentence))
