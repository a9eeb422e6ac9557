"""Takes jobs from the queue and translates them."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from dragoman.common.threads import off_the_loop
from dragoman.database.exceptions import DatabaseError
from dragoman.database.records import DocumentRecord
from dragoman.errors import DragomanError, EngineError, InputError
from dragoman.server.document_jobs.job_queue import JobQueue
from dragoman.server.document_jobs.job_request import JobRequest, is_for_review
from dragoman.server.http.uploads import scratch_file
from dragoman.server.metrics import Metrics
from dragoman.server.settings import ServerSettings
from dragoman.server.storage import DatabaseAccess
from dragoman.server.stored_choices import StoredChoiceFinder
from dragoman.translating.files.exclusions import Exclusions

if TYPE_CHECKING:
    from dragoman.database.database import Database
    from dragoman.translating.files.unit_translation import TranslatedUnits
    from dragoman.translating.service import TranslationService

JOBS_AT_ONCE = 4  # whoever's they are. One fills the batches
MOST_JOBS = 16  # with those of other keys, and short ones, which need not wait for these
LEASE_SECONDS = 10.0
_RENEWAL_SECONDS = 0.5  # also how often progress is stored
_POLL_SECONDS = 1  # for jobs that other replicas took in, or left
_MAX_ATTEMPTS = 3

_Running = dict[asyncio.Task[None], DocumentRecord]

logger = logging.getLogger(__name__)


@dataclass
class _ShareDone:
    share: float = 0

    def update(self, done: int, total: int) -> None:
        self.share = max(self.share, done / max(1, total))


@dataclass
class JobRunner:
    service: "TranslationService"
    settings: ServerSettings
    storage: DatabaseAccess
    queue: JobQueue
    finder: StoredChoiceFinder
    metrics: Metrics

    async def run(self) -> None:
        """Works until it is cancelled, and then puts its unfinished jobs back."""
        running: _Running = {}
        try:
            while True:
                self.queue.changed.clear()
                if self.storage.in_use:
                    try:
                        await self._start_jobs(running)
                    except DatabaseError:
                        pass  # requests report it, and the next round tries again
                    except Exception:
                        logger.exception("cannot start document jobs")
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await self.queue.changed.wait()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _start_jobs(self, running: _Running) -> None:
        await self.storage.run(lambda db: db.documents.delete_expired())
        while len(running) < MOST_JOBS and (job := await self._lease(list(running.values()))):
            running[task := asyncio.create_task(self._hold(job))] = job
            task.add_done_callback(running.pop)
            task.add_done_callback(lambda _: self.queue.changed.set())

    async def _lease(self, running: list[DocumentRecord]) -> DocumentRecord | None:
        if not self._engine_is_alive():
            return None
        unlike = running if len(running) >= JOBS_AT_ONCE else []
        return await self.storage.run(lambda db: db.documents.lease_next(LEASE_SECONDS, unlike))

    def _engine_is_alive(self) -> bool:
        return self.service.engine.status().alive

    async def _hold(self, job: DocumentRecord) -> None:
        """Renews the lease while the job is translated, and stops the work if the job is gone."""
        progress = _ShareDone()
        work = asyncio.create_task(self._attempt(job, progress))
        try:
            while not (await asyncio.wait([work], timeout=_RENEWAL_SECONDS))[0]:
                with suppress(DatabaseError):
                    if not await self.storage.run(
                        lambda db: db.documents.renew_lease(job, LEASE_SECONDS, progress.share)
                    ):
                        return
        except asyncio.CancelledError:
            await self.storage.run(lambda db: db.documents.release(job))
            raise
        finally:
            work.cancel()
            await asyncio.wait([work])

    async def _attempt(self, job: DocumentRecord, progress: _ShareDone) -> None:
        with suppress(DatabaseError):  # the lease runs out, and the job is tried again
            try:
                await self._translate(job, progress)
            except DatabaseError:
                raise
            except Exception as error:
                if isinstance(error, EngineError) and not self._engine_is_alive():
                    return  # likewise, since the fault is not the file's
                message, expires = _explain(error), time.time() + self.settings.document_seconds
                code = error.code if isinstance(error, DragomanError) else DragomanError.code
                await self.storage.run(lambda db: db.documents.fail(job, message, code, expires))
                self._report(job, "error")

    async def _translate(self, job: DocumentRecord, progress: _ShareDone) -> None:
        from dragoman.server.document_jobs.reviews import new_review
        from dragoman.translating.files.file_translation import (
            translate_file,  # it loads ONNX Runtime
        )

        if job.attempts > _MAX_ATTEMPTS:
            raise DragomanError(f"the translation was interrupted {_MAX_ATTEMPTS} times")
        asked = JobRequest.model_validate(job.request)
        options, memory = await self.finder.apply(
            job.owner,
            asked.choices,
            asked.source,
            asked.target,
            self.settings.text_options(asked.options, job.owner),
        )
        with scratch_file() as upload, scratch_file() as output:
            async for chunk in self.queue.read(job):
                upload.write(chunk)
            served = self.service.router.sources(asked.target, asked.model)
            prepared = await asked.prepare(upload, self.settings, served)
            units: list[TranslatedUnits] = []
            result = await translate_file(
                self.service,
                prepared,
                output,
                options=replace(options, segments=is_for_review(job)),
                model=asked.model,
                memory=memory,
                on_progress=progress.update,
                on_units=units.append,
                exclusions=Exclusions(asked.exclude_keys, asked.exclude_columns),
            )
            seconds, review = self.settings.document_seconds, None
            if is_for_review(job):
                review = await off_the_loop(
                    partial(new_review, job, prepared, units[0], upload, seconds)
                )
            warnings = [*job.warnings, *map(asdict, result.warnings)]

            def finish(database: "Database") -> None:
                also = partial(database.reviews.add, review=review) if review else None
                database.documents.finish(job, output, warnings, time.time() + seconds, also)

            await self.storage.run(finish)
        self.metrics.characters += job.characters
        self._report(job, "done")

    def _report(self, job: DocumentRecord, outcome: str) -> None:
        self.queue.note_end()
        self.metrics.documents[outcome] += 1
        fields = {"outcome": outcome, "caller": job.owner, "characters": job.characters}
        fields["seconds"] = round(time.time() - job.created, 3)
        logger.info("document", extra={"fields": fields})


def _explain(error: Exception) -> str:
    if not isinstance(error, InputError):
        logger.error("document failed", exc_info=error)
    if isinstance(error, DragomanError):
        return str(error)
    if isinstance(error, OSError):
        return f"the server cannot write a temporary file: {error.strerror}"
    return "internal error; the server's log has the details"
