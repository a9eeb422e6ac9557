"""Puts files into the queue, and hands back their state and their results."""

import asyncio
import hmac
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TYPE_CHECKING

import regex

from dragoman.common.threads import off_the_loop
from dragoman.database.exceptions import no_document
from dragoman.database.records import DocumentRecord, digest_of
from dragoman.errors import InputError
from dragoman.server.accounts.key_ring import Caller
from dragoman.server.accounts.usage_meter import UsageMeter
from dragoman.server.document_jobs.job_request import JobRequest
from dragoman.server.http.uploads import Upload
from dragoman.server.logs import note
from dragoman.server.settings import ServerSettings
from dragoman.server.storage import DatabaseAccess
from dragoman.server.stored_choices import StoredChoiceFinder
from dragoman.text.core.content import text_of

if TYPE_CHECKING:
    from dragoman.formats.prepared_file import PreparedFile
    from dragoman.translating.service import TranslationService

_WAITING_SECONDS = 24 * 3600  # after which a job that was never translated is deleted
_FIRST_POLL_SECONDS, _LAST_POLL_SECONDS = 0.02, 0.5
# A sentence is searched and cut in steps that let no other request run. With nine times as many
# characters, those took seconds.
_LONGEST_SENTENCE = 1_000_000
_SENTENCE = regex.compile(r"[^\p{Sentence_Terminal}\r\n]++")


class JobQueue:
    def __init__(
        self,
        settings: ServerSettings,
        storage: DatabaseAccess,
        usage: UsageMeter,
        finder: StoredChoiceFinder,
    ) -> None:
        self.changed = asyncio.Event()  # set when there may be work for this replica
        self._ended = asyncio.Event()
        self._settings = settings
        self._storage = storage
        self._usage = usage
        self._finder = finder

    async def examine(
        self,
        service: "TranslationService",
        caller: Caller,
        asked: JobRequest,
        upload: Upload,
        secret: str,
    ) -> DocumentRecord:
        """Makes a job, having checked all that can be checked without translating."""
        served = service.router.sources(asked.target, asked.model)
        asked, characters = await self._settle(asked, upload, served)
        service.router.steps(asked.source, asked.target, asked.model)
        options = self._settings.text_options(asked.options, caller.name)
        service.check_guidance(asked.source, asked.target, asked.model, options)
        await self._finder.apply(caller.name, asked.choices, asked.source, asked.target, options)
        return DocumentRecord(
            id=secrets.token_hex(16).upper(),
            owner=caller.name,
            secret=digest_of(secret),
            request=asked.model_dump(),
            characters=characters,
            size=upload.size,
            created=time.time(),
            expires=time.time() + _WAITING_SECONDS,
        )

    async def add(self, job: DocumentRecord, caller: Caller, upload: Upload) -> None:
        """Stores a job, and charges for it."""
        room = self._settings.document_bytes
        async with self._usage.reserving(caller, job.characters):
            await self._storage.run(lambda db: db.documents.add(job, upload.stream, room))
        self.changed.set()

    async def find(self, id: str, *, owner: str | None, secret: str = "") -> DocumentRecord:
        """Someone else's job looks like none. With no `owner`, the secret alone is enough."""
        if not self._storage.in_use:
            raise no_document()
        job = await self._storage.run(lambda db: db.documents.get(id))
        if owner not in (None, job.owner) or not hmac.compare_digest(job.secret, digest_of(secret)):
            raise no_document()
        return job

    async def wait(self, job: DocumentRecord, seconds: float) -> DocumentRecord:
        """Gives the job's state once it has ended, on any replica, or else after `seconds`."""
        id, end, pause = job.id, time.monotonic() + seconds, _FIRST_POLL_SECONDS
        while not job.has_ended and time.monotonic() < end:
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._ended.wait()
            pause = min(pause * 1.5, _LAST_POLL_SECONDS)
            job = await self._storage.run(lambda db: db.documents.get(id))
        return job

    def note_end(self) -> None:
        """Wakes those who `wait`, since a job of this replica has ended."""
        self._ended.set()
        self._ended.clear()

    async def read(self, job: DocumentRecord) -> AsyncIterator[bytes]:
        """Gives the job's file in pieces: its result if it is done, and otherwise the upload."""
        position, left = 0, job.size
        while left > 0:
            chunk = await self._chunk(job.id, position)
            position, left = position + 1, left - len(chunk)
            yield chunk

    async def delete(self, job: DocumentRecord) -> None:
        """Whichever replica works on the job stops when it next renews its lease."""
        await self._storage.run(lambda db: db.documents.delete(job.id))

    async def withdraw(self, job: DocumentRecord) -> None:
        """Deletes a job that its client never heard of, and so must not pay for."""
        await self._storage.run(lambda db: db.documents.delete(job.id, unseen=True))

    async def _chunk(self, id: str, position: int) -> bytes:
        return await self._storage.run(lambda db: db.documents.chunk(id, position))

    async def _settle(
        self, asked: JobRequest, upload: Upload, served: set[str]
    ) -> tuple[JobRequest, int]:
        """Settles the file's format and language, and counts its characters."""
        if not (asked.name or asked.format):
            raise InputError("the file needs a name, by which its format is known")
        prepared = await asked.prepare(upload.stream, self._settings, served)
        characters = await off_the_loop(lambda: _count_characters(prepared))
        note(characters=characters)
        settled = {
            "source": prepared.source,
            "format": prepared.format.name,
            "is_mixed": bool(prepared.file.other_languages),
        }
        return asked.model_copy(update=settled), characters


def _count_characters(prepared: "PreparedFile") -> int:
    """Refuses a file that would hold up everyone else."""
    for unit in prepared.document.units:
        if len(text := text_of(unit.content)) > _LONGEST_SENTENCE and any(
            each.end() - each.start() > _LONGEST_SENTENCE for each in _SENTENCE.finditer(text)
        ):
            message = f"has over {_LONGEST_SENTENCE:,} characters without a full stop or a line end"
            raise InputError(f"{prepared.file.name}: {unit.place} {message}", code="too_large")
    return prepared.characters
