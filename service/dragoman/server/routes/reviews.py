"""A translated file's review: its sentences, their corrections, and the file with those."""

import json
from collections.abc import AsyncIterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

from fastapi import APIRouter, Request, Response

from dragoman.common.threads import off_the_loop
from dragoman.database.exceptions import NotFoundError, no_review, no_sentence
from dragoman.database.records import DocumentRecord
from dragoman.formats.table import INLINE
from dragoman.server.accounts.callers import caller_of
from dragoman.server.accounts.key_ring import ANYONE
from dragoman.server.document_jobs.job_request import REVIEW_SECRET, JobRequest
from dragoman.server.gateway import gateway_of
from dragoman.server.http.parameters import Body, NoParameters
from dragoman.server.http.replies import attachment, json_response
from dragoman.server.http.senders import sender_of
from dragoman.server.http.uploads import scratch_file
from dragoman.server.routes import review_fields as fields
from dragoman.server.routes.file_requests import find_job, reading_file
from dragoman.server.routes.memory_fields import Id, check_name, read_id
from dragoman.server.routes.openapi import (
    A_FILE,
    NEEDS_KEY,
    describe_body,
    describe_errors,
    describe_query,
)
from dragoman.server.routes.ownership import editor_of
from dragoman.text.results import TextWarning

if TYPE_CHECKING:
    from dragoman.database.database import Database

router = APIRouter(prefix="/reviews", tags=["Reviews"], responses=describe_errors())

_ALTERNATIVES = 3  # beside the best
_CHUNK_BYTES = 2**20
_WARNINGS_IN_A_HEADER, _LONGEST_WARNING = 5, 200


@router.get(
    "",
    summary="List the reviews that have been changed",
    openapi_extra=describe_query(fields.ListRequest),
)
async def list_reviews(request: Request) -> fields.Reviews:
    """The latest come first. Without keys an id is a secret, so only those named are listed."""
    gateway = gateway_of(request)
    asked = await gateway.accept(request, fields.ListRequest, is_poll=True)
    caller, ids = caller_of(request), None
    if caller is ANYONE:
        sender_of(request).require_known_host()
        ids = asked.ids.split(",")

    def find(database: "Database") -> list[fields.ReviewState]:
        found = database.reviews.latest(caller.name, ids)
        return [fields.review_state(each, database.reviews.count(each.id)) for each in found]

    return {"reviews": await gateway.storage.run(find) if gateway.storage.in_use else []}


@router.get("/{id}", summary="Ask how far a review has come", openapi_extra=NEEDS_KEY)
async def review_state(request: Request, id: str) -> fields.ReviewState:
    review, _ = await _find(request, id, NoParameters)
    counts = await gateway_of(request).storage.run(lambda db: db.reviews.count(id))
    return fields.review_state(review, counts)


@router.get(
    "/{id}/sentences",
    summary="List a review's sentences",
    response_model=fields.Sentences,
    openapi_extra=describe_query(fields.SentencesRequest),
)
async def list_sentences(request: Request, id: str) -> Response:
    _, asked = await _find(request, id, fields.SentencesRequest)

    def read(database: "Database") -> Response:
        found = database.reviews.page(id, asked.cursor, asked.limit + 1, doubtful=asked.doubtful)
        cursor = found.pop().number if len(found) > asked.limit else None
        sentences = list(map(fields.sentence_state, found))
        return json_response({"sentences": sentences, "next_cursor": cursor})

    return await gateway_of(request).storage.run(read)


@router.patch(
    "/{id}",
    summary="Correct and approve sentences",
    openapi_extra=describe_body(fields.ReviewChange, forms=False),
)
async def change_review(request: Request, id: str) -> fields.Refusals:
    """Each sentence is stored or refused by itself. Any call keeps the review for longer."""
    from dragoman.server.document_jobs.reviews import Change, correct

    gateway = gateway_of(request)
    review, asked = await _find(request, id, fields.ReviewChange)
    if asked.memory:
        editor_of(request)
        check_name(asked.memory)
    changes = {
        each.number: Change(each.translation, each.approved, each.was, each.seen)
        for each in asked.sentences
    }
    seconds = gateway.settings.review_seconds
    faults = await gateway.storage.run(
        lambda db: correct(db, review, changes, asked.memory, seconds)
    )
    return {"refused": [fields.refusal(number, *fault) for number, fault in faults.items()]}


