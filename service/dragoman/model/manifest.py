"""`manifest.json`: everything in a bundle that is not a tensor or a tokenizer."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from dragoman.model.spec import ModelSpec

FORMAT_VERSION = 1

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
    """The paper's settings, unless the model needs others."""

    beam_size: PositiveInt = 4
    length_penalty: float = 0.6
    extra_length: NonNegativeInt = 50  # an output may be this much longer than its source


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
    checksums: dict[FileName, str] = {}  # SHA-256 of each stored file; filled in on writing
