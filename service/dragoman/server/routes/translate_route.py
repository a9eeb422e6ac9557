"""`POST /translate`, a superset of LibreTranslate's route, which DeepLX's clients share."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO, normalise_code
from dragoman.server.gateway import gateway_of
from dragoman.server.http.parameters import read_parameters
from dragoman.server.http.replies import json_response
from dragoman.server.routes.deeplx import answer_as_deeplx
from dragoman.server.routes.fields import DetectedLanguage, ItemWarning, item_warnings
from dragoman.server.routes.openapi import describe_body, describe_errors
from dragoman.server.routes.translate_request import TranslateRequest
from dragoman.text.results import Segment

if TYPE_CHECKING:
    from dragoman.translating.reports import Translation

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
    parameters = await read_parameters(request, gateway.settings)
    if "target_lang" in parameters.values and parameters.values.keys().isdisjoint(("q", "target")):
        return await answer_as_deeplx(request, parameters)
    asked = await gateway.accept(request, TranslateRequest, parameters)
    translations = await gateway.translate(
        request,
        [asked.q] if isinstance(asked.q, str) else asked.q,
        source=asked.source,
        target=asked.target,
        model=asked.model,
        options=asked.option_arguments(),
        choices=asked.choices(),
    )
    reply = _reply(asked, translations, to_form=not parameters.typed)
    reply["warnings"] = item_warnings(request, translations)
    return json_response(reply)


def _reply(
    asked: TranslateRequest, results: Sequence["Translation"], *, to_form: bool
) -> dict[str, object]:
    columns: dict[str, Callable[[Translation], object]] = {"translatedText": _TEXT}
    if normalise_code(asked.source) == AUTO:
        columns["detectedLanguage"] = _detected_language
    elif to_form:  # the extension Translate Web Pages sends one, and fails without this field
        columns["detectedLanguage"] = _named_language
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


def _named_language(result: "Translation") -> DetectedLanguage:
    return {"confidence": 100.0, "language": result.source}
