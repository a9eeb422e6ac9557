"""The fields that several routes' requests and replies share."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, NotRequired

from pydantic import AfterValidator, BeforeValidator, Field
from starlette.requests import Request
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.server.http.misspellings import field_warnings_of
from dragoman.text.options import Instructions
from dragoman.text.results import TextWarning

if TYPE_CHECKING:
    from dragoman.translating.reports import Translation

LanguageCode = Annotated[str, Field(min_length=1, max_length=64)]


def _check_language(code: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}", code):
        raise ValueError("must be a language code, such as en or pt-BR")
    return code


# Nothing else checks the language of what is stored, since no model need serve it.
StoredLanguage = Annotated[str, AfterValidator(_check_language)]


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


# A form gives a single one as a string.
CustomInstructions = Annotated[Instructions, BeforeValidator(_as_list)]


class DetectedLanguage(TypedDict):
    language: str
    confidence: Annotated[float, Field(ge=0, le=100)]


class ItemWarning(TypedDict):
    """Something that may be wrong with the translation of the text at position `item`."""

    item: int
    code: str
    message: str
    place: NotRequired[str]
    quality: NotRequired[Annotated[float, Field(description="With `low_quality`: the score.")]]


def item_warnings(request: Request, results: Sequence["Translation"]) -> list[ItemWarning]:
    """Those about the request as a whole come first, as the first text's."""
    warnings = [_item_warning(0, warning) for warning in field_warnings_of(request)]
    for item, result in enumerate(results):
        for warning in result.warnings:
            warnings.append(_item_warning(item, warning))
    return warnings


def timestamp(time: float) -> str:
    """Writes a time in ISO 8601, with the fraction that DeepL's Python client insists on."""
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def _item_warning(item: int, warning: TextWarning) -> ItemWarning:
    described: ItemWarning = {"item": item, "code": warning.code, "message": warning.message}
    if warning.place:
        described["place"] = warning.place
    if warning.quality is not None:
        described["quality"] = warning.quality
    return described
