"""`/formats`: the table of formats, for the page and other clients."""

from fastapi import APIRouter
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.formats.table import FORMATS

router = APIRouter(tags=["Translation"])


class FormatInfo(TypedDict):
    """`text` is true if `/translate` takes the name as its `format`."""

    name: str
    label: str
    extensions: list[str]
    text: bool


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
