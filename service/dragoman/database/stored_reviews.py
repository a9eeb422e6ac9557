"""Stores reviews: a translated file's sentences, and what a person has made of each."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict
from typing import Any, BinaryIO

from sqlalchemy import ColumnElement, Connection, func, insert, select, true, update

from dragoman.database.exceptions import no_review
from dragoman.database.records import (
    DocumentRecord,
    NewReview,
    ReviewCounts,
    SentenceRecord,
)
from dragoman.database.schema import document_chunks as chunks
from dragoman.database.schema import documents, reviews
from dragoman.database.schema import review_sentences as sentences
from dragoman.database.stored_documents import DOCUMENT_COLUMNS, is_expired, record_of, write_file
from dragoman.database.transactions import Connections

_MOST_LISTED = 200
_RECORDS = select(*sentences.c["number", "sentence", "correction", "approved", "memory"])


class StoredReviews:
    """Whoever calls it has found the review among the documents, and so checked its owner."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    @staticmethod
    def add(connection: Connection, review: NewReview) -> None:
        """Stores a review within the transaction that finishes its job."""
        id = review.document.id
        connection.execute(insert(documents), asdict(review.document))
        write_file(connection, id, review.upload)
        row = {"id": id, "version": review.version, "draft": review.draft}
        connection.execute(insert(reviews), row)
        rows = [
            {
                "review_id": id,
                "number": n,
                "sentence": each,
                "doubtful": doubtful,
                "approved": False,
            }
            for n, (each, doubtful) in enumerate(review.sentences)
        ]
        if rows:
            connection.execute(insert(sentences), rows)

    def latest(self, owner: str, ids: Collection[str] | None) -> list[DocumentRecord]:
        """Lists an owner's reviews that have been begun, or those of them that `ids` names."""
        query = select(*DOCUMENT_COLUMNS).join(reviews).where(documents.c.owner == owner)
        query = query if ids is None else query.where(documents.c.id.in_(ids))
        query = query.where(~is_expired(), documents.c.started.is_not(None)).order_by(
            documents.c.created.desc()
        )
        with self._connections.reading() as connection:
            return list(map(record_of, connection.execute(query.limit(_MOST_LISTED))))

    def count(self, id: str) -> ReviewCounts:
        kinds = sentences.c.doubtful, sentences.c.correction.is_not(None), sentences.c.approved
        query = select(func.count(), *(func.count().filter(kind) for kind in kinds))
        with self._connections.reading() as connection:
            return ReviewCounts._make(
                connection.execute(query.where(sentences.c.review_id == id)).one()
            )

    def page(self, id: str, first: int, limit: int, *, doubtful: bool) -> list[SentenceRecord]:
        which = sentences.c.number >= first
        return self._read(id, which & sentences.c.doubtful if doubtful else which, limit)

    def numbered(self, id: str, numbers: Collection[int]) -> list[SentenceRecord]:
        return self._read(id, sentences.c.number.in_(numbers))

    def all(self, id: str) -> list[SentenceRecord]:
        return self._read(id, true())

    def change(
        self,
        id: str,
        changes: Mapping[int, SentenceRecord],
        is_stale: Callable[[SentenceRecord], bool],
        expires: float,
    ) -> list[SentenceRecord]:
        """Stores the changes together, and keeps the review until `expires`.

        It leaves out those whose stored sentence `is_stale`, and returns these sentences.
        """
        with self._connections.writing() as connection:
            kept = update(documents).where(documents.c.id == id).values(expires=expires)
            kept = kept.values(started=func.coalesce(documents.c.started, time.time()))
            if not connection.execute(kept).rowcount:  # which also locks the review
                raise no_review()
            stale = []
            for stored in _read(connection, id, sentences.c.number.in_(list(changes))):
                if is_stale(stored):
                    stale.append(stored)
                    continue
                number, _, correction, approved, _ = changes[stored.number]
                own = update(sentences).filter_by(review_id=id, number=number)
                connection.execute(
                    own.values(correction=correction, approved=approved, memory=None)
                )
            return stale

    def mark(self, id: str, numbers: Collection[int], memory: str) -> None:
        """Records that approved sentences have been given to a memory."""
        which = sentences.c.review_id == id, sentences.c.number.in_(numbers), sentences.c.approved
        with self._connections.writing(durable=False) as connection:
            connection.execute(update(sentences).where(*which).values(memory=memory))

    def draft(self, id: str, upload: BinaryIO) -> dict[str, Any]:
        """Gives the draft, and copies the file that it was made from."""
        pieces = select(chunks.c.data).where(chunks.c.document_id == id)
        with self._connections.reading() as connection:
            position = 0
            while (data := connection.scalar(pieces.filter_by(position=position))) is not None:
                upload.write(data)
                position += 1
            draft = connection.scalar(select(reviews.c.draft).where(reviews.c.id == id))
        if draft is None:  # read last, so the file was whole if it is still there
            raise no_review()
        return dict(draft)

    def _read(
        self, id: str, which: ColumnElement[bool], limit: int | None = None
    ) -> list[SentenceRecord]:
        with self._connections.reading() as connection:
            return _read(connection, id, which, limit)


def _read(
    connection: Connection, id: str, which: ColumnElement[bool], limit: int | None = None
) -> list[SentenceRecord]:
    query = _RECORDS.where(sentences.c.review_id == id, which).order_by(sentences.c.number)
    return [SentenceRecord(*row) for row in connection.execute(query.limit(limit))]
