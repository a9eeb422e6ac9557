"""A slot lines up one passage's three sides: the source now, the record, the translation now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from dragoman.formats.document import Unit
from dragoman.projects.records import Author, Existing, Passage
from dragoman.text.core.content import Content
from dragoman.translating.pairing.sketch import Sketch, plain

_LONGEST_KEY_SHOWN = 60

# How a passage that the record lacks is expected to read, by the model or by the shelf.
Expected: TypeAlias = Mapping[Unit, Content]


@dataclass(eq=False)
class Slot:
    unit: Unit | None  # None if the source no longer has the passage
    record: Passage | None  # None if the passage is new; of its old source, if that has changed
    identity: str = ""  # of the unit
    found: Existing | None = None  # what the output has now, with the record brought up to date
    is_edited: bool = False  # whether that differs from the record
    is_in_place: bool = True  # whether the output has it where the unit's translation belongs
    is_doubtful: bool = False  # whether its lines may be another passage's, or none's
    is_marked_final: bool = False  # in a catalogue that marks its drafts
    lines: list[Unit] = field(default_factory=list)  # of a document, in which it was found

    @property
    def has_same_source(self) -> bool:
        return self.record is not None and self.record.identity == self.identity

    @property
    def may_leave(self) -> bool:
        """Whether its text is surely of a source that has left, and so can follow that."""
        is_open = self.is_doubtful or (self.unit and self.is_edited)
        return bool(self.record) and not (self.has_same_source or is_open)

    def find(
        self,
        lines: Sequence[Sketch],
        content: Content,
        literal: Content | None = None,
        *,
        is_as_written: bool = False,
    ) -> None:
        """Note what the output holds. If it is not what was written, it is a person's."""
        passage = self.record or Passage("", "", Author.PERSON, ())
        self.is_edited = not self.record or not (is_as_written or _are_same(passage.lines, lines))
        if self.is_edited:
            draft = passage.model_words
            passage = replace(passage, author=Author.PERSON, draft=draft, warnings=())
        self.found = Existing(replace(passage, lines=tuple(lines)), content, literal)

    def doubted(self, record: Passage) -> Passage:
        """Put a person's text up for review. A file's mark of approval would at once undo that."""
        is_approved = self.is_marked_final and self.is_in_place
        return record if is_approved else replace(record, author=Author.MIXED)


def _are_same(recorded: Sequence[Sketch], lines: Sequence[Sketch]) -> bool:
    """Only the words show a change to inline code, and a state of version 1 has none."""
    return len(recorded) == len(lines) and all(
        old.digest == new.digest and old.words in (0, new.words)
        for old, new in zip(recorded, lines, strict=True)
    )


def name_of(unit: Unit) -> str:
    """A message's key, or else a passage's place in the source."""
    if unit.key is None:
        return unit.place
    key = plain([unit.key.replace("\x04", "|")])
    key = key if len(key) <= _LONGEST_KEY_SHOWN else f"{key[:_LONGEST_KEY_SHOWN]}…"
    return f"key “{key}”" if " " in key else f"key {key}"
