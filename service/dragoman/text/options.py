"""What a caller may choose about one translation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, NonNegativeInt, SkipValidation

from dragoman.common.format_table import TEXT_FORMATS
from dragoman.common.validation import check_fields
from dragoman.errors import InputError
from dragoman.text.glossary import check_glossary

# Far beyond any useful value, and small enough that the penalty never overflows.
MAX_LENGTH_PENALTY = 10
DEFAULT_MAX_DEPTH = 256

BeamSize = Annotated[int, Field(ge=1)]
LengthPenalty = Annotated[float, Field(ge=0, le=MAX_LENGTH_PENALTY)]
Depth = Annotated[int, Field(ge=1)]


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    format: str = "text"  # one of TEXT_FORMATS
    beam_size: BeamSize | None = None  # None: the model's default
    length_penalty: LengthPenalty | None = None  # None: the model's default
    alternatives: NonNegativeInt = 0  # further translations at most, and fewer than the beam
    split_sentences: bool = True  # false makes a text, or a block of markup, one segment
    glossary: SkipValidation[Mapping[str, str] | None] = None  # source term -> target term
    details: bool = False  # return each sentence with its score and word alignment
    ignore_tags: Sequence[str] = ()  # elements whose content is kept, in HTML and XML
    translate_hashtags: bool = False
    max_depth: Depth = DEFAULT_MAX_DEPTH  # of nested markup

    def __post_init__(self) -> None:
        if self.format not in TEXT_FORMATS:
            raise InputError(f"format must be one of {', '.join(TEXT_FORMATS)}")
        if self.glossary is not None:
            check_glossary(self.glossary)
        check_fields(self)
