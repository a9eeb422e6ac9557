"""Finds the glossary and the memories that `dragoman translate` names: files, or stored ones."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dragoman.cli.streams import read_input
from dragoman.cli.warning_log import WarningLog
from dragoman.common.languages import AUTO, CHINESE, TRADITIONAL_CHINESE, normalise_code
from dragoman.database.exceptions import NotFoundError
from dragoman.database.records import Pair
from dragoman.errors import InputError
from dragoman.text.glossary import Glossary, parse_glossary
from dragoman.text.results import TextWarning
from dragoman.translating.memory.entries import Entry, Memory
from dragoman.translating.memory.memory_names import STORED, group_names, is_source, stands_alone

if TYPE_CHECKING:
    from dragoman.cli.server_client import ServerClient

logger = logging.getLogger(__name__)

_STORED_GLOSSARY = "glossary:"
_LANGUAGE = "{lang}"

_Listed = tuple[str, str, Sequence[Pair]]  # a stored glossary's id, name and pairs


@dataclass(frozen=True)
class Resources:
    """The `--glossary` and `--memory` names. With a server, one that is no file is stored there."""

    glossary: str | None
    memories: Sequence[str]
    source: str
    targets: Sequence[str]
    has_server: bool

    def __post_init__(self) -> None:
        if len(self._on_the_server()) > 1:
            raise InputError("with --server, --memory can name one stored memory")

    def read_glossary(self, target: str, encoding: str | None) -> Glossary | None:
        """Read the terms that this process must hold."""
        if not self.glossary or (self.has_server and self._is_stored()):
            return None
        name = self.glossary.replace(_LANGUAGE, target)
        if self._is_stored():
            return self._from_the_database(name, target)
        # Spreadsheets put tabs in files named .csv too, so only .tsv settles the matter.
        format = "tsv" if name.lower().endswith(".tsv") else None
        text = read_input(Path(name), None, legacy=encoding)
        terms = parse_glossary(text, format, (self.source, target))
        others = [each for each in self.targets if each != target and name == self.glossary]
        if terms and others and terms == parse_glossary(text, format, (self.source, others[0])):
            raise InputError(
                "this glossary is for one language; give it a header with a column for each, "
                "or name a file for each, as 'terms.{lang}.tsv'"
            )
        if not terms and text.strip():
            self._lacks_terms(name, target)
        return Glossary(terms)

    def read_memory(self, log: WarningLog) -> Memory | None:
        """Index the memories that this process must hold."""
        from dragoman.translating.memory.file_memory import FileMemory

        if not (names := [name for name in self.memories if name not in self._on_the_server()]):
            return None
        memory = FileMemory(lambda: self._entries(names))
        self._warn_if_unused(names[0], memory.pairs(), log)
        return memory

    def choose_on(self, server: "ServerClient", log: WarningLog) -> None:
        """Have the server apply what is stored there."""
        for given in self._on_the_server():
            name, stored = given.removeprefix(STORED), server.memories()
            if name not in stored:
                raise InputError(f"{given} is {_nowhere('memory', stored)}")
            self._warn_if_unused(given, stored[name], log)
            server.memory = name
        if self.glossary and self._is_stored():
            listed = server.glossaries()
            for target in self.targets:
                name = self.glossary.replace(_LANGUAGE, target).removeprefix(_STORED_GLOSSARY)
                if not (named := [each for each in listed if name in each[:2]]):
                    raise InputError(f"{name} is {_nowhere('glossary', [n for _, n, _ in listed])}")
                if chosen := self._choose(named, target):
                    server.glossary_ids[target] = chosen[0]

    def _is_stored(self) -> bool:
        name = self.glossary or ""
        paths = (Path(name.replace(_LANGUAGE, target)) for target in self.targets)
        is_no_file = self.has_server and not any(path.exists() for path in paths)
        return is_no_file or name.startswith(_STORED_GLOSSARY)

    def _on_the_server(self) -> list[str]:
        found, is_translation = [], False
        for name in self.memories if self.has_server else ():
            is_file = is_translation or is_source(name) or stands_alone(name)
            found += [name] * (name.startswith(STORED) or not is_file)
            is_translation = not is_translation and is_source(name)
        return found

    def _entries(self, names: Sequence[str]) -> Iterator[Entry]:
        for each in group_names(names):
            if isinstance(each, str):
                from dragoman.database.references import stored_entries

                yield from stored_entries(each)
            else:
                yield from each.entries(self.source, self.targets)

    def _from_the_database(self, reference: str, target: str) -> Glossary | None:
        from dragoman.database.references import referred_to

        with referred_to(reference) as (database, caller, name):
            named = [
                (each.id, each.name, [dictionary.pair for dictionary in each.dictionaries])
                for each in database.glossaries.all(caller)
                if name in (each.id, each.name)
            ]
            if not named:
                raise NotFoundError
            chosen = self._choose(named, target)
            return chosen and Glossary(database.glossaries.entries(caller, *chosen))

    def _choose(self, named: Sequence[_Listed], target: str) -> tuple[str, Pair] | None:
        """Choose the glossary for a target. Several may share a name, one for each language."""
        held = [(id, pair) for id, _, pairs in named for pair in pairs]
        fitting = [(id, pair) for id, pair in held if self._serves(pair, [target])]
        if not fitting and normalise_code(target) == TRADITIONAL_CHINESE:
            fitting = [(id, pair) for id, pair in held if self._serves(pair, [CHINESE])]
        name = named[0][1]
        if len(fitting) > 1:
            choices = ", ".join(f"{id} ({'-'.join(pair)})" for id, pair in fitting)
            raise InputError(f"the glossary {name} could be {choices}; give its id and --from")
        if not fitting:
            self._lacks_terms(name, target)
        return fitting[0] if fitting else None

    def _lacks_terms(self, name: str, target: str) -> None:
        if len(self.targets) == 1:
            raise InputError(f"the glossary {name} has no terms for {self.source}-{target}")
        logger.warning("the glossary %s has no terms for %s", name, target)

    def _serves(self, pair: Pair, targets: Sequence[str]) -> bool:
        source, target = map(normalise_code, pair)
        is_from = normalise_code(self.source) in (AUTO, source)
        return is_from and target in map(normalise_code, targets)

    def _warn_if_unused(self, name: str, pairs: set[Pair], log: WarningLog) -> None:
        if not any(self._serves(pair, self.targets) for pair in pairs):
            held = ", ".join(sorted(map("-".join, pairs))) or "no finished translation"
            message = f"the memory has nothing for these languages; it holds {held}"
            log.add(name, None, [TextWarning("memory_unused", message, "whole file")])


def _nowhere(kind: str, names: Iterable[str]) -> str:
    held = ", ".join(sorted(set(names))) or "none"
    return f"neither a file nor a {kind} of this key on the server, which has: {held}"
