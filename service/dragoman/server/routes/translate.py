"""`POST /translate` and `/languages`: supersets of LibreTranslate's routes."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO, language_name, normalise_code
from dragoman.server.gateway import MAX_BEAM_SIZE, gateway_of
from dragoman.server.http.parameters import Texts
from dragoman.server.http.refusals import json_response
from dragoman.server.routes.openapi import describe_body, describe_errors
from dragoman.text.options import MAX_LENGTH_PENALTY, TextOptions
from dragoman.text.results import Segment

if TYPE_CHECKING:
    from dragoman.pipeline.service import Translation

router = APIRouter(tags=["Translation"])

LanguageCode = Annotated[str, Field(min_length=1, max_length=64)]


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
    format: Literal["text", "html", "markdown", "srt"] = "text"
    beam_size: int | None = Field(
        None, ge=1, le=MAX_BEAM_SIZE, description="By default the model's own, usually 4."
    )
    length_penalty: float | None = Field(
        None,
        ge=0,
        le=MAX_LENGTH_PENALTY,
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


class DetectedLanguage(TypedDict):
    language: str
    confidence: Annotated[float, Field(ge=0, le=100)]


class ItemWarning(TypedDict):
    """A promise that could not be kept for the text at position `item`."""

    item: int
    code: str
    message: str


class TranslateReply(TypedDict):
    """If `q` is a list, each field but `model` and `warnings` is a list with an entry a text."""

    translatedText: str | list[str]
    model: Annotated[str | None, Field(description="The models used; null if none was needed.")]
    warnings: list[ItemWarning]
    detectedLanguage: NotRequired[DetectedLanguage | list[DetectedLanguage]]
    alternatives: NotRequired[list[str] | list[list[str]]]
    segments: NotRequired[list[Segment] | list[list[Segment]]]
    via: NotRequired[
        Annotated[str | list[str | None], Field(description="The pivot language, if one was used.")]
    ]


class Language(TypedDict):
    code: str
    name: str
    targets: list[str]


@router.post(
    "/translate",
    summary="Translate a text or a list of texts",
    response_model=TranslateReply,
    responses=describe_errors(),
    openapi_extra=describe_body(TranslateRequest),
)
async def translate(request: Request) -> Response:
    gateway = gateway_of(request)
    asked = await gateway.accept(request, TranslateRequest)
    translations = await gateway.translate(
        request,
        [asked.q] if isinstance(asked.q, str) else asked.q,
        source=asked.source,
        target=asked.target,
        model=asked.model,
        options=asked.options(),
    )
    return json_response(_reply(asked, translations))


def _reply(asked: TranslateRequest, results: Sequence["Translation"]) -> dict[str, object]:
    columns: dict[str, list[object]] = {"translatedText": [each.text for each in results]}
    if normalise_code(asked.source) == AUTO:
        columns["detectedLanguage"] = [
            {"confidence": each.confidence or 0.0, "language": each.source} for each in results
        ]
    if asked.alternatives > 0:
        columns["alternatives"] = [each.alternatives for each in results]
    if asked.details:
        columns["segments"] = [each.segments for each in results]
    if any(each.via for each in results):
        columns["via"] = [each.via for each in results]
    single = isinstance(asked.q, str)
    return {
        **{name: column[0] if single else column for name, column in columns.items()},
        "model": ", ".join(dict.fromkeys(each.model for each in results if each.model)) or None,
        "warnings": item_warnings(results),
    }


def item_warnings(results: Sequence["Translation"]) -> list[ItemWarning]:
    return [
        {"item": item, "code": warning.code, "message": warning.message}
        for item, result in enumerate(results)
        for warning in result.warnings
    ]


# Argos Translate's client asks with POST.
@router.post("/languages", include_in_schema=False)
@router.get("/languages", summary="List the language pairs", responses=describe_errors(503))
async def languages(request: Request) -> list[Language]:
    """Includes the pairs that are reached through English."""
    pairs = gateway_of(request).service.router.pairs()
    return [
        {
            "code": code,
            "name": language_name(code),
            "targets": [target for source, target in pairs if source == code],
        }
        for code in sorted({code for pair in pairs for code in pair})
    ]
