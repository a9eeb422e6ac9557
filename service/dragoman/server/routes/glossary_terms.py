"""Changes single terms of a stored glossary. DeepL's routes delete one only by replacing all."""

from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import ConfigDict, Field, StringConstraints

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.server.gateway import gateway_of
from dragoman.server.routes.fields import StoredLanguage
from dragoman.server.routes.memory_fields import Edit
from dragoman.server.routes.openapi import describe_body, describe_errors
from dragoman.server.routes.ownership import editor_of

router = APIRouter(tags=["Glossaries"], responses=describe_errors(also=(409,)))

_Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class TermsChange(Edit):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"source": "en", "target": "de", "terms": {"cart": "Korb", "pin": None}}]
        }
    )

    source: StoredLanguage
    target: StoredLanguage
    terms: dict[_Term, _Term | None] = Field(description="Null deletes a term.")


@router.patch(
    "/glossaries/{id}/terms",
    status_code=204,
    summary="Set or delete some terms of a glossary",
    openapi_extra=describe_body(TermsChange, forms=False),
)
async def change_terms(request: Request, id: str) -> None:
    asked = await gateway_of(request).accept(request, TermsChange)
    editor, pair = editor_of(request), (normalise_code(asked.source), normalise_code(asked.target))
    if pair[0] == pair[1]:
        raise InputError("source and target must be two languages")
    if any("\t" in term + new for term, new in asked.terms.items() if new):
        raise InputError("a glossary term may not contain a tab")
    await editor.find(lambda db, by: db.glossaries.edit(by, id, pair, asked.terms, asked.seen))
