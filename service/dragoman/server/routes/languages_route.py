"""`/languages`, as LibreTranslate has it."""

from fastapi import APIRouter, Request, Response

from dragoman.server.gateway import gateway_of
from dragoman.server.http.replies import json_response
from dragoman.server.routes.openapi import describe_errors
from dragoman.translating.routing.language_list import Language

router = APIRouter(tags=["Translation"])


# Argos Translate's client asks with POST.
@router.post("/languages", include_in_schema=False)
@router.get(
    "/languages",
    summary="List the language pairs",
    response_model=list[Language],
    responses=describe_errors(503),
)
async def languages(request: Request) -> Response:
    """Includes the pairs that are reached through English."""
    return json_response(gateway_of(request).service.router.languages)
