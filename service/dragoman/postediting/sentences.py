"""A sentence under review. Reviews store these as JSON, so a change needs a new `VERSION`."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from pydantic import BaseModel

from dragoman.translating.quality.score import LOW_QUALITY

VERSION = 1

# Text, and the numbers of the chips in it.
Pieces: TypeAlias = Sequence[str | int]
ChipKind: TypeAlias = Literal["open", "close", "object", "break", "anchor"]


class Chip(BaseModel):
    """A tag, a placeholder or a line break, which a correction can move but not change."""

    kind: ChipKind
    label: str = ""
    code: str = ""  # how a memory's entry spells it
    opener: int | None = None  # of a closing chip
    optional: bool = False  # a correction may do without it
    ordered: bool = False  # it keeps its place among the others that are, as `%s` must

    # It is written as one of its passage's marks, counting from 0, or else as this text.
    mark: int | None = None
    text: str = ""
    sample: str = ""  # as in `Mark`


class Doubt(BaseModel):
    code: str
    message: str


class Message(BaseModel):
    """An ICU message with choices. A memory holds it whole, since its branches look alike."""

    source: str
    translation: str
    first: int  # the numbers of its sentences
    last: int


class Sentence(BaseModel):
    source: list[str | int]
    translation: list[str | int]  # the machine's
    chips: list[Chip] = []
    place: str = ""
    language: str | None = None  # of the source, if it is not the file's
    warnings: list[Doubt] = []
    quality: float | None = None
    from_memory: bool = False
    reusable: bool = True  # whether approving it adds to a memory
    twins: list[int] = []  # plural forms with its source, which a memory cannot tell apart

    # Where it stands: which unit, which passage of that, and which cells of its translation.
    unit: int = 0
    passage: int = 0
    start: int = 0
    end: int = 0
    in_catalogue: bool = False
    message: Message | None = None

    @property
    def is_doubtful(self) -> bool:
        return bool(self.warnings) or (self.quality is not None and self.quality < LOW_QUALITY)

    def spell(self, pieces: Pieces) -> str:
        """Write one side as a memory's entry has it."""
        text = "".join(each if isinstance(each, str) else self.chips[each].code for each in pieces)
        return " ".join(filter(None, text.split(" ")))
