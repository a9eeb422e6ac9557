"""Tells a client what its key may do, so that it offers nothing that would be refused."""

from fastapi import APIRouter, Request
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.server.accounts.callers import caller_of
from dragoman.server.gateway import gateway_of
from dragoman.server.http.parameters import NoParameters
from dragoman.server.routes.openapi import NEEDS_KEY, describe_errors

router = APIRouter(tags=["Memories"], responses=describe_errors())


class KeyState(TypedDict):
    """On a server without keys, there is no name and no team."""

    name: str | None
    team: str | None
    read_only: bool


@router.get("/key", summary="Describe the caller's key", openapi_extra=NEEDS_KEY)
async def describe_key(request: Request) -> KeyState:
    await gateway_of(request).accept(request, NoParameters)
    caller = caller_of(request)
    return {"name": caller.name or None, "team": caller.team, "read_only": caller.read_only}
