"""The parameters of DeepL's `/v2/translate`: those we honour, and those we refuse by name."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from dragoman.errors import InputError
from dragoman.server.http.parameters import Texts
from dragoman.server.routes.fields import LanguageCode
from dragoman.text.options import TextOptions

# Any value of one of these asks for something that Dragoman doesn't have.
_UNSUPPORTED = (
    "context",
    "custom_instructions",
    "glossary_id",
    "glossary_ids",
    "style_id",
    "translation_memory_id",
)
_UNSUPPORTED_IN_MARKUP = ("non_splitting_tags", "splitting_tags")


class DeepLTranslateRequest(BaseModel):
    """An option of DeepL's that would change the result and can't be honoured is refused."""

    model_config = ConfigDict(
        extra="allow",
        json_schema_extra={
            "examples": [{"text": ["The house is wonderful."], "target_lang": "DE"}]
        },
    )

    text: Texts = Field(description="A list of texts. In a form, the field is repeated.")
    target_lang: LanguageCode
    source_lang: str = Field("", max_length=64, description="Detected for each text if absent.")
    tag_handling: Literal["", "html", "xml"] = ""
    ignore_tags: Texts = Field([], description="Elements to keep: a list, or joined by commas.")
    outline_detection: bool = Field(True, strict=False, description="False is refused in markup.")
    split_sentences: Literal["0", "1", "nonewlines"] = Field(
        "1", description="`nonewlines` is refused for plain text that has a line break."
    )
    formality: Literal["default", "prefer_less", "prefer_more", "less", "more"] = Field(
        "default", description="`less` and `more` are refused, and a preference has no effect."
    )
    model_type: Literal[
        "", "latency_optimized", "prefer_quality_optimized", "quality_optimized"
    ] = Field("", description="`quality_optimized` is refused.")

    @field_validator("split_sentences", mode="before")
    @classmethod
    def _read_number(cls, value: object) -> object:
        return str(int(value)) if isinstance(value, int) else value

    @property
    def texts(self) -> list[str]:
        return _as_list(self.text)

    def options(self) -> TextOptions:
        if refused := list(self._unsupported_options()):
            raise InputError(f"this server does not support {', '.join(refused)}; leave it out")
        tags = [tag.strip() for tags in _as_list(self.ignore_tags) for tag in tags.split(",")]
        return TextOptions(
            format=self.tag_handling or "text",
            split_sentences=self.split_sentences != "0",
            ignore_tags=tuple(filter(None, tags)),
        )

    def _unsupported_options(self) -> Iterator[str]:
        others = self.model_extra or {}
        yield from (name for name in _UNSUPPORTED if others.get(name))
        if self.formality in ("less", "more"):
            yield f"formality={self.formality}"
        if self.model_type == "quality_optimized":
            yield f"model_type={self.model_type}"
        if self.tag_handling:
            yield from (name for name in _UNSUPPORTED_IN_MARKUP if others.get(name))
            if not self.outline_detection:
                yield "outline_detection=false"
        elif self.split_sentences == "nonewlines" and any(map(_has_line_break, self.texts)):
            yield "split_sentences=nonewlines for plain text with line breaks"


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _has_line_break(text: str) -> bool:
    return len(text.strip().splitlines()) > 1