@router.get(
    "/{id}/sentences/{number}/alternatives",
    summary="Give other translations of a sentence",
    openapi_extra=NEEDS_KEY,
)
async def list_alternatives(request: Request, id: str, number: Id) -> fields.Alternatives:
    """They cost no quota, since the sentence has been paid for."""
    from dragoman.postediting.alternatives import AlternativeRequest
    from dragoman.server.document_jobs.reviews import corrected

    gateway = gateway_of(request)
    review, _ = await _find(request, id, NoParameters, is_poll=False)
    wanted = [min(read_id(number), 2**31 - 1)]
    if not (found := await gateway.storage.run(lambda db: db.reviews.numbered(id, wanted))):
        raise no_sentence()
    asked = JobRequest.model_validate(review.request)
    sentence = corrected(found[0]).sentence
    source = AlternativeRequest(sentence)
    options = replace(
        gateway.settings.text_options(asked.options, review.owner),
        format=INLINE.name,
        alternatives=_ALTERNATIVES,
        beam_size=None,
        quality=False,
    )
    with gateway.working_on(request, [source.text]):
        with suppress(NotFoundError):  # a glossary may have been deleted since
            terms = asked.choices._replace(memory="")
            options, _memory = await gateway.finder.apply(
                review.owner, terms, asked.source, asked.target, options
            )
        [result] = await gateway.service.translate(
            [source.text],
            source=sentence.language or asked.source,
            target=asked.target,
            model=asked.model,
            options=options,
        )
    return {"alternatives": list(map(list, source.read([result.text, *result.alternatives])))}


@router.get(
    "/{id}/result",
    summary="Download the file with its corrections",
    response_class=Response,
    responses=A_FILE,
    openapi_extra=NEEDS_KEY,
)
async def review_result(request: Request, id: str) -> Response:
    """The header `X-Warnings` has, as JSON, the first few warnings that writing it has raised."""
    from dragoman.server.document_jobs.reviews import write_result

    gateway = gateway_of(request)
    review, _ = await _find(request, id, NoParameters, is_poll=False)
    asked = JobRequest.model_validate(review.request)
    with ExitStack() as unless_sent, scratch_file() as upload:
        output = unless_sent.enter_context(scratch_file())
        async with reading_file(request, review.size):
            draft, records = await gateway.storage.run(
                lambda db: (db.reviews.draft(id, upload), db.reviews.all(id))
            )
            prepared = await asked.prepare(upload, gateway.settings)
            of_reading = set(prepared.warnings)
            await off_the_loop(lambda: write_result(prepared, draft, records, output))
        unless_sent.pop_all()
    response = attachment(_read(output), asked.result_name, asked.media_type, output.seek(0, 2))
    response.headers["x-warnings"] = _header([w for w in prepared.warnings if w not in of_reading])
    return response


@router.delete("/{id}", status_code=204, summary="Delete a review", openapi_extra=NEEDS_KEY)
async def delete_review(request: Request, id: str) -> None:
    review, _ = await _find(request, id, NoParameters)
    await gateway_of(request).jobs.delete(review)


async def _find(
    request: Request, id: str, model: type[Body], *, is_poll: bool = True
) -> tuple[DocumentRecord, Body]:
    """What needs no model and reads no file is spared by the rate limit, so that no edit waits."""
    gateway = gateway_of(request)
    asked = await gateway.accept(request, model, is_poll=is_poll)
    try:
        return await find_job(request, id, REVIEW_SECRET), asked
    except NotFoundError:
        raise no_review() from None


async def _read(file: BinaryIO) -> AsyncIterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def _header(warnings: list[TextWarning]) -> str:
    return json.dumps(
        [
            {
                "code": w.code,
                "message": w.message[:_LONGEST_WARNING],
                "place": w.place[:_LONGEST_WARNING],
            }
            for w in warnings[:_WARNINGS_IN_A_HEADER]
        ]
    )
