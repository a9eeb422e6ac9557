"""`/languages`, as LibreTranslate has it."""

from typing import TYPE_CHECKING

from fastapi import APIRouter, Request
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import language_name
from dragoman.server.gateway import gateway_of
from dragoman.server.routes.openapi import describe_errors

if TYPE_CHECKING:
    pass

router = APIRouter(tags=["Translation"])


class Language(TypedDict):
    code: str
    name: str
    targets: list[str]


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
