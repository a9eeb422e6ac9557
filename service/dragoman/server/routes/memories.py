"""Named translation memories: import, add to, export and delete."""

import pickle
import re
from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import islice
from typing import Annotated, BinaryIO

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.threads import off_the_loop
from dragoman.database.records import MemoryInfo
from dragoman.errors import InputError
from dragoman.server.gateway import gateway_of
from dragoman.server.http.replies import attachment
from dragoman.server.http.uploads import scratch_file
from dragoman.server.routes.fields import StoredLanguage, timestamp
from dragoman.server.routes.openapi import (
    A_FILE,
    NEEDS_KEY,
    describe_body,
    describe_errors,
    describe_upload,
)
from dragoman.server.routes.ownership import accept_owner, owner_of
from dragoman.translating.memory.entries import LONGEST_ENTRY, Entry

router = APIRouter(prefix="/memories", tags=["Memories"], responses=describe_errors())

_NAME = re.compile(r"\w[\w.-]{0,63}")
_BATCH = 2_000

_Segment = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_ENTRY)
]


class ImportRequest(BaseModel):
    source: StoredLanguage | None = Field(None, description="If the file doesn't say, as in PO.")
    target: StoredLanguage | None = Field(None, description="If the file doesn't say.")


class NewEntry(BaseModel):
    source: _Segment
    target: _Segment


class AddRequest(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "source": "en",
                    "target": "de",
                    "entries": [{"source": "Sign in", "target": "Anmelden"}],
                }
            ]
        }
    )

    source: StoredLanguage
    target: StoredLanguage
    entries: list[NewEntry]


class MemoryState(TypedDict):
    name: str
    entry_count: int
    created: str


@router.get("", summary="List the memories", openapi_extra=NEEDS_KEY)
async def list_memories(request: Request) -> list[MemoryState]:
    found = await (await accept_owner(request)).list(lambda db, owner: db.memories.all(owner))
    return [_state(each) for each in found]


@router.get("/{name}", summary="Describe a memory", openapi_extra=NEEDS_KEY)
async def describe_memory(request: Request, name: str) -> MemoryState:
    return _state(
        await (await accept_owner(request)).find(lambda db, by: db.memories.get(by, name))
    )


@router.delete("/{name}", status_code=204, summary="Delete a memory", openapi_extra=NEEDS_KEY)
async def delete_memory(request: Request, name: str) -> None:
    await (await accept_owner(request)).find(lambda db, owner: db.memories.delete(owner, name))


@router.post(
    "/{name}/entries",
    summary="Add approved translations to a memory, or start one",
    openapi_extra=describe_body(AddRequest, forms=False),
)
async def add_to_memory(request: Request, name: str) -> MemoryState:
    asked = await gateway_of(request).accept(request, AddRequest)
    _check_name(name)
    entries = [Entry(asked.source, asked.target, new.source, new.target) for new in asked.entries]
    _check_text(entries)
    return _state(await owner_of(request).create(lambda db, by: db.memories.add(by, name, entries)))


@router.post(
    "/{name}/import",
    summary="Add a TMX, PO or XLIFF file to a memory, or start one",
    openapi_extra=describe_upload(ImportRequest),
)
async def import_memory(request: Request, name: str) -> MemoryState:
    """All of the file is stored or, if it is refused or the server is killed, none of it."""
    from dragoman.translating.memory.importing import read_entries

    gateway = gateway_of(request)
    _check_name(name)
    limit = gateway.settings.max_import_bytes
    async with gateway.accept_file(request, ImportRequest, limit) as (asked, upload):
        owner = owner_of(request)
        entries = read_entries(upload.stream, upload.name, source=asked.source, target=asked.target)
        async with gateway.importing:
            with scratch_file() as spool:
                await off_the_loop(lambda: _spool(entries, spool))
                added = await owner.create(
                    lambda db, by: db.memories.add(by, name, _unspool(spool))
                )
    return _state(added)


@router.get(
    "/{name}/export",
    summary="Download a memory as TMX",
    response_class=Response,
    responses=A_FILE,
    openapi_extra=NEEDS_KEY,
)
async def export_memory(request: Request, name: str) -> Response:
    from dragoman.translating.memory.tmx import write_tmx

    owner = await accept_owner(request)
    pieces = await owner.find(lambda db, by: write_tmx(db.memories.entries(by, name)))

    async def content() -> AsyncIterator[bytes]:
        while chunk := await owner.storage.run(lambda _: b"".join(islice(pieces, _BATCH))):
            yield chunk

    return attachment(content(), f"{name}.tmx", "application/x-tmx+xml")


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError("a memory's name is up to 64 letters, digits, '.', '_' and '-'")


def _check_text(entries: Iterable[Entry]) -> None:
    if any("\0" in text for entry in entries for text in entry):
        raise InputError("an entry holds a NUL character, which cannot be stored")


def _spool(entries: Iterator[Entry], file: BinaryIO) -> None:
    """Reads all the entries into a file, from which they come back far quicker than by parsing."""
    while batch := list(islice(entries, _BATCH)):
        _check_text(batch)
        pickle.dump(batch, file)
    if not file.tell():
        raise InputError("the file holds no finished translation")


def _unspool(file: BinaryIO) -> Iterator[Entry]:
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield from pickle.load(file)


def _state(memory: MemoryInfo) -> MemoryState:
    created = timestamp(memory.created)
    return {"name": memory.name, "entry_count": memory.entry_count, "created": created}
