"""DeepLX's protocol, through which most browser and desktop translators reach a server."""

import random
from typing import Literal, NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO
from dragoman.server.gateway import gateway_of
from dragoman.server.http.parameters import Parameters
from dragoman.server.http.refusals import DEEPLX_PATH, error_response
from dragoman.server.http.replies import json_response
from dragoman.server.routes.deepl.language_lists import deepl_code
from dragoman.server.routes.fields import ItemWarning, LanguageCode, item_warnings
from dragoman.server.routes.openapi import describe_body, describe_errors

router = APIRouter(tags=["DeepLX"])


class DeepLXRequest(BaseModel):
    """`POST /translate` takes this too. The key may be `?token=`."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "The house is wonderful.", "target_lang": "DE"}]}
    )

    text: str
    target_lang: LanguageCode
    source_lang: str = Field("", max_length=64, description="Detected if absent or `auto`.")
    tag_handling: Literal["", "html", "xml"] = ""


class DeepLXReply(TypedDict):
    """`warnings` is our addition, and is present only if there are any."""

    code: Literal[200]
    id: int
    data: str
    alternatives: list[str]
    source_lang: str
    target_lang: str
    method: Literal["Free"]
    warnings: NotRequired[list[ItemWarning]]


class DeepLXError(BaseModel):
    code: int = Field(description="The status.")
    message: str = Field(description="What is wrong, and what would be right.")


@router.post(
    DEEPLX_PATH,
    summary="Translate a text",
    response_model=DeepLXReply,
    responses=describe_errors(also=(401,), body=DeepLXError),
    openapi_extra=describe_body(DeepLXRequest),
)
async def deeplx_translate(request: Request) -> Response:
    return await _translate(request)


async def answer_as_deeplx(request: Request, parameters: Parameters) -> Response:
    """Answer a request that came to another path, with DeepLX's errors too."""
    try:
        return await _translate(request, parameters)
    except Exception as error:
        return error_response(DEEPLX_PATH, error)


async def _translate(request: Request, parameters: Parameters | None = None) -> Response:
    gateway = gateway_of(request)
    asked = await gateway.accept(request, DeepLXRequest, parameters)
    [result] = await gateway.translate(
        request,
        [asked.text],
        source=asked.source_lang or AUTO,
        target=asked.target_lang,
        options={"format": asked.tag_handling} if asked.tag_handling else {},
    )
    reply: DeepLXReply = {
        "code": 200,
        "id": random.getrandbits(31),
        "data": result.text,
        "alternatives": [],
        "source_lang": deepl_code(result.source).upper(),
        "target_lang": asked.target_lang.upper(),
        "method": "Free",
    }
    if warnings := item_warnings(request, [result]):
        reply["warnings"] = warnings
    return json_response(reply)
