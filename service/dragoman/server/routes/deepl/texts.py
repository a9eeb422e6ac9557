"""DeepL's `/v2/translate`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, field_validator
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO
from dragoman.errors import InputError
from dragoman.server.gateway import gateway_of
from dragoman.server.http.parameters import Texts
from dragoman.server.http.replies import json_response
from dragoman.server.routes.deepl.conventions import (
    DEEPL_ERRORS,
    DeepLParameters,
    as_list,
    names_in,
)
from dragoman.server.routes.deepl.language_lists import deepl_code
from dragoman.server.routes.fields import ItemWarning, item_warnings
from dragoman.server.routes.openapi import describe_body

if TYPE_CHECKING:
    from dragoman.translating.reports import Translation

router = APIRouter(tags=["DeepL"], responses=DEEPL_ERRORS)

_TAG_LISTS = {"ignore_tags", "splitting_tags", "non_splitting_tags"}


class _DeepLTexts(BaseModel):
    text: Texts = Field(description="A list of texts. In a form, the field is repeated.")


class DeepLTranslateRequest(DeepLParameters, _DeepLTexts):  # in this order, `text` comes first
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": ["The house is wonderful."], "target_lang": "DE"}]}
    )

    tag_handling: Literal["", "html", "xml"] = ""
    ignore_tags: Texts = Field(
        default_factory=list, description="Elements to keep: a list, or joined by commas."
    )
    splitting_tags: Texts = Field(default_factory=list, description="Elements that end a sentence.")
    non_splitting_tags: Texts = Field(default_factory=list, description="Elements that never do.")
    outline_detection: bool = Field(
        True, strict=False, description="If false, only `splitting_tags` end a sentence in XML."
    )
    split_sentences: Literal["0", "1", "nonewlines"] = "1"
    model_type: Literal[
        "", "latency_optimized", "prefer_quality_optimized", "quality_optimized"
    ] = Field("", description="`quality_optimized` is refused.")

    @field_validator("split_sentences", mode="before")
    @classmethod
    def _read_number(cls, value: object) -> object:
        return str(int(value)) if isinstance(value, int) else value

    def option_arguments(self) -> dict[str, Any]:
        """Gives the arguments of `TextOptions`, leaving out the rare ones that are not set."""
        arguments = {
            "format": self.tag_handling or "text",
            "split_sentences": self.split_sentences != "0",
        }
        tags = {name: names_in(getattr(self, name)) for name in _TAG_LISTS & self.model_fields_set}
        if self.split_sentences == "nonewlines":
            arguments["split_at_newlines"] = False
        if not self.outline_detection:
            arguments["outline_detection"] = False
        return arguments | tags | self.guidance()

    def _unsupported_options(self) -> Iterator[str]:
        yield from super()._unsupported_options()
        if self.model_type == "quality_optimized":
            yield f"model_type={self.model_type}"


class DeepLTranslation(TypedDict):
    text: str
    detected_source_language: str
    billed_characters: int
    model_type_used: NotRequired[str]


class DeepLTranslateReply(TypedDict):
    """`warnings` is our addition, and is present only if there are any."""

    translations: list[DeepLTranslation]
    warnings: NotRequired[list[ItemWarning]]


@router.post(
    "/v2/translate",
    summary="Translate a list of texts",
    response_model=DeepLTranslateReply,
    openapi_extra=describe_body(DeepLTranslateRequest),
)
async def deepl_translate(request: Request) -> Response:
    gateway = gateway_of(request)
    asked = await gateway.accept(request, DeepLTranslateRequest)
    if not (texts := as_list(asked.text)):
        raise InputError("text must hold at least one text")
    asked.refuse_unsupported()
    results = await gateway.translate(
        request,
        texts,
        source=asked.source_lang or AUTO,
        target=asked.target_lang,
        options=asked.option_arguments(),
        choices=asked.choices(),
    )
    reply = _reply(asked, results)
    if warnings := item_warnings(request, results):
        reply["warnings"] = warnings
    return json_response(reply)


def _reply(asked: DeepLTranslateRequest, results: Sequence["Translation"]) -> DeepLTranslateReply:
    reply: DeepLTranslateReply = {"translations": []}
    for text, result in zip(as_list(asked.text), results, strict=True):
        translation: DeepLTranslation = {
            "text": result.text,
            "detected_source_language": deepl_code(result.source).upper(),
            "billed_characters": len(text),
        }
        if asked.model_type:
            translation["model_type_used"] = "latency_optimized"
        reply["translations"].append(translation)
    return reply
