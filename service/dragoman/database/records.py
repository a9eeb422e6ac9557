"""What the database gives back. Times are seconds since 1970."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from time import gmtime, strftime
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, NamedTuple

if TYPE_CHECKING:
    from dragoman.translating.memory.entries import Entry

Pair = tuple[str, str]  # a source language and a target language
# The translations, by their source, that an edit may replace or delete. None allows any.
Seen = Mapping[str, str] | None
JobStatus = Literal["queued", "translating", "done", "error"]

OPTION_KEY_NAME = re.compile("key-[0-9a-f]{16}")  # as a server names the keys of its options


@dataclass(frozen=True)
class NamedKey:
    name: str
    digest: bytes
    quota: int | None  # characters a month
    rate_limit: int | None  # requests a minute; None leaves it to the server
    created: float
    revoked: float | None
    team: str | None  # whose keys share glossaries, memories and suggestions
    read_only: bool


@dataclass(frozen=True)
class DictionaryInfo:
    """A glossary's terms for one language pair."""

    pair: Pair
    entry_count: int
    revision: str  # new at each change, so that it can name a compiled copy


@dataclass(frozen=True)
class GlossaryInfo:
    id: str
    name: str
    created: float
    dictionaries: tuple[DictionaryInfo, ...]


@dataclass(frozen=True)
class MemoryInfo:
    id: int
    name: str
    entry_count: int
    created: float
    updated: float | None
    pairs: dict[str, int] = field(hash=False)  # counts the entries by languages, as "en pt-BR"


@dataclass(frozen=True)
class EntryRecord:
    """An entry of a memory, or a suggestion for one."""

    id: int
    author: str | None  # a key's name
    time: float | None
    entry: "Entry"


@dataclass(frozen=True)
class EntryPage:
    records: list[EntryRecord]
    cursor: int | None  # from which the next page starts, if there is one


@dataclass(frozen=True, kw_only=True)
class EntrySearch:
    text: str = ""  # a part of either side
    match_case: bool = False
    source: str | None = None  # a language; without a region, any of its varieties
    target: str | None = None
    author: str | None = None
    cursor: int | None = None
    limit: int


@dataclass(frozen=True, kw_only=True)
class DocumentRecord:
    """A file that was uploaded for translation, and how far that has come."""

    id: str
    owner: str
    secret: bytes  # the digest of what must be shown, beside the id, to fetch it
    request: dict[str, Any]
    characters: int
    size: int  # bytes, of the upload until it is done and then of the result
    created: float
    expires: float
    status: JobStatus = "queued"
    progress: float = 0
    attempts: int = 0  # also tells the present attempt's writes from those of an earlier one
    started: float | None = None
    warnings: tuple[dict[str, Any], ...] = ()
    error: str | None = None
    error_code: str | None = None

    @property
    def has_ended(self) -> bool:
        return self.status in ("done", "error")


class NewReview(NamedTuple):
    document: DocumentRecord
    upload: BinaryIO
    version: int
    draft: dict[str, Any]
    sentences: list[tuple[dict[str, Any], bool]]  # each with whether it is doubtful


class SentenceRecord(NamedTuple):
    """A sentence of a review."""

    number: int
    sentence: dict[str, Any]
    correction: list[str | int] | None
    approved: bool
    memory: str | None  # the one that it was approved into


class ReviewCounts(NamedTuple):
    sentences: int
    doubtful: int
    corrected: int
    approved: int


def is_seen(seen: Seen, source: str, target: str) -> bool:
    return seen is None or seen.get(source) == target


def digest_of(secret: str) -> bytes:
    """Hashes a secret for storing. Ours are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).digest()


def month_of(time: float) -> str:
    """The calendar month in UTC, by which usage is counted: `2026-01`."""
    return strftime("%Y-%m", gmtime(time))
