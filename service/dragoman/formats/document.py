"""The document model. Every format reads into a `Document`: units of text that can be replaced."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import BinaryIO, NamedTuple, TypeAlias

from dragoman.text.core.content import Break, Content
from dragoman.text.results import TextWarning


@dataclass(eq=False, slots=True)
class Unit:
    """Text that is translated as a whole: a paragraph, a cell, an attribute or one plural form."""

    content: Content
    place: str = ""  # "line 12", "key menu.open", "cell Prices!B4", "slide 3"
    line_end: Break = Break.LINE  # what a line end within its text means
    is_copied: bool = False  # it is only there for `SourceFile.with_figures`

    # In a catalogue:
    key: str | None = None  # its name, unique in the file
    syntax: str | None = None  # the text format of content without marks: "text" (ICU), "html"
    previous: Content | None = None  # what `SourceFile.previous` holds under the same key

    # In a file of running text, whose units can be copied to another just as they are spelt:
    literal: Content | None = None  # as a translation, this writes the unit exactly as it was read
    gap: Content | None = None  # what joins it to the unit before; None if more lies between them
    lead: str = ""  # how the markup before it ends, which tells a heading from an attribute


class Held(NamedTuple):
    """A message of an earlier translation."""

    content: Content
    is_draft: bool | None = None  # whether it awaits review, in a format that can say so


class Row(NamedTuple):
    """A row of a table. Its cells are listed by their columns' letters."""

    sheet: str  # empty, but in a workbook
    number: int
    texts: Mapping[str, str]
    values: Mapping[str, str]  # numbers, TRUE and FALSE, and formulas with their "="


# A translation is any text, with each of its unit's marks once: the same objects, well nested.
# A unit that has none is written as `SourceFile.previous` has it, or else as it was read.
Translations: TypeAlias = Mapping[Unit, Content]


class Document(ABC):
    """A text or a file that has been read. It can be written any number of times."""

    units: Sequence[Unit]  # in reading order, and each after those within it
    warnings: list[TextWarning]  # `write` may add to them
    held: Mapping[str, Held] = MappingProxyType({})  # all of `SourceFile.previous`, by key
    # The sources that it has beside them, where those are not this document's any more.
    former_sources: Mapping[str, Content] = MappingProxyType({})
    held_languages: Sequence[str] = ()  # all of its languages, if it holds them side by side
    displaced: Sequence[str] = ()  # what `write` has dropped of `SourceFile.previous`
    is_cut = (
        False  # whether units were cut from one text, so that tags at a line's edge lie outside
    )
    holds_all_languages = False  # of a table that has a column for each language
    reads_back_exactly = True  # whether a written file has the units that it was written with

    @abstractmethod
    def write(self, translations: Translations, output: BinaryIO) -> None:
        """Write the document to an empty, seekable stream, escaping each translation's text."""

    def lines(self) -> Sequence[Unit]:
        """Split the units into pieces whose number does not change as they are translated.

        Where units end with sentences, translating can move their edges, but not those of lines.
        """
        return self.units

    def lines_of(self, translation: Content) -> Sequence[Content]:
        """Split one unit's translation as `lines` would."""
        return [translation]

    def outline(self) -> Mapping[Unit | None, str]:
        """Spell what a text file holds before each unit and, under None, elsewhere: code, tags."""
        return {}

    def change_outline(self, stretches: Mapping[Unit | None, str]) -> None:  # noqa: B027
        """Write these in place of the `outline`'s own, if the format can."""

    def rows(self) -> Sequence[Row]:
        """List a table's rows, or a workbook's."""
        return ()

    def change_values(self, rows: Sequence[Row]) -> None:  # noqa: B027
        """Write the numbers and formulas of these in place of those of the same `rows`."""

    def approved(self, keys: Collection[str], withheld: Collection[str] = ()) -> bytes | None:
        """Spell `SourceFile.previous` with these drafts marked as reviewed; None if none is one.

        An entry keeps its mark if it shares that with a key that is `withheld`.
        """
        return None
