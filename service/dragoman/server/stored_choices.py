"""Finds the stored glossaries and the memory that a request names."""

from dataclasses import replace
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache

from dragoman.common.languages import AUTO, CHINESE, TRADITIONAL_CHINESE, normalise_code
from dragoman.common.threads import off_the_loop
from dragoman.database.exceptions import no_glossary, no_memory
from dragoman.database.records import DictionaryInfo, GlossaryInfo
from dragoman.errors import InputError
from dragoman.server.storage import DatabaseAccess
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.translating.memory.entries import Memory

if TYPE_CHECKING:
    from dragoman.database.database import Database

_CACHED_TERMS = 300_000
_TERMS_OF_AN_EMPTY_GLOSSARY = 100  # what one costs beside its terms


class StoredChoices(NamedTuple):
    glossary_ids: tuple[str, ...] = ()  # where two have a term, the first wins
    memory: str = ""


NO_CHOICES = StoredChoices()


class StoredChoiceFinder:
    """Keeps the glossaries last used compiled, and asks the database only if they have changed."""

    def __init__(self, storage: DatabaseAccess) -> None:
        self._storage = storage
        self._compiled = LRUCache[tuple[str, ...], Glossary](_CACHED_TERMS, _weight)  # by revisions
        self._compiling = Lock()

    async def apply(
        self, owner: str, choices: StoredChoices, source: str, target: str, options: TextOptions
    ) -> tuple[TextOptions, Memory | None]:
        """Gives the options with the stored terms beneath their own, and the memory."""
        if choices == NO_CHOICES:
            return options, None
        if not self._storage.in_use:
            raise no_glossary() if choices.glossary_ids else no_memory()

        def find(database: "Database") -> tuple[Glossary | None, Memory | None]:
            ids, name = choices.glossary_ids, choices.memory
            return (
                self._glossary(database, owner, ids, source, target) if ids else None,
                database.memories.open(owner, name) if name else None,
            )

        stored, memory = await self._storage.run(find)
        if stored is None:
            return options, memory
        if own := options.glossary:
            merged = await off_the_loop(lambda: Glossary({**stored, **own}))
            return replace(options, glossary=merged), memory
        return replace(options, glossary=stored), memory

    def _glossary(
        self, database: "Database", owner: str, ids: tuple[str, ...], source: str, target: str
    ) -> Glossary:
        chosen = {id: _choose(database.glossaries.get(owner, id), source, target) for id in ids}
        revisions = tuple(dictionary.revision for dictionary in chosen.values())
        with self._compiling:
            if (glossary := self._compiled.get(revisions)) is None:
                terms: dict[str, str] = {}
                for id, dictionary in reversed(chosen.items()):
                    terms |= database.glossaries.entries(owner, id, dictionary.pair)
                glossary = self._compiled[revisions] = Glossary(terms)
            return glossary


def _weight(glossary: Glossary) -> int:
    return min(len(glossary) + _TERMS_OF_AN_EMPTY_GLOSSARY, _CACHED_TERMS)


def _choose(glossary: GlossaryInfo, source: str, target: str) -> DictionaryInfo:
    """Picks the dictionary for a pair. The source may be `auto` if only one has that target."""
    source, target = normalise_code(source), normalise_code(target)

    def between(source: str, target: str) -> list[DictionaryInfo]:
        dictionaries = (each for each in glossary.dictionaries if each.pair[1] == target)
        return [each for each in dictionaries if source in (AUTO, each.pair[0])]

    # As at DeepL, terms for Chinese are for both of its scripts.
    wider = (CHINESE if each == TRADITIONAL_CHINESE else each for each in (source, target))
    fitting = between(source, target) or between(*wider)
    if len(fitting) > 1:
        message = "the glossary has terms from several languages; name the source language"
        raise InputError(message, code="glossary_mismatch")
    if not fitting:
        pairs = ", ".join("-".join(each.pair) for each in glossary.dictionaries) or "none"
        message = f"the glossary has no terms for this language pair; its pairs are {pairs}"
        raise InputError(message, code="glossary_mismatch")
    return fitting[0]
