"""Lets a request at what its caller, or its caller's team, has stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from starlette.requests import Request

from dragoman.database.exceptions import NotFoundError
from dragoman.server.accounts.callers import trusted_caller_of
from dragoman.server.gateway import gateway_of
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
    return Owner(trusted_caller_of(request).name, gateway_of(request).storage)


def editor_of(request: Request) -> Owner:
    """As `owner_of`, for a request that changes a glossary or a memory."""
    if trusted_caller_of(request).read_only:
        message = "this key is read-only, so it cannot change what is stored"
        raise RefusalError(403, message, code="read_only_key")
    return owner_of(request)


async def accept_owner(request: Request) -> Owner:
    """Checks the key of a request that has no parameters, and gives its caller."""
    await gateway_of(request).accept(request, NoParameters)
    return owner_of(request)


async def accept_editor(request: Request) -> Owner:
    await gateway_of(request).accept(request, NoParameters)
    return editor_of(request)
