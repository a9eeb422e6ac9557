"""`manifest.json`: everything in a bundle that is not a tensor or a tokenizer."""

import json
from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    field_validator,
)

from dragoman.common.languages import member_languages, normalise_code
from dragoman.common.validation import describe_faults
from dragoman.errors import ModelError
from dragoman.models.spec import ModelSpec

FORMAT_VERSION = 2  # only adds fields, whose defaults are what version 1 did

# A plain name, so that a manifest cannot point outside its bundle.
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Direction(_Record):
    """A language pair that the model translates."""

    source: str
    target: str
    prefix: tuple[str, ...] = ()  # pieces put before each sentence, such as (">>fra<<",)


class SearchDefaults(_Record):
    """A model's beam search settings. The defaults are the paper's."""

    beam_size: PositiveInt = 4
    length_penalty: float = 0.6
    length_factor: PositiveInt = 1
    extra_length: NonNegativeInt = 50

    def longest_output(self, source_tokens: int) -> int:
        return self.length_factor * source_tokens + self.extra_length


class VocabularyFiles(_Record):
    sentencepiece: FileName
    ids: FileName | None = None  # JSON {piece: id}, where the model's ids are not SentencePiece's


class Manifest(_Record):
    format_version: int = FORMAT_VERSION
    name: str
    task: Literal["translation", "parsing"] = "translation"
    spec: ModelSpec
    directions: tuple[Direction, ...] = Field(min_length=1)
    search: SearchDefaults = SearchDefaults()
    source_vocabulary: VocabularyFiles
    target_vocabulary: VocabularyFiles
    origin: str = ""  # a hub id and revision, a folder's name, or a recipe
    licence: str | None = None
    # These are filled in on writing.
    int8_weights: bool = False  # whether any matrices are stored as int8
    lexical_shortlist: bool = False
    checksums: dict[FileName, str] = {}  # SHA-256 of each stored file

    @field_validator("directions")
    @classmethod
    def _one_for_each_language(cls, directions: tuple[Direction, ...]) -> tuple[Direction, ...]:
        return tuple(
            direction.model_copy(update={"source": source})
            for direction in directions
            for source in member_languages(direction.source)
        )

    @property
    def tokenizer_files(self) -> set[str]:
        sides = (self.source_vocabulary, self.target_vocabulary)
        return {name for side in sides for name in (side.sentencepiece, side.ids) if name}

    @property
    def pairs(self) -> set[tuple[str, str]]:
        """The (source, target) of each direction, in the codes that requests are matched by."""
        return {(normalise_code(d.source), normalise_code(d.target)) for d in self.directions}


def parse_manifest(content: bytes) -> Manifest:
    try:
        fields = json.loads(content)
    except ValueError:
        raise ModelError("its manifest is damaged: it is not valid JSON") from None
    # The version comes first: a newer manifest may differ in any other way.
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ModelError("its manifest is damaged: it has no valid format_version")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"it has format version {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade Dragoman"
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise ModelError(f"its manifest is damaged: {describe_faults(error)}") from None
