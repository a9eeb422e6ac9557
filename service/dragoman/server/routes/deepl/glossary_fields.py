"""The requests and replies of DeepL's two versions of stored glossaries."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import normalise_code
from dragoman.database.records import DictionaryInfo, GlossaryInfo, Pair
from dragoman.errors import InputError
from dragoman.server.routes.deepl.language_lists import deepl_code
from dragoman.server.routes.fields import StoredLanguage, timestamp
from dragoman.text.glossary import parse_glossary

_MAX_DICTIONARIES = 200
_FORM_FIELD = re.compile(r"dictionaries\[(\d{1,3})\]\.(\w+)")
_EXAMPLE: dict[str, Any] = {"source_lang": "en", "target_lang": "de", "entries": "house,Haus"}
_EXAMPLE["entries_format"] = "csv"
# What a spreadsheet takes for the start of a formula, or for quotes that may hold one.
_FORMULA_STARTS = ("=", "+", "-", "@", '"')

_Name = Annotated[str, Field(min_length=1, max_length=1024)]


class PairRequest(BaseModel):
    source_lang: StoredLanguage
    target_lang: StoredLanguage

    @property
    def pair(self) -> Pair:
        return normalise_code(self.source_lang), normalise_code(self.target_lang)


class DictionaryRequest(PairRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    entries: str = Field(description="A source term and a target term on each line.")
    entries_format: Literal["tsv", "csv"] = "tsv"


class GlossaryRequestV2(DictionaryRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "Terms", **_EXAMPLE}]})

    name: _Name


class GlossaryChange(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "Terms", "dictionaries": [_EXAMPLE]}]}
    )

    name: _Name | None = None
    dictionaries: list[DictionaryRequest] = Field([], max_length=_MAX_DICTIONARIES)

    @model_validator(mode="before")
    @classmethod
    def _read_form(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Gathers the fields of a form, which are named like `dictionaries[0].entries`."""
        dictionaries: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, value in values.items():
            if field := _FORM_FIELD.fullmatch(name):
                dictionaries[field[1]][field[2]] = value
        return values | {"dictionaries": list(dictionaries.values())} if dictionaries else values


class GlossaryRequestV3(GlossaryChange):
    name: _Name
    dictionaries: list[DictionaryRequest] = Field(min_length=1, max_length=_MAX_DICTIONARIES)


class DictionaryState(TypedDict):
    source_lang: str
    target_lang: str
    entry_count: int


class GlossaryState(TypedDict):
    glossary_id: str
    name: str
    creation_time: str


def read_terms(dictionaries: Iterable[DictionaryRequest]) -> dict[Pair, dict[str, str]]:
    terms = {}
    for each in dictionaries:
        if each.pair in terms or each.pair[0] == each.pair[1]:
            raise InputError("each dictionary needs two languages, and a pair of its own")
        terms[each.pair] = parse_glossary(
            each.entries, each.entries_format, each.pair, quoted=False
        )
        if not terms[each.pair]:
            raise InputError("entries must hold at least one pair of terms")
    return terms


def write_tsv(entries: Mapping[str, str], *, for_spreadsheets: bool = False) -> str:
    """A space before a term keeps a spreadsheet from running it, and is dropped on import."""

    def cell(term: str) -> str:
        return f" {term}" if for_spreadsheets and term.startswith(_FORMULA_STARTS) else term

    return "\n".join(f"{cell(source)}\t{cell(target)}" for source, target in entries.items())


def glossary_state(glossary: GlossaryInfo) -> GlossaryState:
    created = timestamp(glossary.created)
    return {"glossary_id": glossary.id, "name": glossary.name, "creation_time": created}


def dictionary_state(dictionary: DictionaryInfo) -> DictionaryState:
    source, target = map(deepl_code, dictionary.pair)
    return {"source_lang": source, "target_lang": target, "entry_count": dictionary.entry_count}
