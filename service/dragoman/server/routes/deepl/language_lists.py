"""DeepL's three lists of languages."""

from typing import Literal, NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import CHINESE, TRADITIONAL_CHINESE, language_name, normalise_code
from dragoman.server.gateway import gateway_of
from dragoman.server.http.parameters import NoParameters
from dragoman.server.http.replies import json_response
from dragoman.server.routes.deepl.conventions import DEEPL_ERRORS
from dragoman.server.routes.openapi import NEEDS_KEY, describe_query

router = APIRouter(tags=["DeepL"], responses=DEEPL_ERRORS)

_CODES = {"no": "nb", TRADITIONAL_CHINESE: "zh-Hant"}
# DeepL's clients refuse `en` and `pt` as targets, so targets are listed as the clients expect.
_VARIETIES = {
    "en": {"en-GB": "English (British)", "en-US": "English (American)"},
    "pt": {"pt-BR": "Portuguese (Brazilian)", "pt-PT": "Portuguese (European)"},
    CHINESE: {"zh": "Chinese", "zh-Hans": "Chinese (simplified)"},
}
_FEATURES = {
    "translate_text": ("auto_detection", "glossary", "tag_handling"),
    "translate_document": ("auto_detection", "glossary"),
    "glossary": (),
    "translation_memory": (),
}


class DeepLLanguagesRequest(BaseModel):
    type: Literal["source", "target"] = "source"


class DeepLResourceRequest(BaseModel):
    resource: Literal[
        "translate_text",
        "translate_document",
        "glossary",
        "translation_memory",
        "style_rules",
        "voice",
        "write",
    ]


class DeepLLanguage(TypedDict):
    language: str
    name: str
    supports_formality: NotRequired[bool]


class DeepLFeature(TypedDict):
    status: str


class DeepLResourceLanguage(TypedDict):
    lang: str
    name: str
    usable_as_source: bool
    usable_as_target: bool
    status: str
    features: dict[str, DeepLFeature]


class DeepLPair(TypedDict):
    source_lang: str
    target_lang: str


class DeepLGlossaryPairs(TypedDict):
    supported_languages: list[DeepLPair]


# R's deeplr asks with POST.
@router.post("/v2/languages", include_in_schema=False)
@router.get(
    "/v2/languages",
    summary="List the source or the target languages",
    openapi_extra=describe_query(DeepLLanguagesRequest),
)
async def deepl_languages(request: Request) -> list[DeepLLanguage]:
    asked = await gateway_of(request).accept(request, DeepLLanguagesRequest)
    sources, targets = _names(request, varieties=True)
    if asked.type == "source":
        return [{"language": code.upper(), "name": name} for code, name in sources.items()]
    return [
        {
            "language": code.upper(),
            "name": name,
            "supports_formality": _has_formality(request, code),
        }
        for code, name in targets.items()
    ]


@router.get(
    "/v3/languages",
    summary="List the languages of texts, documents or glossaries",
    openapi_extra=describe_query(DeepLResourceRequest),
)
async def deepl_resource_languages(request: Request) -> list[DeepLResourceLanguage]:
    """The list is empty for what Dragoman doesn't do, such as `voice`."""
    resource = (await gateway_of(request).accept(request, DeepLResourceRequest)).resource
    if resource not in _FEATURES:
        return []
    sources, targets = _names(request, varieties=resource.startswith("translate_"))

    def features(code: str) -> tuple[str, ...]:
        is_formal = resource.startswith("translate_") and _has_formality(request, code)
        return (*_FEATURES[resource], "formality") if is_formal else _FEATURES[resource]

    return [
        {
            "lang": code,
            "name": name,
            "usable_as_source": code in sources,
            "usable_as_target": code in targets,
            "status": "stable",
            "features": {feature: {"status": "stable"} for feature in features(code)},
        }
        for code, name in sorted((sources | targets).items())
    ]


@router.get(
    "/v2/glossary-language-pairs",
    summary="List the pairs that a glossary can serve",
    response_model=DeepLGlossaryPairs,
    openapi_extra=NEEDS_KEY,
)
async def deepl_glossary_pairs(request: Request) -> Response:
    gateway = gateway_of(request)
    await gateway.accept(request, NoParameters)
    pairs = [
        {"source_lang": deepl_code(source), "target_lang": deepl_code(target)}
        for source, target in gateway.service.router.pairs()
    ]
    return json_response({"supported_languages": pairs})


def deepl_code(code: str) -> str:
    return _CODES.get(code, code)


def _has_formality(request: Request, target: str) -> bool:
    return normalise_code(target) in gateway_of(request).service.router.prompted_targets


def _names(request: Request, *, varieties: bool) -> tuple[dict[str, str], dict[str, str]]:
    """Gives the names of the sources and of the targets, by DeepL's codes."""
    pairs = gateway_of(request).service.router.pairs()
    sources = {deepl_code(code): language_name(code) for code in sorted({s for s, _ in pairs})}
    targets: dict[str, str] = {}
    for code in sorted({target for _, target in pairs}):
        plain = {deepl_code(code): language_name(code)}
        targets |= _VARIETIES.get(code, plain) if varieties else plain
    return sources, targets
