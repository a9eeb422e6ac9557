"""Makes a review of a finished job, takes in its corrections, and writes its file."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from pydantic_core import to_json

from dragoman.common.languages import standard_tag
from dragoman.database.exceptions import no_sentence
from dragoman.database.records import DocumentRecord, NewReview, SentenceRecord, digest_of
from dragoman.errors import InputError
from dragoman.formats.prepared_file import PreparedFile
from dragoman.postediting.chips import joined
from dragoman.postediting.corrections import Corrected, check, entry_of
from dragoman.postediting.draft import make_draft
from dragoman.postediting.sentences import VERSION, Pieces, Sentence
from dragoman.server.document_jobs.job_request import REVIEW_SECRET, JobRequest, review_id
from dragoman.translating.files.unit_translation import TranslatedUnits
from dragoman.translating.memory.entries import Entry

if TYPE_CHECKING:
    from dragoman.database.database import Database


class Change(NamedTuple):
    translation: Pieces | None  # None: the machine's
    approved: bool


def new_review(
    job: DocumentRecord,
    prepared: PreparedFile,
    translated: TranslatedUnits,
    upload: BinaryIO,
    seconds: float,
) -> NewReview:
    """It is stored as a document whose file is the upload, and that no other route finds."""
    draft, sentences = make_draft(prepared, translated)
    rows = [(each.model_dump(exclude_defaults=True), each.is_doubtful) for each in sentences]
    stored = draft.model_dump(mode="json")
    document = replace(
        job,
        id=review_id(job),
        secret=digest_of(REVIEW_SECRET),
        status="done",
        started=None,  # until its first change
        expires=time.time() + seconds,
        size=job.size + len(to_json([stored, rows])),
    )
    return NewReview(document, upload, VERSION, stored, rows)


def corrected(record: SentenceRecord) -> Corrected:
    sentence = Sentence.model_validate(record.sentence)
    return Corrected(sentence, record.correction or sentence.translation)


def correct(
    database: "Database",
    review: DocumentRecord,
    changes: Mapping[int, Change],
    memory: str | None,
    seconds: float,
) -> dict[int, InputError]:
    """Store each change that is valid, and give the faults of the others.

    The memory is written first. If the rest fails, sending the changes again does no harm.
    """
    records = {each.number: each for each in database.reviews.numbered(review.id, list(changes))}
    refused: dict[int, InputError] = {}
    valid: dict[int, SentenceRecord] = {}
    for number, change in changes.items():
        try:
            valid[number] = _changed(records.get(number), change, memory)
        except InputError as error:
            refused[number] = error
    if memory and (entries := _entries(database, review, valid)):
        database.memories.add(review.owner, memory, entries)
    database.reviews.change(review.id, valid.values(), time.time() + seconds)
    return refused


def _changed(record: SentenceRecord | None, change: Change, memory: str | None) -> SentenceRecord:
    if record is None:
        raise no_sentence()
    sentence = Sentence.model_validate(record.sentence)
    pieces = None if change.translation is None else joined(change.translation)
    if pieces == sentence.translation:
        pieces = None
    if pieces is not None:
        check(sentence, pieces)
    memory = memory if change.approved else None
    return record._replace(correction=pieces, approved=change.approved, memory=memory)


def _entries(
    database: "Database", review: DocumentRecord, changed: Mapping[int, SentenceRecord]
) -> list[Entry]:
    asked = JobRequest.model_validate(review.request)
    languages = standard_tag(asked.source), standard_tag(asked.target)
    groups: dict[Sequence[int], list[SentenceRecord]] = {}  # that make one entry together
    for number, record in changed.items():
        sentence = corrected(record).sentence
        message = sentence.message
        numbers = range(message.first, message.last + 1) if message else (*sentence.twins, number)
        if numbers not in groups:
            stored = database.reviews.numbered(review.id, numbers) if numbers[1:] else [record]
            groups[numbers] = [changed.get(each.number, each) for each in stored]
    approved = (group for group in groups.values() if all(each.approved for each in group))
    entries = (entry_of(list(map(corrected, group)), languages) for group in approved)
    return list(filter(None, entries))
