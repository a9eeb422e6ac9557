"""The requests and replies of the routes for reviews."""

from typing import Annotated, Any, NotRequired

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.database.records import DocumentRecord, ReviewCounts, SentenceRecord
from dragoman.errors import InputError
from dragoman.postediting.sentences import Chip, ChipKind, Pieces, Sentence
from dragoman.server.document_jobs.job_request import JobRequest
from dragoman.server.routes.fields import timestamp

_MOST_SENTENCES = 1000  # in a page, or in a change

_Pieces = Annotated[list[str | int], Field(description="Text, and positions in `chips`.")]
_Number = Annotated[int, Field(ge=0, lt=2**31)]


class ListRequest(BaseModel):
    ids: str = Field("", max_length=8000, description="With commas. Only if there are no keys.")


class SentencesRequest(BaseModel):
    limit: int = Field(200, ge=1, le=_MOST_SENTENCES)
    cursor: _Number = Field(0, description="The last page's `next_cursor`.")
    doubtful: bool = Field(False, description="Only those with a warning or a low score.")


class SentenceEdit(BaseModel):
    number: _Number
    translation: list[str | int] | None = Field(None, description="By default, the machine's.")
    approved: bool = False
    was: list[str | int] | None = Field(None, description="The translation that you last read.")
    seen: dict[str, str] = Field({}, description="Others' entries that it may replace, by source.")


class ReviewChange(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"sentences": [{"number": 0, "translation": ["Ja."], "approved": True}]}]
        }
    )

    sentences: list[SentenceEdit] = Field([], max_length=_MOST_SENTENCES)
    memory: str | None = Field(None, description="Takes those of them that are approved.")


class ReviewState(TypedDict):
    id: str
    filename: Annotated[str, Field(description="Of the result.")]
    format: str | None
    source: str
    target: str
    memory: Annotated[str | None, Field(description="The one that it was translated with.")]
    sentences: int
    doubtful: int
    corrected: int
    approved: int
    created: str
    expires: str


class Reviews(TypedDict):
    reviews: list[ReviewState]


class ChipState(TypedDict):
    kind: ChipKind
    label: str
    code: Annotated[str, Field(description="How a memory's entry spells it.")]
    optional: bool
    count: Annotated[bool, Field(description="Whether it is the number of a plural form.")]


class SentenceState(TypedDict):
    number: int
    place: str
    source: _Pieces
    translation: _Pieces
    correction: _Pieces | None
    chips: list[ChipState]
    warnings: list[dict[str, Any]]
    quality: float | None
    doubtful: bool
    from_memory: bool
    reusable: Annotated[bool, Field(description="Whether a memory can take it.")]
    twins: Annotated[list[int], Field(description="Plural forms that share its source.")]
    approved: bool
    memory: Annotated[str | None, Field(description="The one that it was approved into.")]


class Sentences(TypedDict):
    sentences: list[SentenceState]
    next_cursor: int | None


class Refusal(TypedDict):
    number: int
    error: str
    code: str
    stored: NotRequired[Annotated[_Pieces, Field(description="What stands in place of `was`.")]]
    entry: NotRequired[Annotated[dict[str, str], Field(description="What the memory has kept.")]]


class Refusals(TypedDict):
    """The other sentences were stored."""

    refused: list[Refusal]


class Alternatives(TypedDict):
    alternatives: list[_Pieces]


def review_state(review: DocumentRecord, counts: ReviewCounts) -> ReviewState:
    asked = JobRequest.model_validate(review.request)
    return {
        "id": review.id,
        "filename": asked.result_name,
        "format": asked.format,
        "source": asked.source,
        "target": asked.target,
        "memory": asked.memory or None,
        "sentences": counts.sentences,
        "doubtful": counts.doubtful,
        "corrected": counts.corrected,
        "approved": counts.approved,
        "created": timestamp(review.created),
        "expires": timestamp(review.expires),
    }


def sentence_state(record: SentenceRecord) -> SentenceState:
    sentence = Sentence.model_validate(record.sentence)
    return {
        "number": record.number,
        "place": sentence.place,
        "source": sentence.source,
        "translation": sentence.translation,
        "correction": record.correction,
        "chips": list(map(_chip_state, sentence.chips)),
        "warnings": [each.model_dump() for each in sentence.warnings],
        "quality": sentence.quality,
        "doubtful": sentence.is_doubtful,
        "from_memory": sentence.from_memory,
        "reusable": sentence.reusable,
        "twins": sentence.twins,
        "approved": record.approved,
        "memory": record.memory,
    }


def refusal(number: int, error: InputError, stored: Pieces | None) -> Refusal:
    refused: Refusal = {"number": number, "error": str(error), "code": error.code}
    if stored is not None:
        refused["stored"] = list(stored)
    if error.details:
        refused["entry"] = error.details
    return refused


def _chip_state(chip: Chip) -> ChipState:
    return {
        "kind": chip.kind,
        "label": chip.label,
        "code": chip.code,
        "optional": chip.optional,
        "count": bool(chip.sample),
    }
