"""What a caller may choose about one translation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from dragoman.errors import InputError
from dragoman.text.glossary import check_glossary

Format = Literal["text", "html", "xml", "markdown", "srt"]
FORMATS: tuple[str, ...] = get_args(Format)

# Far beyond any useful value, and small enough that the penalty never overflows.
MAX_LENGTH_PENALTY = 10.0


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    format: str = "text"  # one of FORMATS
    beam_size: int | None = None  # None: the model's default
    length_penalty: float | None = None  # None: the model's default
    alternatives: int = 0  # at most this many further translations, and fewer than the beam
    split_sentences: bool = True  # false makes a text, or a block of markup, one segment
    glossary: Mapping[str, str] | None = None  # source term -> target term
    details: bool = False  # return each sentence with its score and word alignment
    ignore_tags: Sequence[str] = ()  # elements whose content is kept, in HTML and XML
    translate_hashtags: bool = False
    max_depth: int = 256  # of nested markup

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise InputError(f"format must be one of {', '.join(FORMATS)}")
        if self.beam_size is not None:
            _check_whole_number("beam_size", self.beam_size, least=1)
        if self.length_penalty is not None:
            _check_length_penalty(self.length_penalty)
        _check_whole_number("alternatives", self.alternatives, least=0)
        _check_whole_number("max_depth", self.max_depth, least=1)
        for name in ("split_sentences", "details", "translate_hashtags"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false")
        if self.glossary is not None:
            check_glossary(self.glossary)
        tags = self.ignore_tags
        if isinstance(tags, str) or not all(isinstance(tag, str) for tag in tags):
            raise InputError("ignore_tags must be a list of element names")


def _check_whole_number(name: str, value: object, *, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}")


def _check_length_penalty(value: object) -> None:
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else math.nan
    if not 0 <= number <= MAX_LENGTH_PENALTY:
        raise InputError(f"length_penalty must be a number from 0 to {MAX_LENGTH_PENALTY:g}")
