"""Stores document jobs and their files, as a queue that any replica can work from.

A replica leases a job and renews the lease as it works. If it dies, another takes the job over.
A job's characters are charged when it is stored, and given back if it ends without a result.
"""

import time
from collections.abc import Callable, Collection
from dataclasses import asdict, fields, replace
from typing import Any, BinaryIO

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from dragoman.database.exceptions import StorageFullError, no_document
from dragoman.database.records import DocumentRecord, month_of
from dragoman.database.schema import document_chunks as chunks
from dragoman.database.schema import documents
from dragoman.database.stored_usage import add_usage
from dragoman.database.transactions import Connections
from dragoman.errors import InputError

CHUNK_BYTES = 2**20

_ROW_BYTES = 2**14  # counted beside each file, so that empty ones are bounded too
_SHORT_CHARACTERS = 50_000  # a job of up to this many need not wait for its owner's longer ones
DOCUMENT_COLUMNS = documents.c[tuple(field.name for field in fields(DocumentRecord))]


class StoredDocuments:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def add(self, job: DocumentRecord, file: BinaryIO, room: int) -> None:
        """Stores a job, if `room` bytes hold all the files.

        A key may take only as much as it leaves free, so that none can fill the room alone.
        """
        largest = room // 2 if job.owner else room
        if job.size > largest:
            raise InputError(f"the file is over {largest:,} bytes, the most that can be stored")
        taken = select(func.coalesce(func.sum(documents.c.size + _ROW_BYTES), 0))
        with self._connections.writing(alone=True) as connection:
            free = room - connection.execute(taken).scalar_one() - job.size
            if free < 0:
                raise StorageFullError("the room for documents is full; delete some, or try later")
            own = taken.where(documents.c.owner == job.owner)
            if job.owner and connection.execute(own).scalar_one() + job.size > free:
                raise StorageFullError(
                    "this key's share of the room for documents is full; delete some, or try later"
                )
            connection.execute(insert(documents), asdict(job))
            write_file(connection, job.id, file)
            add_usage(connection, {(month_of(job.created), job.owner): job.characters})

    def get(self, id: str) -> DocumentRecord:
        query = select(*DOCUMENT_COLUMNS).where(documents.c.id == id, ~is_expired())
        with self._connections.reading() as connection:
            if (row := connection.execute(query).first()) is None:
                raise no_document()
        return record_of(row)

    def chunk(self, id: str, position: int) -> bytes:
        """Reads a piece of a job's file: the result once it is done, or else the upload."""
        query = select(chunks.c.data).where(chunks.c.document_id == id)
        with self._connections.reading() as connection:
            data = connection.scalar(query.where(chunks.c.position == position))
        if data is None:
            raise no_document()
        return bytes(data)

    def delete(self, id: str, *, unseen: bool = False) -> None:
        """A job that is done stays charged, unless its result was `unseen`."""
        with self._connections.writing() as connection:
            gone = delete(documents).where(documents.c.id == id).returning(*DOCUMENT_COLUMNS)
            row = connection.execute(gone).first()
            if row and row.status != "error" and (unseen or row.status != "done"):
                _refund(connection, record_of(row))

    def delete_expired(self) -> None:
        with self._connections.reading() as connection:
            ids = connection.scalars(select(documents.c.id).where(is_expired())).all()
        for id in ids:
            self.delete(id)

    def lease_next(
        self, seconds: float, unlike: Collection[DocumentRecord] = ()
    ) -> DocumentRecord | None:
        """Takes the oldest waiting job, of the owner who has the fewest being translated.

        It differs from each job of `unlike`: in its owner, or in being short beside a long one.
        """
        now, others = time.time(), documents.alias()
        abandoned = (documents.c.status == "translating") & (documents.c.leased_until < now)
        waiting = (documents.c.status == "queued") | abandoned
        for job in unlike:
            differs = documents.c.owner != job.owner
            if job.characters > _SHORT_CHARACTERS:
                differs |= documents.c.characters <= _SHORT_CHARACTERS
            waiting &= differs
        running = select(func.count()).where(others.c.status == "translating")
        running = running.where(others.c.owner == documents.c.owner)
        order = running.scalar_subquery(), documents.c.created
        with self._connections.reading() as connection:
            id = connection.scalar(select(documents.c.id).where(waiting).order_by(*order).limit(1))
        if id is None:
            return None
        lease = update(documents).where(documents.c.id == id, waiting).returning(*DOCUMENT_COLUMNS)
        lease = lease.values(status="translating", attempts=documents.c.attempts + 1, progress=0)
        with self._connections.writing() as connection:
            row = connection.execute(lease.values(started=now, leased_until=now + seconds)).first()
        return self.lease_next(seconds, unlike) if row is None else record_of(row)

    def renew_lease(self, job: DocumentRecord, seconds: float, progress: float) -> bool:
        """False if the job was deleted or taken over, so that the work should stop."""
        with self._connections.writing() as connection:
            return _update(connection, job, leased_until=time.time() + seconds, progress=progress)

    def release(self, job: DocumentRecord) -> None:
        """Puts a job back in the queue, as if this attempt had not been made."""
        with self._connections.writing() as connection:
            _update(connection, job, status="queued", progress=0, attempts=job.attempts - 1)

    def finish(
        self,
        job: DocumentRecord,
        result: BinaryIO,
        warnings: list[dict[str, Any]],
        expires: float,
        also: Callable[[Connection], None] | None = None,
    ) -> None:
        """`also` runs in the same transaction, unless the job is gone."""
        outcome = {"status": "done", "progress": 1, "warnings": warnings, "expires": expires}
        with self._connections.writing() as connection:
            if _update(connection, job, size=result.seek(0, 2), **outcome):
                write_file(connection, job.id, result)
                if also:
                    also(connection)

    def fail(self, job: DocumentRecord, error: str, code: str, expires: float) -> None:
        outcome = {"status": "error", "error": error.replace("\0", ""), "expires": expires}
        with self._connections.writing() as connection:
            if _update(connection, job, size=0, error_code=code, **outcome):
                connection.execute(delete(chunks).where(chunks.c.document_id == job.id))
                _refund(connection, job)


def is_expired() -> ColumnElement[bool]:
    """A job that is being worked on does not expire."""
    now = time.time()
    is_leased = (documents.c.status == "translating") & (documents.c.leased_until >= now)
    return (documents.c.expires < now) & ~is_leased


def _update(connection: Connection, job: DocumentRecord, **columns: Any) -> bool:
    """Changes a job, if this attempt still holds it."""
    held = update(documents).where(documents.c.id == job.id, documents.c.status == "translating")
    held = held.where(documents.c.attempts == job.attempts)
    return bool(connection.execute(held.values(**columns)).rowcount)


def write_file(connection: Connection, id: str, file: BinaryIO) -> None:
    connection.execute(delete(chunks).where(chunks.c.document_id == id))
    file.seek(0)
    for position, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
        connection.execute(insert(chunks), {"document_id": id, "position": position, "data": data})


def _refund(connection: Connection, job: DocumentRecord) -> None:
    add_usage(connection, {(month_of(job.created), job.owner): -job.characters})


def record_of(row: Row[Any]) -> DocumentRecord:
    record = DocumentRecord(**row._asdict())
    return replace(record, warnings=tuple(record.warnings))
