"""A memory's entries one by one: add, search, change and delete, and find near matches."""

from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.database.records import EntrySearch
from dragoman.errors import InputError
from dragoman.server.gateway import gateway_of
from dragoman.server.http.parameters import Texts
from dragoman.server.logs import note
from dragoman.server.routes.fields import StoredLanguage
from dragoman.server.routes.memory_fields import (
    Edit,
    EntryState,
    EntryText,
    Id,
    MemoryState,
    PageRequest,
    check_name,
    entry_state,
    memory_state,
    read_id,
)
from dragoman.server.routes.openapi import NEEDS_KEY, describe_body, describe_errors, describe_query
from dragoman.server.routes.ownership import accept_owner, editor_of, owner_of
from dragoman.translating.memory.entries import (
    DEFAULT_SIMILARITY,
    LEAST_SIMILARITY,
    Entry,
    check_growth,
)

if TYPE_CHECKING:
    from dragoman.database.database import Database

router = APIRouter(
    prefix="/memories/{name}", tags=["Memories"], responses=describe_errors(also=(409,))
)

_MOST_TEXTS = 50  # whose near matches one request may ask for


class NewEntry(BaseModel):
    source: EntryText
    target: EntryText


class AddRequest(Edit):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "source": "en",
                    "target": "de",
                    "entries": [{"source": "Sign in", "target": "Anmelden"}],
                }
            ]
        }
    )

    source: StoredLanguage
    target: StoredLanguage
    entries: list[NewEntry]


class SearchRequest(PageRequest):
    q: str = Field("", max_length=500, description="A part of either side, in any letter case.")
    source: StoredLanguage | None = None
    target: StoredLanguage | None = None
    author: str | None = Field(None, description="A key's name.")


class EntryChange(Edit):
    source: EntryText | None = None
    target: EntryText | None = None


class MatchRequest(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"q": "Sign in again", "source": "en", "target": "de"}]}
    )

    q: Texts = Field(description=f"A sentence, or a list of up to {_MOST_TEXTS}.")
    source: StoredLanguage
    target: StoredLanguage
    limit: int = Field(3, ge=1, le=10, description="Matches for each sentence.")
    min_score: float = Field(DEFAULT_SIMILARITY, ge=LEAST_SIMILARITY, le=1)


class Entries(TypedDict):
    entries: list[EntryState]
    next_cursor: int | None


class ChangeState(TypedDict):
    kind: Literal["same", "removed", "added"]
    text: str


class MatchState(EntryState):
    score: float
    difference: Annotated[list[ChangeState], Field(description="From its source to `q`.")]


class Matches(TypedDict):
    """If `q` is a list, there is a list of matches for each of its texts."""

    matches: list[MatchState] | list[list[MatchState]]


@router.post(
    "/entries",
    summary="Add approved translations to a memory, or start one",
    openapi_extra=describe_body(AddRequest, forms=False),
)
async def add_to_memory(request: Request, name: str) -> MemoryState:
    asked = await gateway_of(request).accept(request, AddRequest)
    check_name(name)
    new = [Entry(asked.source, asked.target, each.source, each.target) for each in asked.entries]
    added = await editor_of(request).create(
        lambda db, by: db.entries.add(by, name, new, asked.seen)
    )
    return memory_state(added)


@router.get(
    "/entries", summary="List or search a memory", openapi_extra=describe_query(SearchRequest)
)
async def search_memory(request: Request, name: str) -> Entries:
    """The latest entries come first."""
    asked = await gateway_of(request).accept(request, SearchRequest)
    search = EntrySearch(text=asked.q, **asked.model_dump(exclude={"q"}))
    page = await owner_of(request).find(lambda db, by: db.entries.search(by, name, search))
    return {"entries": list(map(entry_state, page.records)), "next_cursor": page.cursor}


@router.get("/entries/{id}", summary="Give an entry", openapi_extra=NEEDS_KEY)
async def describe_entry(request: Request, name: str, id: Id) -> EntryState:
    owner = await accept_owner(request)
    return entry_state(await owner.find(lambda db, by: db.entries.get(by, name, read_id(id))))


@router.patch("/entries/{id}", summary="Change an entry", openapi_extra=describe_body(EntryChange))
async def change_entry(request: Request, name: str, id: Id) -> EntryState:
    """With another source it gets another id, and replaces any entry that has that source."""
    asked = await gateway_of(request).accept(request, EntryChange)
    editor = editor_of(request)
    if not (asked.source or asked.target):
        raise InputError("give a new source, a new target or both")
    changed = await editor.find(
        lambda db, by: db.entries.change(by, name, read_id(id), **asked.model_dump())
    )
    return entry_state(changed)


@router.delete(
    "/entries/{id}",
    status_code=204,
    summary="Delete an entry",
    openapi_extra=describe_body(Edit, forms=False),
)
async def delete_entry(request: Request, name: str, id: Id) -> None:
    seen = (await gateway_of(request).accept(request, Edit)).seen
    await editor_of(request).find(lambda db, by: db.entries.delete(by, name, read_id(id), seen))
    note(memory=name)


@router.post(
    "/matches",
    summary="Find the entries that are like a sentence",
    openapi_extra=describe_body(MatchRequest),
)
async def find_near_matches(request: Request, name: str) -> Matches:
    """The best come first. They are offered only, and never become a translation."""
    gateway = gateway_of(request)
    asked = await gateway.accept(request, MatchRequest)
    texts = [asked.q] if isinstance(asked.q, str) else asked.q
    most = gateway.settings.max_characters
    if len(texts) > _MOST_TEXTS or sum(map(len, texts)) > most:
        raise InputError(f"q may have {_MOST_TEXTS} texts and {most:,} characters; split it")
    found = await owner_of(request).find(lambda db, by: _matches(db, by, name, texts, asked))
    return {"matches": found[0] if isinstance(asked.q, str) else found}


def _matches(
    database: "Database", caller: str, name: str, texts: list[str], asked: MatchRequest
) -> list[list[MatchState]]:
    from dragoman.translating.memory.near_matches import difference, near_matches

    memory = database.memories.open(caller, name)

    def find(text: str) -> list[MatchState]:
        languages = asked.source, asked.target
        return [
            {
                **entry_state(record),
                "score": round(score, 3),
                "difference": [
                    {"kind": kind, "text": words}
                    for kind, words in difference(record.entry.source, text)
                ],
            }
            for score, record in near_matches(
                memory, text, *languages, limit=asked.limit, least=asked.min_score
            )
        ]

    found, characters, offered = [], sum(map(len, texts)), 0
    for text in texts:
        found.append(matches := find(text))
        offered += sum(len(each["source"]) + len(each["target"]) for each in matches)
        check_growth(characters, offered // asked.limit)
    return found
