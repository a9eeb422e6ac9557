"""Named translation memories: list, import, export and delete."""

import math
import pickle
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from itertools import islice
from typing import BinaryIO

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from dragoman.common.threads import off_the_loop
from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.server.gateway import gateway_of
from dragoman.server.http.deadlines import Deadline, Deadlines
from dragoman.server.http.replies import attachment
from dragoman.server.http.uploads import Upload, scratch_file
from dragoman.server.logs import note
from dragoman.server.routes.fields import StoredLanguage
from dragoman.server.routes.file_requests import accept_file
from dragoman.server.routes.memory_fields import MemoryState, check_name, memory_state
from dragoman.server.routes.openapi import (
    A_FILE,
    NEEDS_KEY,
    describe_errors,
    describe_upload,
)
from dragoman.server.routes.ownership import accept_editor, accept_owner, editor_of
from dragoman.server.settings import ServerSettings
from dragoman.text.results import TextWarning
from dragoman.translating.memory.entries import Entry

router = APIRouter(prefix="/memories", tags=["Memories"], responses=describe_errors())

_BATCH = 2_000


class ImportRequest(BaseModel):
    source: StoredLanguage | None = Field(None, description="If the file doesn't say, as in PO.")
    target: StoredLanguage | None = Field(None, description="If the file doesn't say.")


class Imported(MemoryState):
    warnings: list[TextWarning]  # of encodings that were guessed


@router.get("", summary="List the memories", openapi_extra=NEEDS_KEY)
async def list_memories(request: Request) -> list[MemoryState]:
    found = await (await accept_owner(request)).list(lambda db, owner: db.memories.all(owner))
    return [memory_state(each) for each in found]


@router.get("/{name}", summary="Describe a memory", openapi_extra=NEEDS_KEY)
async def describe_memory(request: Request, name: str) -> MemoryState:
    return memory_state(
        await (await accept_owner(request)).find(lambda db, by: db.memories.get(by, name))
    )


@router.delete("/{name}", status_code=204, summary="Delete a memory", openapi_extra=NEEDS_KEY)
async def delete_memory(request: Request, name: str) -> None:
    await (await accept_editor(request)).find(lambda db, owner: db.memories.delete(owner, name))
    note(memory=name)


@router.post(
    "/{name}/import",
    summary="Add TMX, PO or XLIFF, or any file and its translation, to a memory",
    openapi_extra=describe_upload(ImportRequest, also="translation"),
)
async def import_memory(request: Request, name: str) -> Imported:
    """All of the file is stored or, if it is refused, abandoned or killed, none of it."""
    gateway = gateway_of(request)
    check_name(name)
    limit = gateway.settings.max_import_bytes
    async with accept_file(request, ImportRequest, limit) as (asked, upload):
        owner = editor_of(request)
        guesses: list[str] = []
        entries = _read(upload, asked, gateway.settings, guesses.append)
        # It may take any time. If its client leaves, the spool is closed, which undoes the import.
        with Deadline(Deadlines(math.inf), request), scratch_file() as spool:
            async with gateway.import_turns.take(owner.name, upload.size):
                await off_the_loop(lambda: _spool(entries, spool))
                added = await owner.create(
                    lambda db, by: db.memories.add(by, name, _unspool(spool))
                )
    warnings = [TextWarning("encoding_guessed", each, "whole file") for each in guesses]
    return {**memory_state(added), "warnings": warnings}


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


def _read(
    upload: Upload, asked: ImportRequest, settings: ServerSettings, warn: Callable[[str], None]
) -> Iterator[Entry]:
    from dragoman.translating.memory.importing import read_entries
    from dragoman.translating.memory.paired_files import PairedFiles

    source, target, other = asked.source, asked.target, upload.translation
    if other is None:
        yield from read_entries(upload.stream, upload.name, source=source, target=target, warn=warn)
        return
    if not (source and target):
        raise InputError("a file with its translation needs their languages, as source and target")
    pair = PairedFiles(source, target, settings.file_limits, warn)
    yield from pair.read(upload.name, other.name, upload.stream, other.stream)


def _check_text(entries: Iterable[Entry]) -> None:
    if any("\0" in text for entry in entries for text in entry):
        raise InputError("an entry holds a NUL character, which cannot be stored")


def _spool(entries: Iterator[Entry], file: BinaryIO) -> None:
    """Reads all the entries into a file, from which they come back far quicker than by parsing."""
    while batch := list(islice(entries, _BATCH)):
        checkpoint()
        _check_text(batch)
        pickle.dump(batch, file)
    if not file.tell():
        raise InputError("the file holds no finished translation")


def _unspool(file: BinaryIO) -> Iterator[Entry]:
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield from pickle.load(file)
