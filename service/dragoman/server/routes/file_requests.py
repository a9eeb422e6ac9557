"""Applies the gateway's rules to requests that send a file, or ask for one that was sent."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, replace

from starlette.requests import Request

from dragoman.database.records import DocumentRecord
from dragoman.server.accounts.callers import address_of, caller_of, trusted_caller_of
from dragoman.server.accounts.key_ring import ANYONE, key_in
from dragoman.server.document_jobs.job_request import JobRequest
from dragoman.server.gateway import gateway_of
from dragoman.server.http.deadlines import Deadline
from dragoman.server.http.misspellings import field_warnings_of, parse_noting_names
from dragoman.server.http.parameters import Body
from dragoman.server.http.refusals import ClientLeftError
from dragoman.server.http.senders import sender_of
from dragoman.server.http.uploads import Upload
from dragoman.server.stored_choices import NO_CHOICES


@asynccontextmanager
async def accept_file(
    request: Request, model: type[Body], max_bytes: int
) -> AsyncIterator[tuple[Body, Upload]]:
    """As `Gateway.accept`, for a form with a file. A key outside the form is checked first."""
    gateway = gateway_of(request)
    gateway.require_open()
    key = key_in(request.scope, {})
    caller = None
    if key or not await gateway.keys.are_required():
        caller = await gateway.callers.admit(request, key)
        _require_known_host(request)
    sender = caller.name if caller and caller.name else address_of(request)
    with gateway.keeping_open():
        async with gateway.uploads.receive(request, max_bytes, sender) as (parameters, upload):
            if caller is None:
                await gateway.callers.admit(request, key_in(request.scope, parameters.values))
                _require_known_host(request)
            yield parse_noting_names(request, parameters, model), upload


async def submit_job(
    request: Request, asked: JobRequest, upload: Upload, secret: str
) -> DocumentRecord:
    """Makes a job of a file from `accept_file`, unless its client leaves meanwhile."""
    gateway = gateway_of(request)
    caller = caller_of(request) if asked.choices == NO_CHOICES else trusted_caller_of(request)
    async with AsyncExitStack() as turn:
        with Deadline(gateway.deadlines, request):
            await turn.enter_async_context(gateway.file_turns.take(caller.name, upload.size))
            job = await gateway.jobs.examine(gateway.service, caller, asked, upload, secret)
        job = replace(job, warnings=tuple(map(asdict, field_warnings_of(request))))
        await gateway.jobs.add(job, caller, upload)  # cancelling would not stop the database
    if await request.is_disconnected():
        await gateway.jobs.withdraw(job)
        raise ClientLeftError
    return job


async def find_job(request: Request, id: str, secret: str = "") -> DocumentRecord:
    """Finds a job of the caller of a request that has been through `Gateway.accept`."""
    _require_known_host(request)
    return await gateway_of(request).jobs.find(id, owner=caller_of(request).name, secret=secret)


@asynccontextmanager
async def reading_file(request: Request, size: int) -> AsyncIterator[None]:
    """Gives the caller its turn to read a stored file, until the deadline or a disconnect."""
    gateway = gateway_of(request)
    with gateway.keeping_open(), Deadline(gateway.deadlines, request):
        async with gateway.file_turns.take(caller_of(request).name, size):
            yield


def _require_known_host(request: Request) -> None:
    """Guards the files of a server without keys."""
    if caller_of(request) is ANYONE:
        sender_of(request).require_known_host()
