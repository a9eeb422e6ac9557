"""The "Custom API" of Immersive Translate, a browser extension that sends lists of paragraphs."""

from typing import NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO, CHINESE, TRADITIONAL_CHINESE
from dragoman.server.gateway import gateway_of
from dragoman.server.http.replies import json_response
from dragoman.server.routes.fields import ItemWarning, LanguageCode, item_warnings
from dragoman.server.routes.openapi import describe_body, describe_errors

router = APIRouter(tags=["Immersive Translate"])

_CODES = {CHINESE: "zh-CN", TRADITIONAL_CHINESE: "zh-TW", "tl": "fil"}


class ImmersiveRequest(BaseModel):
    """The key may be `?token=`."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text_list": ["Hello, {0}!"], "target_lang": "de"}]}
    )

    text_list: list[str] = Field(fail_fast=True)
    target_lang: LanguageCode
    source_lang: str = Field("", max_length=64, description="Detected if absent or `auto`.")


class ImmersiveTranslation(TypedDict):
    detected_source_lang: str
    text: str


class ImmersiveReply(TypedDict):
    """`warnings` is our addition, and is present only if there are any."""

    translations: list[ImmersiveTranslation]
    warnings: NotRequired[list[ItemWarning]]


@router.post(
    "/imme",
    summary="Translate a list of texts",
    response_model=ImmersiveReply,
    responses=describe_errors(),
    openapi_extra=describe_body(ImmersiveRequest, forms=False),
)
async def immersive_translate(request: Request) -> Response:
    gateway = gateway_of(request)
    asked = await gateway.accept(request, ImmersiveRequest)
    results = await gateway.translate(
        request,
        asked.text_list,
        source=asked.source_lang or AUTO,
        target=asked.target_lang,
        options={"keep_unserved": True},  # one quotation must not cost a page its translation
    )
    reply: ImmersiveReply = {
        "translations": [
            {"detected_source_lang": _CODES.get(each.source, each.source), "text": each.text}
            for each in results
        ]
    }
    if warnings := item_warnings(request, results):
        reply["warnings"] = warnings
    return json_response(reply)
