"""Makes a review of a finished job, takes in its corrections, and writes its file."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from pydantic_core import to_json

from dragoman.common.languages import standard_tag
from dragoman.database.exceptions import StaleEditError, no_sentence, unseen
from dragoman.database.records import (
    DocumentRecord,
    EntryRecord,
    NewReview,
    SentenceRecord,
    digest_of,
)
from dragoman.errors import InputError
from dragoman.formats.prepared_file import PreparedFile
from dragoman.postediting.chips import joined
from dragoman.postediting.corrections import Corrected, check, entry_of
from dragoman.postediting.draft import Draft, make_draft, mark_approved, write_draft
from dragoman.postediting.sentences import VERSION, Pieces, Sentence
from dragoman.server.document_jobs.job_request import REVIEW_SECRET, JobRequest, review_id
from dragoman.translating.files.unit_translation import TranslatedUnits
from dragoman.translating.memory.entries import Entry

if TYPE_CHECKING:
    from dragoman.database.database import Database


class Change(NamedTuple):
    translation: Pieces | None  # None: the machine's
    approved: bool
    was: Pieces | None  # the translation that it may replace. None: any
    seen: Mapping[str, str]  # others' entries in the memory, that it may replace


class Fault(NamedTuple):
    error: InputError
    stored: Pieces | None = None  # the sentence's translation, if the change was stale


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


def write_result(
    prepared: PreparedFile,
    draft: Mapping[str, object],
    records: Sequence[SentenceRecord],
    output: BinaryIO,
) -> None:
    corrections = (corrected(each) for each in records if each.correction)
    write_draft(prepared, Draft.model_validate(draft), corrections, output)
    mark_approved(prepared, ((corrected(each).sentence, each.approved) for each in records), output)


def correct(
    database: "Database",
    review: DocumentRecord,
    changes: Mapping[int, Change],
    memory: str | None,
    seconds: float,
) -> dict[int, Fault]:
    """Store each change that is valid and loses nothing, and give the faults of the others.

    The memory is written last. If that fails, sending the changes again does no harm.
    """
    records = {each.number: each for each in database.reviews.numbered(review.id, list(changes))}
    faults: dict[int, Fault] = {}
    valid: dict[int, SentenceRecord] = {}
    for number, change in changes.items():
        try:
            valid[number] = _changed(records.get(number), change)
        except InputError as error:
            faults[number] = Fault(error)

    def is_stale(stored: SentenceRecord) -> bool:
        was, new = changes[stored.number].was, corrected(valid[stored.number]).pieces
        return was is not None and corrected(stored).pieces not in (joined(was), new)

    for stored in database.reviews.change(review.id, valid, is_stale, time.time() + seconds):
        stale = StaleEditError("the sentence has been changed elsewhere since you read it")
        faults[stored.number] = Fault(stale, corrected(stored).pieces)
        del valid[stored.number]
    if memory and (approved := {n: each for n, each in valid.items() if each.approved}):
        faults |= _remember(database, review, approved, changes, memory)
    return faults


def _changed(record: SentenceRecord | None, change: Change) -> SentenceRecord:
    if record is None:
        raise no_sentence()
    sentence = Sentence.model_validate(record.sentence)
    pieces = None if change.translation is None else joined(change.translation)
    if pieces == sentence.translation:
        pieces = None
    if pieces is not None:
        check(sentence, pieces)
    return record._replace(correction=pieces, approved=change.approved)


def _remember(
    database: "Database",
    review: DocumentRecord,
    approved: Mapping[int, SentenceRecord],
    changes: Mapping[int, Change],
    memory: str,
) -> dict[int, Fault]:
    """Put sentences into a memory, unless they would replace a colleague's entry unseen."""
    asked = JobRequest.model_validate(review.request)
    languages = standard_tag(asked.source), standard_tag(asked.target)
    numbers: dict[Entry, list[int]] = defaultdict(list)
    shown: dict[Entry, set[str]] = defaultdict(set)
    for group in _approved_groups(database, review, approved):
        if entry := entry_of(list(map(corrected, group)), languages):
            own = [each.number for each in group if each.number in approved]
            numbers[entry] += own
            shown[entry].update(*(changes[number].seen.values() for number in own))
            drafts = [corrected(each._replace(correction=None)) for each in group]
            if drafted := entry_of(drafts, languages):
                shown[entry].add(drafted.target)

    def may_replace(entry: Entry, old: EntryRecord) -> bool:
        return (old.author or "") == review.owner or old.entry.target in shown[entry]

    held = database.entries.offer(review.owner, memory, list(numbers), may_replace)
    faults = {
        number: Fault(unseen(old.entry.source, old.entry.target, old.author))
        for entry, old in held.items()
        for number in numbers[entry]
    }
    database.reviews.mark(review.id, list(approved.keys() - faults), memory)
    return faults


def _approved_groups(
    database: "Database", review: DocumentRecord, changed: Mapping[int, SentenceRecord]
) -> list[list[SentenceRecord]]:
    """Gather the sentences that make one entry together: a message's branches, or twins."""
    groups: dict[Sequence[int], list[SentenceRecord]] = {}
    for number, record in changed.items():
        sentence = corrected(record).sentence
        message = sentence.message
        numbers = range(message.first, message.last + 1) if message else (*sentence.twins, number)
        if numbers not in groups:
            stored = database.reviews.numbered(review.id, numbers) if numbers[1:] else [record]
            groups[numbers] = [changed.get(each.number, each) for each in stored]
    return [group for group in groups.values() if all(each.approved for each in group)]
