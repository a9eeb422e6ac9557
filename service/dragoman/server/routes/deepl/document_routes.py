"""DeepL's `/v2/document`: upload, status and result."""

import secrets
import time
from pathlib import PurePath
from typing import NotRequired

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO
from dragoman.database.records import DocumentRecord, JobStatus
from dragoman.errors import InputError
from dragoman.server.document_jobs.job_request import JobRequest
from dragoman.server.gateway import gateway_of
from dragoman.server.http.refusals import RefusalError
from dragoman.server.http.uploads import Upload, plain_file_name
from dragoman.server.routes.deepl.conventions import DEEPL_ERRORS, DeepLParameters
from dragoman.server.routes.documents import PlacedWarning, error_code, placed_warnings, send_result
from dragoman.server.routes.file_requests import accept_file, find_job, submit_job
from dragoman.server.routes.openapi import A_FILE, describe_body, describe_upload

router = APIRouter(prefix="/v2/document", tags=["DeepL"], responses=DEEPL_ERRORS)

# DeepL's clients ask at once and then sleep for 5 s, by when most files would long be done.
_STATUS_WAIT_SECONDS = 2


class DeepLDocumentRequest(DeepLParameters):
    model_config = ConfigDict(json_schema_extra={"examples": [{"target_lang": "DE"}]})

    filename: str = Field("", description="If the file's part has no name.")
    output_format: str = Field("", description="Refused unless it is the file's own extension.")

    def job(self, upload: Upload) -> JobRequest:
        self.refuse_unsupported()
        choices = self.choices()
        job = JobRequest(
            name=plain_file_name(self.filename) or upload.name,
            source=self.source_lang or AUTO,
            target=self.target_lang,
            glossary_ids=choices.glossary_ids,
            memory=choices.memory,
            options=self.guidance(),
        )
        own = {PurePath(name).suffix[1:].lower() for name in (job.name, job.result_name)}
        if self.output_format and self.output_format.lower() not in own:
            raise InputError("this server does not convert files; leave output_format out")
        return job


class DeepLDocumentKey(BaseModel):
    document_key: str = Field(min_length=1)


class DeepLDocumentHandle(TypedDict):
    document_id: str
    document_key: str


class DeepLDocumentStatus(TypedDict):
    """`warnings` is our addition, and is present only if there are any."""

    document_id: str
    status: JobStatus
    seconds_remaining: NotRequired[int]
    billed_characters: NotRequired[int]
    error_message: NotRequired[str]
    warnings: NotRequired[list[PlacedWarning]]


@router.post("", summary="Upload a file", openapi_extra=describe_upload(DeepLDocumentRequest))
async def deepl_upload(request: Request) -> DeepLDocumentHandle:
    gateway, secret = gateway_of(request), secrets.token_hex(32).upper()
    limit = gateway.settings.max_file_bytes
    async with accept_file(request, DeepLDocumentRequest, limit) as (asked, upload):
        job = await submit_job(request, asked.job(upload), upload, secret)
    return {"document_id": job.id, "document_key": secret}


@router.post(
    "/{id}", summary="Ask how far a file has come", openapi_extra=describe_body(DeepLDocumentKey)
)
async def deepl_status(request: Request, id: str) -> DeepLDocumentStatus:
    job = await gateway_of(request).jobs.wait(await _find(request, id), _STATUS_WAIT_SECONDS)
    status: DeepLDocumentStatus = {"document_id": job.id, "status": job.status}
    if job.status == "translating" and job.started and job.progress:
        status["seconds_remaining"] = round((time.time() - job.started) * (1 / job.progress - 1))
    if job.status == "done":
        status["billed_characters"] = job.characters
    if job.error:
        status["error_message"] = job.error
    if job.warnings:
        status["warnings"] = placed_warnings(job)
    return status


@router.post(
    "/{id}/result",
    summary="Download a translated file",
    response_class=Response,
    responses=A_FILE,
    openapi_extra=describe_body(DeepLDocumentKey),
)
async def deepl_result(request: Request, id: str) -> Response:
    job = await _find(request, id)
    if job.error:
        raise InputError(job.error, code=error_code(job))
    if job.status != "done":
        raise RefusalError(
            503, f"the document is still {job.status}", code="not_ready", retry_after=1
        )
    return send_result(request, job)


async def _find(request: Request, id: str) -> DocumentRecord:
    gateway = gateway_of(request)
    asked = await gateway.accept(request, DeepLDocumentKey, is_poll=True)
    return await find_job(request, id, asked.document_key)
