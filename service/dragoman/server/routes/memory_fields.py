"""The fields and replies that the routes for memories, entries and suggestions share."""

import re
from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, Field, StringConstraints
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.database.records import EntryRecord, MemoryInfo
from dragoman.errors import InputError
from dragoman.server.routes.fields import timestamp
from dragoman.translating.memory.entries import LONGEST_ENTRY

_NAME = re.compile(r"\w[\w.-]{0,63}")
_ID = re.compile("[0-9]{1,18}")

EntryText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_ENTRY)
]
Id = Annotated[str, Path(description="A number.")]  # FastAPI would refuse another in its own words


class PageRequest(BaseModel):
    limit: int = Field(50, ge=1, le=200)
    cursor: int | None = Field(None, ge=0, lt=10**18, description="The last page's `next_cursor`.")


class Edit(BaseModel):
    seen: dict[str, str] | None = Field(
        None,
        description="The stored translations that you have seen, by their source. If it is given, "
        "an edit that would replace or delete any other is refused with `stale_edit`.",
    )


class PairState(TypedDict):
    source: str
    target: str
    entry_count: int


class MemoryState(TypedDict):
    name: str
    entry_count: int
    created: str
    updated: str | None
    pairs: list[PairState]


class EntryState(TypedDict):
    id: int
    source_language: str
    target_language: str
    source: str
    target: str
    author: Annotated[str | None, Field(description="The name of the key that wrote it.")]
    updated: str | None


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError("a memory's name is up to 64 letters, digits, '.', '_' and '-'")


def read_id(id: str) -> int:
    """Anything but a number is an id that nothing has."""
    return int(id) if _ID.fullmatch(id) else -1


def memory_state(memory: MemoryInfo) -> MemoryState:
    pairs = [(pair.split(), count) for pair, count in sorted(memory.pairs.items())]
    return {
        "name": memory.name,
        "entry_count": memory.entry_count,
        "created": timestamp(memory.created),
        "updated": timestamp(memory.updated) if memory.updated else None,
        "pairs": [{"source": s, "target": t, "entry_count": count} for (s, t), count in pairs],
    }


def entry_state(record: EntryRecord) -> EntryState:
    return {
        "id": record.id,
        "source_language": record.entry.source_language,
        "target_language": record.entry.target_language,
        "source": record.entry.source,
        "target": record.entry.target,
        "author": record.author,
        "updated": timestamp(record.time) if record.time else None,
    }
