"""The table of formats, and the page's route for opening a text file in its editor."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.files import decode
from dragoman.common.format_table import FORMATS, format_for_name
from dragoman.common.threads import off_the_loop
from dragoman.server.gateway import gateway_of
from dragoman.server.http.replies import json_response

router = APIRouter(tags=["Translation"])


class FormatInfo(TypedDict):
    """`text` is true if `/translate` takes the name as its `format`."""

    name: str
    label: str
    extensions: list[str]
    text: bool


class _ReadFileRequest(BaseModel):
    encoding: str = Field("", max_length=64)


@router.get("/formats", summary="List the formats")
async def formats() -> list[FormatInfo]:
    return [
        {
            "name": each.name,
            "label": each.label,
            "extensions": list(each.extensions),
            "text": each.is_text,
        }
        for each in FORMATS
    ]


@router.post("/read_file", include_in_schema=False)
async def read_file(request: Request) -> Response:
    """Turns a file's bytes into text, as the command does. It is for the page alone."""
    gateway = gateway_of(request)
    limit = gateway.settings.max_body_bytes
    async with gateway.accept_file(request, _ReadFileRequest, limit) as (asked, file):
        data = file.stream.read()
    format = format_for_name(file.name)
    decoded = await off_the_loop(lambda: decode(data, asked.encoding or None, file.name))
    return json_response(
        {
            "text": decoded.text,
            "format": format.name,
            "encoding": decoded.encoding,
            "warnings": [decoded.warning] if decoded.warning else [],
        }
    )
