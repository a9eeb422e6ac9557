"""The parameters of `POST /translate`, most of which the routes for files take too."""

import json
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from dragoman.formats.table import TEXT_FORMATS
from dragoman.server.http.parameters import Texts
from dragoman.server.routes.fields import CustomInstructions, LanguageCode
from dragoman.server.stored_choices import NO_CHOICES, StoredChoices
from dragoman.text.options import BeamSize, Formality, LengthPenalty, TextOptions

MAX_BEAM_SIZE = 8
_TEXT_OPTIONS = set(TextOptions.__dataclass_fields__)


class CommonParameters(BaseModel):
    """A field that is named like one of `TextOptions` is passed on to it."""

    source: LanguageCode = Field(description="A language code, or `auto` to detect it.")
    target: LanguageCode = Field(description="A language code, with or without a region.")
    beam_size: BeamSize | None = Field(
        None, le=MAX_BEAM_SIZE, description="By default the model's own."
    )
    length_penalty: LengthPenalty | None = Field(
        None, description="Alpha in ((5 + length) / 6) ^ alpha. By default the model's own."
    )
    glossary: dict[str, str] | None = Field(
        None, description="Source terms and their translations. In a form, as JSON."
    )
    glossary_id: str = Field("", description="A stored glossary. The terms of `glossary` win.")
    memory: str = Field("", description="The name of a stored translation memory.")
    translate_hashtags: bool = Field(False, description="Hashtags are kept unless this is true.")
    guesses: bool | None = Field(
        None, description="Check for a dropped clause, a loop, a changed number or a copy."
    )
    quality: bool = Field(False, description="Score each sentence, and warn of doubtful ones.")
    formality: Formality = Field("default", description="`more` and `less` need a large model.")
    context: str = Field("", description="Nearby text, which only a large model reads.")
    custom_instructions: CustomInstructions = Field(
        default_factory=list, description="For a large model."
    )
    model: str | None = Field(None, description="A loaded model, where several serve the pair.")
    api_key: Any = Field(None, description="Ignored unless the server has keys.")

    @field_validator("glossary", mode="before")
    @classmethod
    def _read_glossary(cls, value: object) -> object:
        try:
            entries = json.loads(value) if isinstance(value, str) else value
        except (ValueError, RecursionError):
            entries = None
        if not isinstance(entries, dict) or not all(isinstance(e, str) for e in entries.values()):
            raise ValueError("must be a JSON object that maps source terms to target terms")
        return entries

    def option_arguments(self) -> dict[str, Any]:
        given = self.model_fields_set & _TEXT_OPTIONS
        return {name: getattr(self, name) for name in given} if given else {}

    def choices(self) -> StoredChoices:
        if not (self.glossary_id or self.memory):
            return NO_CHOICES
        return StoredChoices((self.glossary_id,) if self.glossary_id else (), self.memory)


class _Text(BaseModel):
    q: Texts = Field(
        validation_alias=AliasChoices("q", "text"),
        description="A text or a list of texts. Also accepted under the name `text`.",
    )


class TranslateRequest(CommonParameters, _Text):  # in this order, `q` is the first field
    """The same fields may be sent in the query string instead of a form."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"q": "The house is wonderful.", "source": "en", "target": "de"}]
        }
    )

    format: str = Field("text", json_schema_extra={"enum": list(TEXT_FORMATS)})
    alternatives: int = Field(
        0, description="Up to this many further translations, fewer than the beam."
    )
    split_sentences: bool = Field(True, description="False makes each text one segment.")
    details: bool = Field(False, description="Adds `segments` to the reply.")
    bulk: SkipJsonSchema[bool] = False  # for `dragoman translate --server`

    @field_validator("format", mode="before")
    @classmethod
    def _read_format(cls, value: object) -> object:
        return (value.lower() or "text") if isinstance(value, str) else value

    @field_validator("alternatives", mode="before")
    @classmethod
    def _read_alternatives(cls, value: object) -> object:
        """Reads the number as LibreTranslate does: from a string too, and as 0 if negative."""
        if isinstance(value, str) and value.removeprefix("-").isdecimal() and len(value) < 10:
            value = int(value)
        return max(0, value) if type(value) is int else value
