"""DeepL's `/v3/glossaries`: stored glossaries with any number of pairs, which can be edited."""

from fastapi import APIRouter, Request
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.threads import off_the_loop
from dragoman.database.records import GlossaryInfo
from dragoman.server.gateway import gateway_of
from dragoman.server.routes.deepl.conventions import DEEPL_ERRORS
from dragoman.server.routes.deepl.glossary_fields import (
    DictionaryRequest,
    DictionaryState,
    GlossaryChange,
    GlossaryRequestV3,
    GlossaryState,
    PairRequest,
    dictionary_state,
    glossary_state,
    read_terms,
    write_tsv,
)
from dragoman.server.routes.deepl.language_lists import deepl_code
from dragoman.server.routes.openapi import NEEDS_KEY, describe_body, describe_query
from dragoman.server.routes.ownership import accept_editor, accept_owner, editor_of, owner_of

router = APIRouter(prefix="/v3/glossaries", tags=["DeepL"], responses=DEEPL_ERRORS)


class GlossaryV3(GlossaryState):
    dictionaries: list[DictionaryState]


class GlossariesV3(TypedDict):
    glossaries: list[GlossaryV3]


class DictionaryEntries(TypedDict):
    source_lang: str
    target_lang: str
    entries: str
    entries_format: str


class GlossaryEntries(TypedDict):
    dictionaries: list[DictionaryEntries]


@router.post(
    "",
    status_code=201,
    summary="Store a glossary for several pairs",
    openapi_extra=describe_body(GlossaryRequestV3, forms=False),
)
async def create_glossary(request: Request) -> GlossaryV3:
    asked = await gateway_of(request).accept(request, GlossaryRequestV3)
    owner, terms = editor_of(request), await off_the_loop(lambda: read_terms(asked.dictionaries))
    return _state(await owner.create(lambda db, by: db.glossaries.create(by, asked.name, terms)))


@router.get("", summary="List the glossaries", openapi_extra=NEEDS_KEY)
async def list_glossaries(request: Request) -> GlossariesV3:
    found = await (await accept_owner(request)).list(lambda db, by: db.glossaries.all(by))
    return {"glossaries": [_state(each) for each in found]}


@router.get("/{id}", summary="Describe a glossary", openapi_extra=NEEDS_KEY)
async def describe_glossary(request: Request, id: str) -> GlossaryV3:
    owner = await accept_owner(request)
    return _state(await owner.find(lambda db, by: db.glossaries.get(by, id)))


@router.patch(
    "/{id}",
    summary="Rename a glossary, or add terms to it",
    openapi_extra=describe_body(GlossaryChange, forms=False),
)
async def change_glossary(request: Request, id: str) -> GlossaryV3:
    asked = await gateway_of(request).accept(request, GlossaryChange)
    owner, terms = editor_of(request), await off_the_loop(lambda: read_terms(asked.dictionaries))
    changed = await owner.find(
        lambda db, by: db.glossaries.change(by, id, terms, merge=True, name=asked.name)
    )
    return _state(changed)


@router.delete("/{id}", status_code=204, summary="Delete a glossary", openapi_extra=NEEDS_KEY)
async def delete_glossary(request: Request, id: str) -> None:
    await (await accept_editor(request)).find(lambda db, by: db.glossaries.delete(by, id))


@router.get(
    "/{id}/entries", summary="Give the terms of one pair", openapi_extra=describe_query(PairRequest)
)
async def glossary_entries(request: Request, id: str) -> GlossaryEntries:
    pair = (await gateway_of(request).accept(request, PairRequest)).pair
    entries = await owner_of(request).find(lambda db, by: db.glossaries.entries(by, id, pair))
    dictionary: DictionaryEntries = {
        "source_lang": deepl_code(pair[0]),
        "target_lang": deepl_code(pair[1]),
        "entries": write_tsv(entries),
        "entries_format": "tsv",
    }
    return {"dictionaries": [dictionary]}


@router.put(
    "/{id}/dictionaries",
    summary="Replace the terms of one pair",
    openapi_extra=describe_body(DictionaryRequest),
)
async def replace_dictionary(request: Request, id: str) -> DictionaryState:
    asked = await gateway_of(request).accept(request, DictionaryRequest)
    owner, terms = editor_of(request), await off_the_loop(lambda: read_terms([asked]))
    changed = await owner.find(lambda db, by: db.glossaries.change(by, id, terms, merge=False))
    return dictionary_state(next(each for each in changed.dictionaries if each.pair == asked.pair))


@router.delete(
    "/{id}/dictionaries",
    status_code=204,
    summary="Delete the terms of one pair",
    openapi_extra=describe_query(PairRequest),
)
async def delete_dictionary(request: Request, id: str) -> None:
    pair = (await gateway_of(request).accept(request, PairRequest)).pair
    await editor_of(request).find(lambda db, by: db.glossaries.delete_dictionary(by, id, pair))


def _state(glossary: GlossaryInfo) -> GlossaryV3:
    dictionaries = [dictionary_state(each) for each in glossary.dictionaries]
    return {**glossary_state(glossary), "dictionaries": dictionaries}
