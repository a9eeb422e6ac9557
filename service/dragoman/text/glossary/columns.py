"""Picks a language pair's terms from a glossary's table, which may hold other languages too."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import TypeAlias, TypeVar

from babel import Locale

from dragoman.common.languages import AUTO, ENGLISH, normalise_code, standard_tag
from dragoman.common.pairs import Pair
from dragoman.common.plurals import cldr_locale
from dragoman.errors import InputError

_T = TypeVar("_T")
Row: TypeAlias = tuple[int, list[str]]  # a line's number, and its cells

_TAG = re.compile(r"(?P<code>[A-Za-z]{2})(?:[-_](?:[A-Za-z]{2}|[A-Za-z]{4}|\d{3}))*")
_BRACKETS = re.compile(r"(?P<name>[^()]*?) ?\((?P<within>[^()]+)\)")
_SOURCE_HEADING = re.compile(r"(?i:source(?:[ _](?:term|text|entry))?|term|original)")
_TARGET_HEADING = re.compile(r"(?i:target(?:[ _](?:term|text|entry))?|translation)")
# "English term", "Term (English)", "term_en"
_TERM_IN = re.compile(
    r"(?i:(?P<before>.+?)[ _]term[os]{0,2}"
    r"|(?:term[os]{0,2}|source|target|translation)(?: in| em)?[ _:(\[-]++(?P<after>.+?)[)\]]?)"
)


def terms_for(rows: Sequence[Row], pair: Pair | None) -> list[Row]:
    """Cut rows down to a source term and a target term. `pair` may have regions, or `auto`."""
    if not rows:
        return []
    header = rows[0][1]
    columns = _language_columns(header, pair) if pair else None
    if columns is not None:
        cut = ((line, _cells_at(cells, columns)) for line, cells in rows[1:])
        return [(line, cells) for line, cells in cut if cells and all(cells)]
    if columns := _named_columns(header):
        rest = [index for index in range(len(header)) if index not in columns]
        rows = [(line, _cells_at(cells, (*columns, *rest))) for line, cells in rows[1:]]
    return _of_pair(rows, pair) if pair else list(rows)


def _cells_at(cells: Sequence[str], columns: Sequence[int]) -> list[str]:
    return [cells[index] if index < len(cells) else "" for index in columns]


def _named_columns(header: Sequence[str]) -> tuple[int, ...]:
    found = [
        next((index for index, cell in enumerate(header) if heading.fullmatch(cell)), -1)
        for heading in (_SOURCE_HEADING, _TARGET_HEADING)
    ]
    return () if -1 in found else tuple(found)


def _language_columns(header: Sequence[str], pair: Pair) -> tuple[int, ...] | None:
    """The pair's columns, or none if one is missing. None if the row is no header of languages."""
    tags = {index: tag for index, cell in enumerate(header) if (tag := _language(cell, pair))}
    if _languages_of_entry(header) and tags.keys() == {2, 3}:
        return None
    source, target = (_column(tags, language) for language in pair)
    others = [index for index, tag in tags.items() if not _is_same(tag, pair[1])]
    if len({normalise_code(tag) for tag in tags.values()}) < 2 or source == target is None:
        return None
    if pair[0] == AUTO and target is not None:
        source = _only(others)
    return () if source is None or target is None else (source, target)


def _column(tags: dict[int, str], language: str) -> int | None:
    """Prefer the variety that was asked for, then the bare language, then any of its varieties."""
    wanted = standard_tag(language)
    fitting = [index for index, tag in tags.items() if _is_same(tag, wanted)]
    return min(fitting, key=lambda n: (tags[n] != wanted, "-" in tags[n]), default=None)


def _of_pair(rows: Sequence[Row], pair: Pair) -> list[Row]:
    """Keep the rows that name the pair in their third and fourth cells, as DeepL's do, or none."""
    source, target = pair
    named = [(row, _languages_of_entry(row[1])) for row in rows]
    named = [(row, own) for row, own in named if not own or _is_same(own[1], target)]
    if source == AUTO:
        _only(sorted({normalise_code(own[0]) for _, own in named if own}) or [""])
    named = [
        (row, own) for row, own in named if not own or source == AUTO or _is_same(own[0], source)
    ]
    exact = {cells[0] for (_, cells), own in named if own and own[1] == standard_tag(target)}
    return [
        row
        for row, own in named
        if not own or own[1] == standard_tag(target) or row[1][0] not in exact
    ]


def _only(sources: Sequence[_T]) -> _T:
    if len(sources) > 1:
        raise InputError("the glossary has terms from several languages; name the source language")
    return sources[0]


def _is_same(tag: str, language: str) -> bool:
    """As at DeepL, terms for `zh` are for both of its scripts."""
    return (
        normalise_code(tag) == normalise_code(language) or tag == "zh" == standard_tag(language)[:2]
    )


def _languages_of_entry(cells: Sequence[str]) -> tuple[str, str] | None:
    source, target = map(_code, _cells_at(cells, (2, 3)))
    return (source, target) if source and target else None


@lru_cache(maxsize=256)
def _code(cell: str) -> str:
    tag = _TAG.fullmatch(cell)
    return standard_tag(cell) if tag and tag["code"].lower() in _names(ENGLISH).values() else ""


def _language(heading: str, pair: Pair) -> str:
    """The tag for `pt-BR`, `Portuguese (Brazil)` or `Português`. Empty for any other heading."""
    parts = _BRACKETS.fullmatch(heading)
    name, within = parts.group("name", "within") if parts else (heading, "")
    known = _names(pair[1]) | _names(pair[0]) | _names(ENGLISH)
    if code := _code(within) or _code(name):
        return code
    language = known.get(name.casefold(), "").replace("_", "-")
    if not language and (term := _TERM_IN.fullmatch(heading)):
        return _language(term["before"] or term["after"], pair)
    region = language and _regions().get(within.casefold())
    return f"{language}-{region}" if region else language


@lru_cache(maxsize=8)
def _names(language: str) -> dict[str, str]:
    """The codes of all languages, by what one of them calls them."""
    locale = None if language == AUTO else cldr_locale(language)
    return {name.casefold(): code for code, name in locale.languages.items()} if locale else {}


@lru_cache(maxsize=1)
def _regions() -> dict[str, str]:
    english = Locale(ENGLISH)
    names = chain(english.territories.items(), english.scripts.items())
    return {name.casefold(): code for code, name in names}
