"""Whole files: our own `/documents`, and LibreTranslate's `/translate_file` with its link."""

import math
import secrets
from typing import Annotated, NotRequired
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from pydantic import BeforeValidator, ConfigDict, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.database.records import DocumentRecord, JobStatus
from dragoman.errors import DragomanError, EngineError
from dragoman.server.accounts.key_ring import ANYONE
from dragoman.server.document_jobs.job_request import JobRequest, is_for_review, review_id
from dragoman.server.gateway import gateway_of
from dragoman.server.http.deadlines import Deadline
from dragoman.server.http.parameters import NoParameters
from dragoman.server.http.refusals import RefusalError
from dragoman.server.http.replies import attachment
from dragoman.server.http.senders import sender_of
from dragoman.server.http.uploads import Upload
from dragoman.server.routes.fields import timestamp
from dragoman.server.routes.file_requests import accept_file, find_job, submit_job
from dragoman.server.routes.openapi import A_FILE, NEEDS_KEY, describe_errors, describe_upload
from dragoman.server.routes.translate_request import CommonParameters

router = APIRouter(tags=["Files"], responses=describe_errors())

_LINK = "link "  # starts the secret of a download link, so that no other secret opens one
_Patterns = Annotated[
    list[Annotated[str, Field(max_length=200)]],
    Field(max_length=20),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]


class FileRequest(CommonParameters):
    model_config = ConfigDict(json_schema_extra={"examples": [{"source": "en", "target": "de"}]})

    format: str | None = Field(None, description="A name from /formats; by default the file's.")
    encoding: str | None = Field(
        None, max_length=64, description="Of a text file. By default it is recognised."
    )
    review: bool = Field(False, description="Keep its sentences for `/reviews`.")
    exclude_keys: _Patterns = Field([], description="Keys whose messages stay as they are.")
    exclude_columns: _Patterns = Field(
        [], description="The same for columns, by heading or letter. `!name` is all but that one."
    )

    def job(self, upload: Upload) -> JobRequest:
        options, choices = self.option_arguments(), self.choices()
        options.pop("format", None)  # the file's format is not that of the text within it
        return JobRequest(
            name=upload.name,
            **self.model_dump(
                include={"source", "target", "format", "encoding", "model", "review"}
            ),
            exclude_keys=tuple(self.exclude_keys),
            exclude_columns=tuple(self.exclude_columns),
            glossary_ids=choices.glossary_ids,
            memory=choices.memory,
            options=options,
        )


class PlacedWarning(TypedDict):
    code: str
    message: str
    place: Annotated[str | None, Field(description="A line, key, cell or slide.")]
    quality: NotRequired[Annotated[float, Field(description="Of `low_quality`: from 0 to 1.")]]


class DocumentState(TypedDict):
    id: str
    status: JobStatus
    progress: Annotated[float, Field(ge=0, le=1)]
    filename: Annotated[str, Field(description="Of the result.")]
    source: str
    target: str
    characters: int
    warnings: list[PlacedWarning]
    error: str | None
    code: NotRequired[Annotated[str, Field(description="Of the error.")]]
    expires: str
    review: NotRequired[Annotated[str, Field(description="The id of its review, once it is done.")]]


class TranslatedFile(TypedDict):
    """`warnings` is our addition."""

    translatedFileUrl: str
    warnings: list[PlacedWarning]


@router.post(
    "/documents",
    status_code=202,
    summary="Upload a file, to be translated in the background",
    openapi_extra=describe_upload(FileRequest),
)
async def upload_document(request: Request) -> DocumentState:
    return _state(await _submit(request))


@router.get("/documents/{id}", summary="Ask how far a file has come", openapi_extra=NEEDS_KEY)
async def document_state(request: Request, id: str) -> DocumentState:
    return _state(await _find(request, id))


