"""DeepL's `/v2/glossaries`: the stored glossaries that have one language pair."""

from fastapi import APIRouter, Request, Response
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.threads import off_the_loop
from dragoman.database.records import DictionaryInfo, GlossaryInfo
from dragoman.errors import InputError
from dragoman.server.gateway import gateway_of
from dragoman.server.routes.deepl.conventions import DEEPL_ERRORS
from dragoman.server.routes.deepl.glossary_fields import (
    DictionaryState,
    GlossaryRequestV2,
    GlossaryState,
    dictionary_state,
    glossary_state,
    read_terms,
    write_tsv,
)
from dragoman.server.routes.openapi import NEEDS_KEY, describe_body
from dragoman.server.routes.ownership import accept_editor, accept_owner, editor_of

router = APIRouter(prefix="/v2/glossaries", tags=["DeepL"], responses=DEEPL_ERRORS)

_TSV = "text/tab-separated-values"


class GlossaryV2(GlossaryState, DictionaryState):
    ready: bool


class GlossariesV2(TypedDict):
    glossaries: list[GlossaryV2]


@router.post(
    "", status_code=201, summary="Store a glossary", openapi_extra=describe_body(GlossaryRequestV2)
)
async def create_glossary_v2(request: Request) -> GlossaryV2:
    asked = await gateway_of(request).accept(request, GlossaryRequestV2)
    owner, terms = editor_of(request), await off_the_loop(lambda: read_terms([asked]))
    return _state(await owner.create(lambda db, by: db.glossaries.create(by, asked.name, terms)))


@router.get("", summary="List the glossaries of one pair", openapi_extra=NEEDS_KEY)
async def list_glossaries_v2(request: Request) -> GlossariesV2:
    found = await (await accept_owner(request)).list(lambda db, by: db.glossaries.all(by))
    return {"glossaries": [_state(each) for each in found if len(each.dictionaries) == 1]}


@router.get("/{id}", summary="Describe a glossary", openapi_extra=NEEDS_KEY)
async def describe_glossary_v2(request: Request, id: str) -> GlossaryV2:
    owner = await accept_owner(request)
    return _state(await owner.find(lambda db, by: db.glossaries.get(by, id)))


@router.delete("/{id}", status_code=204, summary="Delete a glossary", openapi_extra=NEEDS_KEY)
async def delete_glossary_v2(request: Request, id: str) -> None:
    await (await accept_editor(request)).find(lambda db, by: db.glossaries.delete(by, id))


@router.get(
    "/{id}/entries",
    summary="Download a glossary's terms",
    response_class=Response,
    responses={200: {"content": {_TSV: {"schema": {"type": "string"}}}}},
    openapi_extra=NEEDS_KEY,
)
async def glossary_entries_v2(request: Request, id: str) -> Response:
    owner = await accept_owner(request)
    pair = _only_dictionary(await owner.find(lambda db, by: db.glossaries.get(by, id))).pair
    entries = await owner.find(lambda db, by: db.glossaries.entries(by, id, pair))
    # DeepL's libraries parse the reply, and need it exact. Anyone else may save it and open it.
    is_library = request.headers.get("user-agent", "").startswith("deepl-")
    tsv = write_tsv(entries, for_spreadsheets=not is_library)
    return Response(tsv, headers={"x-content-type-options": "nosniff"}, media_type=_TSV)


def _only_dictionary(glossary: GlossaryInfo) -> DictionaryInfo:
    if len(glossary.dictionaries) != 1:
        raise InputError("this glossary doesn't have exactly one pair; use /v3/glossaries")
    return glossary.dictionaries[0]


def _state(glossary: GlossaryInfo) -> GlossaryV2:
    dictionary = dictionary_state(_only_dictionary(glossary))
    return {**glossary_state(glossary), **dictionary, "ready": True}
