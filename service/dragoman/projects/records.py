"""What a project remembers of each output: digests of its passages, and who wrote them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import reduce
from operator import or_
from typing import NamedTuple, TypeAlias

from dragoman.text.core.content import Content
from dragoman.text.results import TextWarning
from dragoman.translating.pairing.sketch import Sketch

UNKNOWN_SOURCE = "-"  # the identity of a message that only an adopted catalogue had


class Author(StrEnum):
    COPY = auto()  # the source itself, since the passage is left out or has no words
    MACHINE = auto()
    MIXED = auto()  # a person's words, but no one has read them against this source
    PERSON = auto()
    APPROVED = auto()  # by a person, which also answers every warning about it


class Sentence(NamedTuple):
    wording: str  # a digest that ignores case and punctuation
    length: int


@dataclass(frozen=True)
class Passage:
    """One source passage and its translation, by the digests of `fingerprints.py`."""

    identity: str
    form: str
    author: Author
    lines: tuple[Sketch, ...]  # of the translation; none if a person has deleted it
    wording: str = ""  # of the whole source
    sentences: tuple[Sentence, ...] = ()  # of the source
    lead: str = ""  # a digest of the signs before it, such as a bullet
    links: tuple[str, ...] = ()  # digests of the addresses in the source's markup
    draft: int = 0  # the words of the model's translation, if a person has changed those
    replaced: str = ""  # the digest of the first line that an earlier source had here
    warnings: tuple[TextWarning, ...] = ()  # without their place, which other passages can shift
    is_scored: bool = False
    label: str = ""  # of its place in the state, which stays when its source changes

    @property
    def is_peoples(self) -> bool:
        return self.author not in (Author.COPY, Author.MACHINE)

    @property
    def lacks_score(self) -> bool:
        return self.author is Author.MACHINE and not self.is_scored

    @property
    def words(self) -> int:
        return words_of(self.lines)

    @property
    def model_words(self) -> int:
        return self.draft if self.is_peoples else self.words

    @property
    def digests(self) -> tuple[str, ...]:
        return tuple(line.digest for line in self.lines)

    def warned(self, warning: TextWarning) -> "Passage":
        return replace(self, warnings=(*self.warnings, warning))


@dataclass(frozen=True)
class Existing:
    """A passage's translation, with its text."""

    record: Passage
    content: Content
    literal: Content | None = None  # the same as it is spelt, in a text format


@dataclass(frozen=True)
class SetAside:
    """A person's translation whose source is gone for now. That may return, in any file."""

    format: str
    existing: Existing


@dataclass(frozen=True)
class Fixture:
    """Something in the source that is no passage, such as a block of code or a row's numbers."""

    digest: str
    lines: tuple[str, ...]  # digests of what the output has for it, unless a person changes that
    place: str = ""  # of a row


Entry: TypeAlias = Passage | Fixture | SetAside


@dataclass
class OutputRecord:
    output: str  # a path, from the state file's folder
    source: str
    target: str
    language: str = ""  # of the source
    format: str = ""
    encoding: str | None = None
    is_shared: bool = False  # whether the file holds all languages, each with a record of its own
    # Only of files that Git cannot merge, since any two changes to a file conflict over these.
    source_digest: str = ""
    digest: str = ""
    entries: list[Entry] = field(default_factory=list)  # in the source's order

    @property
    def passages(self) -> list[Passage]:
        return [each for each in self.entries if isinstance(each, Passage)]

    @property
    def fixtures(self) -> list[Fixture]:
        return [each for each in self.entries if isinstance(each, Fixture)]

    @property
    def set_aside(self) -> list[SetAside]:
        return [each for each in self.entries if isinstance(each, SetAside)]

    def digests(self) -> Iterator[str]:
        return (digest for passage in self.passages for digest in passage.digests)


def words_of(lines: Iterable[Sketch]) -> int:
    return reduce(or_, (line.words for line in lines), 0)
