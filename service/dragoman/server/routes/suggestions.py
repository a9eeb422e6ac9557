"""Suggested translations: LibreTranslate's `/suggest`, and their review."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import AUTO
from dragoman.common.threads import off_the_loop
from dragoman.database.records import EntryPage
from dragoman.errors import InputError
from dragoman.server.gateway import gateway_of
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
from dragoman.server.routes.ownership import accept_editor, editor_of, owner_of
from dragoman.text.detection import detect
from dragoman.translating.memory.entries import Entry

router = APIRouter(tags=["Memories"], responses=describe_errors())

_LONGEST = 10_000  # characters on either side, which bounds what a read-only key can store


class SuggestRequest(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"q": "Sign in", "s": "Anmelden", "source": "en", "target": "de"}]
        }
    )

    q: EntryText = Field(max_length=_LONGEST, description="The text.")
    s: EntryText = Field(max_length=_LONGEST, description="Its suggested translation.")
    source: StoredLanguage | None = Field(description="A language code, or `auto`.")
    target: StoredLanguage
    api_key: Any = Field(None, description="Ignored unless the server has keys.")

    @field_validator("source", mode="before")
    @classmethod
    def _read_auto(cls, value: object) -> object:
        return None if value == AUTO else value


class Approval(Edit):
    memory: str = Field(description="The memory that it goes into, which is started if need be.")
    target: EntryText | None = Field(None, description="A correction of the suggestion.")


class Suggested(TypedDict):
    success: bool


class Suggestions(TypedDict):
    suggestions: list[EntryState]
    next_cursor: int | None


@router.post(
    "/suggest",
    summary="Suggest a translation",
    tags=["LibreTranslate"],
    openapi_extra=describe_body(SuggestRequest),
)
async def suggest(request: Request) -> Suggested:
    """It changes no translation until someone approves it, so a read-only key may suggest."""
    gateway = gateway_of(request)
    asked = await gateway.accept(request, SuggestRequest)
    owner, source = owner_of(request), asked.source
    if source is None:
        served = gateway.service.router.sources(asked.target)
        if not (found := await off_the_loop(lambda: detect(asked.q, served))):
            raise InputError("the text has no words to detect a language in; name the source")
        source = found[0].language
    entry = Entry(source, asked.target, asked.q, asked.s)
    await owner.create(lambda db, by: db.suggestions.add(by, entry))
    return {"success": True}


@router.get(
    "/suggestions", summary="List what awaits review", openapi_extra=describe_query(PageRequest)
)
async def list_suggestions(request: Request) -> Suggestions:
    """The oldest come first."""
    asked = await gateway_of(request).accept(request, PageRequest)
    owner, page = owner_of(request), EntryPage([], None)
    if owner.storage.in_use:
        page = await owner.find(lambda db, by: db.suggestions.page(by, asked.cursor, asked.limit))
    return {"suggestions": list(map(entry_state, page.records)), "next_cursor": page.cursor}


@router.post(
    "/suggestions/{id}/approve",
    summary="Move a suggestion into a memory",
    responses=describe_errors(409),
    openapi_extra=describe_body(Approval),
)
async def approve_suggestion(request: Request, id: Id) -> MemoryState:
    asked = await gateway_of(request).accept(request, Approval)
    check_name(asked.memory)
    memory = await editor_of(request).find(
        lambda db, by: db.suggestions.approve(
            by, read_id(id), asked.memory, asked.target, asked.seen
        )
    )
    return memory_state(memory)


@router.delete(
    "/suggestions/{id}", status_code=204, summary="Dismiss a suggestion", openapi_extra=NEEDS_KEY
)
async def dismiss_suggestion(request: Request, id: Id) -> None:
    await (await accept_editor(request)).find(lambda db, by: db.suggestions.delete(by, read_id(id)))
