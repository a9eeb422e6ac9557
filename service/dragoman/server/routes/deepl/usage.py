"""DeepL's `/v2/usage`."""

from fastapi import APIRouter, Request
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.server.accounts.callers import trusted_caller_of
from dragoman.server.gateway import gateway_of
from dragoman.server.http.parameters import NoParameters
from dragoman.server.routes.deepl.conventions import DEEPL_ERRORS
from dragoman.server.routes.openapi import NEEDS_KEY

router = APIRouter(tags=["DeepL"], responses=DEEPL_ERRORS)

_NO_LIMIT = 10**12  # clients take a limit of 0 for one that is used up


class DeepLUsage(TypedDict):
    character_count: int
    character_limit: int


# R's deeplr asks with POST.
@router.post("/v2/usage", include_in_schema=False)
@router.get("/v2/usage", summary="Count the characters translated", openapi_extra=NEEDS_KEY)
async def deepl_usage(request: Request) -> DeepLUsage:
    """With this key and by any route, in this calendar month."""
    gateway = gateway_of(request)
    await gateway.accept(request, NoParameters)
    caller = trusted_caller_of(request)
    return {
        "character_count": await gateway.usage.report(caller),
        "character_limit": _NO_LIMIT if caller.quota is None else caller.quota,
    }
