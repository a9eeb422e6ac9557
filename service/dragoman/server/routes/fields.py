"""The fields that several routes' requests and replies share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

if TYPE_CHECKING:
    from dragoman.pipeline.service import Translation

LanguageCode = Annotated[str, Field(min_length=1, max_length=64)]


class DetectedLanguage(TypedDict):
    language: str
    confidence: Annotated[float, Field(ge=0, le=100)]


class ItemWarning(TypedDict):
    """Something that may be wrong with the translation of the text at position `item`."""

    item: int
    code: str
    message: str


def item_warnings(results: Sequence["Translation"]) -> list[ItemWarning]:
    return [
        {"item": item, "code": warning.code, "message": warning.message}
        for item, result in enumerate(results)
        for warning in result.warnings
    ]
