"""The parameters of `POST /translate`."""

import json
from typing import TYPE_CHECKING, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from dragoman.common.format_table import TEXT_FORMATS
from dragoman.server.gateway import MAX_BEAM_SIZE
from dragoman.server.http.parameters import Texts
from dragoman.server.routes.fields import LanguageCode
from dragoman.text.options import BeamSize, LengthPenalty, TextOptions

if TYPE_CHECKING:
    pass


class TranslateRequest(BaseModel):
    """The same fields may be sent in the query string instead of a form."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"q": "The house is wonderful.", "source": "en", "target": "de"}]
        }
    )

    q: Texts = Field(
        validation_alias=AliasChoices("q", "text"),
        description="A text or a list of texts. Also accepted under the name `text`.",
    )
    source: LanguageCode = Field(description="A language code, or `auto` to detect each text's.")
    target: LanguageCode = Field(description="A language code, with or without a region.")
    format: str = Field("text", json_schema_extra={"enum": list(TEXT_FORMATS)})
    beam_size: BeamSize | None = Field(
        None, le=MAX_BEAM_SIZE, description="By default the model's own, usually 4."
    )
    length_penalty: LengthPenalty | None = Field(
        None,
        description="Alpha in ((5 + length) / 6) ^ alpha. By default the model's own, usually 0.6.",
    )
    alternatives: int = Field(
        0, description="Up to this many further translations, fewer than the beam."
    )
    split_sentences: bool = Field(True, description="False makes each text one segment.")
    glossary: dict[str, str] | None = Field(
        None, description="Source terms and their translations. In a form, as JSON."
    )
    translate_hashtags: bool = Field(False, description="Hashtags are kept unless this is true.")
    model: str | None = Field(None, description="A loaded model, where several serve the pair.")
    details: bool = Field(False, description="Adds `segments` to the reply.")
    api_key: Any = Field(None, description="Ignored unless the server has keys.")

    @field_validator("format", mode="before")
    @classmethod
    def _read_format(cls, value: object) -> object:
        return (value.lower() or "text") if isinstance(value, str) else value

    @field_validator("alternatives", mode="before")
    @classmethod
    def _read_alternatives(cls, value: object) -> object:
        """LibreTranslate takes this number as a string too, and some of its clients rely on it."""
        is_number = isinstance(value, str) and value.isdecimal() and len(value) < 10
        return int(str(value)) if is_number else value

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

    def options(self) -> TextOptions:
        return TextOptions(
            format=self.format,
            beam_size=self.beam_size,
            length_penalty=self.length_penalty,
            alternatives=max(0, self.alternatives),
            split_sentences=self.split_sentences,
            glossary=self.glossary,
            translate_hashtags=self.translate_hashtags,
            details=self.details,
        )
