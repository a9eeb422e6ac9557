"""What a caller may choose about one translation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, SkipValidation

from dragoman.common.validation import check_fields
from dragoman.text.glossary import check_glossary

# Far beyond any useful value, and small enough that the penalty never overflows.
MAX_LENGTH_PENALTY = 10
DEFAULT_MAX_DEPTH = 256

BeamSize = Annotated[int, Field(ge=1)]
LengthPenalty = Annotated[float, Field(ge=0, le=MAX_LENGTH_PENALTY)]
Depth = Annotated[int, Field(ge=1)]
Formality = Literal["default", "more", "less", "prefer_more", "prefer_less"]
# Which marked text is kept: all but the source's, all but the source's and the target's, or none.
KeptLanguages = Literal["other", "third", "none"]
# Gives approved translations of texts like this one, from one language into another. It blocks.
FindExamples = Callable[[str, str, str], tuple[tuple[str, str], ...]]
Instructions = Annotated[Sequence[Annotated[str, Field(max_length=300)]], Field(max_length=10)]


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    format: str = "text"  # one of `formats.table.TEXT_FORMATS`
    beam_size: BeamSize | None = None  # None: the model's default
    length_penalty: LengthPenalty | None = None  # None: the model's default
    alternatives: NonNegativeInt = 0  # further translations at most, and fewer than the beam
    split_sentences: bool = True  # false makes a text, or a block of markup, one segment
    split_at_newlines: bool = True  # false: in text and XML, only punctuation ends a sentence
    glossary: SkipValidation[Mapping[str, str] | None] = None  # source term -> target term
    details: bool = False  # return each sentence with its score and word alignment
    segments: bool = False  # return each sentence, without the cost of aligning it
    ignore_tags: Sequence[str] = ()  # elements whose content is kept, in HTML and XML
    splitting_tags: Sequence[str] = ()  # elements that end a sentence
    non_splitting_tags: Sequence[str] = ()  # elements that never do
    outline_detection: bool = True  # false: in XML, only `splitting_tags` end a sentence
    keep_anchors: bool = False  # of all Markdown headings, not only those that the page links to
    kept_languages: KeptLanguages = "other"
    keep_unserved: bool = False  # in a list, an item detected as a language that no model reads
    translate_hashtags: bool = False
    guesses: bool = True  # check for a dropped clause, a loop, a changed number or a copy
    bulk: bool = False  # give way to other requests, however short this one is
    quality: bool = False  # return each sentence with an estimate of its quality
    # These three need a large model. The others ignore `context`, and a formality with "prefer_".
    formality: Formality = "default"
    context: str = ""  # text nearby, not translated
    custom_instructions: Instructions = ()
    examples: SkipValidation[FindExamples | None] = None  # a memory's near matches
    max_depth: Depth = DEFAULT_MAX_DEPTH  # of nested markup
    owner: str = ""  # whose text this is; caches share nothing between owners

    def __post_init__(self) -> None:
        if self.glossary is not None:
            check_glossary(self.glossary)
        check_fields(self)

    @property
    def wants_segments(self) -> bool:
        return self.segments or self.details or self.quality

    @cached_property
    def cache_key(self) -> str:
        """Equal for equal options, and quick to hash."""
        return repr([getattr(self, each.name) for each in fields(self)])
