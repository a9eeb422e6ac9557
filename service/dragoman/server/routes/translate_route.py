"""`POST /translate`, a superset of LibreTranslate's route."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO, normalise_code
from dragoman.server.gateway import gateway_of
from dragoman.server.http.replies import json_response
from dragoman.server.routes.fields import DetectedLanguage, ItemWarning, item_warnings
from dragoman.server.routes.openapi import describe_body, describe_errors
from dragoman.server.routes.translate_request import TranslateRequest
from dragoman.text.results import Segment

if TYPE_CHECKING:
    from dragoman.translating.service import Translation

router = APIRouter(tags=["Translation"])

_TEXT, _VIA = attrgetter("text"), attrgetter("via")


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
        options=asked.option_arguments(),
        choices=asked.choices(),
    )
    reply = _reply(asked, translations)
    reply["warnings"] = item_warnings(request, translations)
    return json_response(reply)


def _reply(asked: TranslateRequest, results: Sequence["Translation"]) -> dict[str, object]:
    columns: dict[str, Callable[[Translation], object]] = {"translatedText": _TEXT}
    if normalise_code(asked.source) == AUTO:
        columns["detectedLanguage"] = _detected_language
    if asked.alternatives > 0:
        columns["alternatives"] = attrgetter("alternatives")
    if asked.details or asked.quality:
        columns["segments"] = attrgetter("segments")
    if any(map(_VIA, results)):
        columns["via"] = _VIA
    if isinstance(asked.q, str):
        [result] = results
        return {name: read(result) for name, read in columns.items()} | {"model": result.model}
    writers = (name for each in results if each.model for name in each.model.split(", "))
    reply: dict[str, object] = {name: list(map(read, results)) for name, read in columns.items()}
    return reply | {"model": ", ".join(dict.fromkeys(writers)) or None}


def _detected_language(result: "Translation") -> DetectedLanguage:
    return {"confidence": result.confidence or 0.0, "language": result.source}
