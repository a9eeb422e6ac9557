"""The rest of LibreTranslate's API. Its `/translate` and `/languages` are our own routes."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO, ENGLISH, language_name
from dragoman.common.threads import off_the_loop
from dragoman.formats.table import FORMATS
from dragoman.server.gateway import gateway_of
from dragoman.server.http.parameters import Texts
from dragoman.server.http.replies import json_response
from dragoman.server.routes.fields import DetectedLanguage
from dragoman.server.routes.openapi import describe_body, describe_errors
from dragoman.text.detection import Detection, detect
from dragoman.translating.quality.score import LOW_QUALITY

router = APIRouter(tags=["LibreTranslate"])

_NOTHING_FOUND = Detection(ENGLISH, 0.0)  # clients read the first entry without looking
_TYPING_PAUSE_MILLISECONDS = 250


class DetectRequest(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"q": "Guten Tag!"}]})

    q: Texts = Field(description="A text. A list is judged as one text.")
    api_key: Any = Field(None, description="Ignored unless the server has keys.")


class NamedLanguage(TypedDict):
    code: str
    name: str


class DefaultPair(TypedDict):
    source: NamedLanguage
    target: NamedLanguage


class FrontendSettings(TypedDict):
    charLimit: int
    frontendTimeout: int
    apiKeys: bool
    keyRequired: bool
    suggestions: bool
    filesTranslation: bool
    supportedFilesFormat: list[str]
    language: DefaultPair
    qualityThreshold: float  # our addition: a lower score gets the warning `low_quality`


@router.post(
    "/detect",
    summary="Name the likeliest languages of a text",
    response_model=list[DetectedLanguage],
    responses=describe_errors(),
    openapi_extra=describe_body(DetectRequest),
)
async def detect_language(request: Request) -> Response:
    """Up to three, best first. A text without words is English with a confidence of 0."""
    gateway = gateway_of(request)
    asked = await gateway.accept(request, DetectRequest)
    texts = [asked.q] if isinstance(asked.q, str) else asked.q
    served = {code for pair in gateway.service.router.pairs() for code in pair}
    with gateway.working_on(request, texts):
        found = await off_the_loop(lambda: detect("\n".join(texts), served))
    return json_response(found or [_NOTHING_FOUND])


@router.get(
    "/frontend/settings", summary="What a user interface needs", responses=describe_errors(503)
)
async def frontend_settings(request: Request) -> FrontendSettings:
    gateway = gateway_of(request)
    needs_key = await gateway.keys.are_required()
    return {
        "charLimit": gateway.settings.max_characters,
        "frontendTimeout": _TYPING_PAUSE_MILLISECONDS,
        "apiKeys": needs_key,
        "keyRequired": needs_key,
        "suggestions": True,
        "filesTranslation": True,
        "supportedFilesFormat": sorted({name for each in FORMATS for name in each.extensions}),
        "language": _default_pair(gateway.service.router.pairs()),
        "qualityThreshold": LOW_QUALITY,
    }


def _default_pair(pairs: list[tuple[str, str]]) -> DefaultPair:
    """Picks a page's first pair. It detects the source only if there is more than one."""
    source, target = pairs[0]
    if any(other != source for other, _ in pairs):
        target = ENGLISH if any(each == ENGLISH for _, each in pairs) else target
        return {"source": {"code": AUTO, "name": "Auto Detect"}, "target": _named(target)}
    return {"source": _named(source), "target": _named(target)}


def _named(code: str) -> NamedLanguage:
    return {"code": code, "name": language_name(code)}
