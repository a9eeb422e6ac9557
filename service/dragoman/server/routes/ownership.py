"""Lets a request at what its caller has stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from starlette.requests import Request

from dragoman.database.exceptions import NotFoundError
from dragoman.server.accounts.key_ring import ANYONE
from dragoman.server.gateway import caller_of, gateway_of
from dragoman.server.http.parameters import NoParameters
from dragoman.server.http.refusals import RefusalError
from dragoman.server.storage import DatabaseAccess

if TYPE_CHECKING:
    from dragoman.database.database import Database

T = TypeVar("T")


@dataclass(frozen=True)
class Owner:
    """Runs work on the database in a caller's name. Only `create` brings a database into being."""

    name: str
    storage: DatabaseAccess

    async def create(self, work: Callable[["Database", str], T]) -> T:
        return await self.storage.run(lambda database: work(database, self.name))

    async def find(self, work: Callable[["Database", str], T]) -> T:
        if not self.storage.in_use:
            raise NotFoundError("this server has no stored glossary or memory")
        return await self.create(work)

    async def list(self, work: Callable[["Database", str], list[T]]) -> list[T]:
        return await self.create(work) if self.storage.in_use else []


def owner_of(request: Request) -> Owner:
    """Gives the caller of a request that has been through `Gateway.accept`."""
    gateway, caller = gateway_of(request), caller_of(request)
    origin = request.headers.get("origin")
    # Any site that a user visits can reach a server on their network. It may translate, as
    # `--cors-origin *` says, but without a key it may not read or change what they have stored.
    if (
        caller == ANYONE
        and origin
        and origin.partition("://")[2] != request.headers.get("host")
        and origin not in (each.rstrip("/") for each in gateway.settings.cors_origin)
    ):
        raise RefusalError(403, "another site needs a key for this, or its name in --cors-origin")
    return Owner(caller.name, gateway.storage)


async def accept_owner(request: Request) -> Owner:
    """Checks the key of a request that has no parameters, and gives its caller."""
    await gateway_of(request).accept(request, NoParameters)
    return owner_of(request)
