"""DeepL's `/v3/translation_memories`: the stored memories, each with its name as its id."""

from collections import Counter
from typing import NotRequired

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import normalise_code
from dragoman.database.records import EntryRecord, EntrySearch, MemoryInfo
from dragoman.server.gateway import gateway_of
from dragoman.server.logs import note
from dragoman.server.routes.deepl.conventions import DEEPL_ERRORS
from dragoman.server.routes.deepl.language_lists import deepl_code
from dragoman.server.routes.fields import timestamp
from dragoman.server.routes.openapi import NEEDS_KEY, describe_query
from dragoman.server.routes.ownership import accept_editor, accept_owner, owner_of

router = APIRouter(prefix="/v3/translation_memories", tags=["DeepL"], responses=DEEPL_ERRORS)


class MemoriesRequest(BaseModel):
    page: int = Field(0, ge=0)
    page_size: int = Field(1_000, ge=1, le=1_000)


class SegmentsRequest(BaseModel):
    page_size: int = Field(50, ge=1, le=100)
    page_cursor: int | None = Field(None, ge=0, lt=10**18)
    filter_text: str = Field("", max_length=500)
    filter_case_sensitive: bool = False


class TranslationMemory(TypedDict):
    translation_memory_id: str
    name: str
    source_language: str
    target_languages: list[str]
    segment_count: int
    creation_time: str
    updated_time: str


class TranslationMemories(TypedDict):
    translation_memories: list[TranslationMemory]
    total_count: int


class TargetSegment(TypedDict):
    target_segment_id: str
    target_language: str
    target_text: str
    updated_time: NotRequired[str]


class SourceSegment(TypedDict):
    source_segment_id: str
    source_text: str
    targets: list[TargetSegment]


class Segments(TypedDict):
    segments: list[SourceSegment]
    segment_count: int
    next_page_cursor: NotRequired[str]


@router.get("", summary="List the memories", openapi_extra=describe_query(MemoriesRequest))
async def list_translation_memories(request: Request) -> TranslationMemories:
    asked = await gateway_of(request).accept(request, MemoriesRequest)
    found = await owner_of(request).list(lambda db, by: db.memories.all(by))
    page = found[asked.page * asked.page_size :][: asked.page_size]
    return {"translation_memories": list(map(_state, page)), "total_count": len(found)}


@router.get("/{name}", summary="Describe a memory", openapi_extra=NEEDS_KEY)
async def describe_translation_memory(request: Request, name: str) -> TranslationMemory:
    owner = await accept_owner(request)
    return _state(await owner.find(lambda db, by: db.memories.get(by, name)))


@router.delete("/{name}", status_code=204, summary="Delete a memory", openapi_extra=NEEDS_KEY)
async def delete_translation_memory(request: Request, name: str) -> None:
    await (await accept_editor(request)).find(lambda db, by: db.memories.delete(by, name))
    note(memory=name)


@router.get(
    "/{name}/segments",
    summary="List or search a memory",
    openapi_extra=describe_query(SegmentsRequest),
)
async def list_segments(request: Request, name: str) -> Segments:
    """Each entry is a segment with one target."""
    asked = await gateway_of(request).accept(request, SegmentsRequest)
    search = EntrySearch(
        text=asked.filter_text,
        match_case=asked.filter_case_sensitive,
        cursor=asked.page_cursor,
        limit=asked.page_size,
    )
    memory, page = await owner_of(request).find(
        lambda db, by: (db.memories.get(by, name), db.entries.search(by, name, search))
    )
    segments = list(map(_segment, page.records))
    reply: Segments = {"segments": segments, "segment_count": memory.entry_count}
    if page.cursor is not None:
        reply["next_page_cursor"] = str(page.cursor)
    return reply


def _state(memory: MemoryInfo) -> TranslationMemory:
    """DeepL's memories have one source language, so this names the commonest."""
    sources: Counter[str] = Counter()
    for pair, count in memory.pairs.items():
        sources[_code(pair.split()[0])] += count
    return {
        "translation_memory_id": memory.name,
        "name": memory.name,
        "source_language": max(sources, key=sources.__getitem__, default=""),
        "target_languages": sorted({_code(pair.split()[1]) for pair in memory.pairs}),
        "segment_count": memory.entry_count,
        "creation_time": timestamp(memory.created),
        "updated_time": timestamp(memory.updated or memory.created),
    }


def _segment(record: EntryRecord) -> SourceSegment:
    id, entry = str(record.id), record.entry
    target: TargetSegment = {
        "target_segment_id": id,
        "target_language": _code(entry.target_language),
        "target_text": entry.target,
    }
    if record.time:
        target["updated_time"] = timestamp(record.time)
    return {"source_segment_id": id, "source_text": entry.source, "targets": [target]}


def _code(language: str) -> str:
    return deepl_code(normalise_code(language))
