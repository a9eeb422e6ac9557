"""DeepL's API, version 2: translation of text, the languages, and usage."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO, TRADITIONAL_CHINESE, language_name
from dragoman.errors import InputError
from dragoman.server.gateway import gateway_of
from dragoman.server.http.replies import json_response
from dragoman.server.routes.deepl_request import DeepLTranslateRequest
from dragoman.server.routes.fields import ItemWarning, item_warnings
from dragoman.server.routes.openapi import KEY_SECURITY, describe_body, describe_errors

if TYPE_CHECKING:
    from dragoman.pipeline.service import Translation

router = APIRouter(prefix="/v2", tags=["DeepL"])

# There is no quota, but clients take a limit of 0 for one that is used up.
_NO_LIMIT = 10**12

_CODES = {"no": "NB", TRADITIONAL_CHINESE: "ZH-HANT"}
# DeepL's clients refuse these targets without a region, so they are listed as the clients expect.
_REGIONAL_TARGETS = {
    "en": {"EN-GB": "English (British)", "EN-US": "English (American)"},
    "pt": {"PT-BR": "Portuguese (Brazilian)", "PT-PT": "Portuguese (European)"},
}


class DeepLError(BaseModel):
    message: str = Field(description="What is wrong, and what would be right.")


class DeepLTranslation(TypedDict):
    text: str
    detected_source_language: str
    billed_characters: int
    model_type_used: NotRequired[str]


class DeepLTranslateReply(TypedDict):
    """`warnings` is our addition, and is present only if there are any."""

    translations: list[DeepLTranslation]
    warnings: NotRequired[list[ItemWarning]]


class DeepLLanguagesRequest(BaseModel):
    type: Literal["source", "target"] = "source"


class DeepLLanguage(TypedDict):
    language: str
    name: str
    supports_formality: NotRequired[bool]


class DeepLUsage(TypedDict):
    character_count: int
    character_limit: int


class _NoParameters(BaseModel):
    pass


_LOOKUP_ERRORS = describe_errors(400, 403, 429, 503, body=DeepLError)
_TYPE_PARAMETER = {"name": "type", "in": "query", "schema": {"enum": ["source", "target"]}}


@router.post(
    "/translate",
    summary="Translate a list of texts",
    response_model=DeepLTranslateReply,
    responses=describe_errors(body=DeepLError),
    openapi_extra=describe_body(DeepLTranslateRequest),
)
async def deepl_translate(request: Request) -> Response:
    gateway = gateway_of(request)
    asked = await gateway.accept(request, DeepLTranslateRequest)
    if not asked.texts:
        raise InputError("text must hold at least one text")
    results = await gateway.translate(
        request,
        asked.texts,
        source=asked.source_lang or AUTO,
        target=asked.target_lang,
        options=asked.options(),
    )
    return json_response(_reply(asked, results))


def _reply(asked: DeepLTranslateRequest, results: Sequence["Translation"]) -> DeepLTranslateReply:
    reply: DeepLTranslateReply = {"translations": []}
    for text, result in zip(asked.texts, results, strict=True):
        translation: DeepLTranslation = {
            "text": result.text,
            "detected_source_language": _deepl_code(result.source),
            "billed_characters": len(text),
        }
        if asked.model_type:
            translation["model_type_used"] = "latency_optimized"
        reply["translations"].append(translation)
    if warnings := item_warnings(results):
        reply["warnings"] = warnings
    return reply


# Some clients ask for the languages and the usage with POST.
@router.post("/languages", include_in_schema=False)
@router.get(
    "/languages",
    summary="List the source or the target languages",
    responses=_LOOKUP_ERRORS,
    openapi_extra={"security": KEY_SECURITY, "parameters": [_TYPE_PARAMETER]},
)
async def deepl_languages(request: Request) -> list[DeepLLanguage]:
    gateway = gateway_of(request)
    asked = await gateway.accept(request, DeepLLanguagesRequest)
    pairs = gateway.service.router.pairs()
    if asked.type == "source":
        sources = sorted({source for source, _ in pairs})
        return [{"language": _deepl_code(code), "name": language_name(code)} for code in sources]
    return [
        {"language": code, "name": name, "supports_formality": False}
        for target in sorted({target for _, target in pairs})
        for code, name in _names_as_target(target).items()
    ]


@router.post("/usage", include_in_schema=False)
@router.get(
    "/usage",
    summary="Count the characters translated",
    responses=_LOOKUP_ERRORS,
    openapi_extra={"security": KEY_SECURITY},
)
async def deepl_usage(request: Request) -> DeepLUsage:
    """With this key and by any route, since the server started. There is no quota."""
    gateway = gateway_of(request)
    await gateway.accept(request, _NoParameters)
    return {"character_count": gateway.characters_translated(request), "character_limit": _NO_LIMIT}


def _deepl_code(code: str) -> str:
    return _CODES.get(code, code.upper())


def _names_as_target(code: str) -> dict[str, str]:
    return _REGIONAL_TARGETS.get(code, {_deepl_code(code): language_name(code)})