@router.get(
    "/documents/{id}/result",
    summary="Download a translated file",
    response_class=Response,
    responses=A_FILE | describe_errors(409),
    openapi_extra=NEEDS_KEY,
)
async def document_result(request: Request, id: str) -> Response:
    job = await _find(request, id)
    if job.error:
        raise RefusalError(409, job.error, code=error_code(job))
    if job.status != "done":
        raise RefusalError(409, f"the document is still {job.status}")
    return send_result(request, job)


@router.delete(
    "/documents/{id}",
    status_code=204,
    summary="Delete a file, and stop its translation",
    openapi_extra=NEEDS_KEY,
)
async def delete_document(request: Request, id: str) -> None:
    await gateway_of(request).jobs.delete(await _find(request, id))


@router.post(
    "/translate_file",
    summary="Translate a file, and wait for a link to the result",
    openapi_extra=describe_upload(FileRequest),
)
async def translate_file(request: Request) -> TranslatedFile:
    gateway, secret = gateway_of(request), secrets.token_hex(16)
    with gateway.keeping_open():
        job = await _submit(request, _LINK + secret)
        try:
            with Deadline(gateway.deadlines, request):
                job = await gateway.jobs.wait(job, math.inf)
            if job.error:
                raise RefusalError(_status_of(job), job.error, code=error_code(job))
        except RefusalError:
            await gateway.jobs.withdraw(job)  # nobody has the link
            raise
    state = _state(job)
    link = f"{request.base_url}download_file/{job.id}.{secret}.{quote(state['filename'])}"
    return {"translatedFileUrl": link, "warnings": state["warnings"]}


@router.get(
    "/download_file/{name}",
    summary="Follow the link of /translate_file",
    response_class=Response,
    responses=A_FILE,
)
async def download_file(request: Request, name: str) -> Response:
    """LibreTranslate's clients send no key here, so the link itself is the secret."""
    id, secret, *_ = f"{name}.".split(".")
    job = await gateway_of(request).jobs.find(id, owner=None, secret=_LINK + secret)
    if job.owner == ANYONE.name:
        sender_of(request).require_known_host()
    return send_result(request, job)


def send_result(request: Request, job: DocumentRecord) -> Response:
    asked = JobRequest.model_validate(job.request)
    content = gateway_of(request).jobs.read(job)
    return attachment(content, asked.result_name, asked.media_type, job.size)


def error_code(job: DocumentRecord) -> str:
    return job.error_code or DragomanError.code  # release 2 stored none


def _status_of(failed: DocumentRecord) -> int:
    """The status that a text would get for the error of a job."""
    if (code := error_code(failed)) in (DragomanError.code, EngineError.code):
        return 500
    return 503 if code.endswith("_unavailable") else 404 if code.endswith("_not_found") else 400


def placed_warnings(job: DocumentRecord) -> list[PlacedWarning]:
    warnings: list[PlacedWarning] = []
    for each in job.warnings:
        warnings.append({"code": each["code"], "message": each["message"], "place": each["place"]})
        if each.get("quality") is not None:
            warnings[-1]["quality"] = each["quality"]
    return warnings


async def _submit(request: Request, secret: str = "") -> DocumentRecord:
    gateway = gateway_of(request)
    limit = gateway.settings.max_file_bytes
    async with accept_file(request, FileRequest, limit) as (asked, upload):
        return await submit_job(request, asked.job(upload), upload, secret)


async def _find(request: Request, id: str) -> DocumentRecord:
    gateway = gateway_of(request)
    await gateway.accept(request, NoParameters, is_poll=True)
    return await find_job(request, id)


def _state(job: DocumentRecord) -> DocumentState:
    asked = JobRequest.model_validate(job.request)
    state: DocumentState = {
        "id": job.id,
        "status": job.status,
        "progress": round(job.progress, 3),
        "filename": asked.result_name,
        "source": asked.source,
        "target": asked.target,
        "characters": job.characters,
        "warnings": placed_warnings(job),
        "error": job.error,
        "expires": timestamp(job.expires),
    }
    if job.error:
        state["code"] = error_code(job)
    if job.status == "done" and is_for_review(job):
        state["review"] = review_id(job)
    return state
