"""Reads a source file and its translation as a memory. They may be of any format, or folders."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from itertools import product
from pathlib import Path, PurePath
from typing import BinaryIO

from dragoman.common.files import open_binary
from dragoman.common.languages import AUTO, normalise_code
from dragoman.errors import InputError
from dragoman.formats.archives.zip_archive import ZipArchive
from dragoman.formats.recognition import has_known_extension
from dragoman.formats.source_file import FileLimits, SourceFile
from dragoman.text.core.words import split_words
from dragoman.translating.memory.entries import LONGEST_ENTRY, VARIABLE, Entry, pattern_of
from dragoman.translating.memory.passage_entries import spell_passage
from dragoman.translating.pairing.passages import pair_passages

Open = Callable[[], AbstractContextManager[BinaryIO]]
Folder = Mapping[PurePath, Open]  # by the path within it

_MOST_WRAPPING = 8  # folders around all the files of an archive


@dataclass(frozen=True)
class PairedFiles:
    source: str
    target: str
    limits: FileLimits = field(default_factory=FileLimits)
    warn: Callable[[str], None] | None = None  # if an encoding is a guess

    def __post_init__(self) -> None:
        if normalise_code(self.source) == AUTO:
            raise InputError("a file with its translation is a memory only for a named source")

    def read_paths(self, source: Path, translation: Path) -> Iterator[Entry]:
        if source.is_dir() and translation.is_dir():
            folders = _folder(source), _folder(translation)
            yield from self._read_folders(str(source), str(translation), *folders)
            return
        with open_binary(source) as first, open_binary(translation) as second:
            yield from self.read(str(source), str(translation), first, second)

    def read(self, name: str, other: str, first: BinaryIO, second: BinaryIO) -> Iterator[Entry]:
        """Read two files, or two zip archives of folders."""
        if all(each.lower().endswith(".zip") for each in (name, other)):
            folders = _without_roots(self._archive(name, first), self._archive(other, second))
            return self._read_folders(name, other, *folders)
        return self._read_files(name, other, first, second)

    def _read_folders(
        self, name: str, other: str, first: Folder, second: Folder
    ) -> Iterator[Entry]:
        partners = {
            path: _partner(path)
            for path in sorted(first)
            if has_known_extension(path.name) and not _is_hidden(path)
        }
        if second.keys().isdisjoint(partners.values()):
            raise InputError(f"no file of {name} has a translation of the same name in {other}")
        for path, partner in partners.items():
            if partner in second:
                with first[path]() as source, second[partner]() as translation:
                    names = f"{name}/{path}", f"{other}/{partner}"
                    yield from self._read_files(*names, source, translation)

    def _read_files(
        self, name: str, other: str, first: BinaryIO, second: BinaryIO
    ) -> Iterator[Entry]:
        source, target = normalise_code(self.source), normalise_code(self.target)
        file = partial(
            SourceFile,
            source=source,
            is_source_stated=True,
            target=target,
            asked_target=self.target,
            limits=self.limits,
        )
        translations: defaultdict[str, list[str]] = defaultdict(list)
        for passage in pair_passages(
            file(stream=first, name=name), file(stream=second, name=other), warn=self.warn
        ):
            for text, translation in spell_passage(passage, source, target):
                if _is_usable(text, translation):
                    translations[text].append(translation)
        for text, found in translations.items():
            # Such a text is a plural of several forms, and doesn't say which of them is meant.
            if len(set(found)) == 1 or not VARIABLE.search(text):
                yield Entry(self.source, self.target, text, found[-1])

    def _archive(self, name: str, stream: BinaryIO) -> Folder:
        try:
            archive = ZipArchive(stream, self.limits)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

        def open_part(part: str) -> BinaryIO:
            if archive.size(part) > self.limits.size:
                raise InputError(f"{name}/{part} is over the limit of {self.limits.size:,} bytes")
            return BytesIO(b"".join(archive.chunks(part)))

        parts = {PurePath(part): part for part in archive.names if not part.endswith("/")}
        return {path: partial(open_part, parts[path]) for path in parts if not _is_hidden(path)}


def _without_roots(first: Folder, second: Folder) -> tuple[Folder, Folder]:
    """An archive may wrap its files in folders, such as `docs/pt`. The most partners decide."""

    def peeled(folder: Folder) -> Iterator[Folder]:
        yield folder
        for _ in range(_MOST_WRAPPING):
            roots = {path.parts[0] if len(path.parts) > 1 else None for path in folder}
            if len(roots) != 1 or None in roots:
                return
            yield (folder := {PurePath(*path.parts[1:]): each for path, each in folder.items()})

    choices = product(peeled(first), peeled(second))
    return max(choices, key=lambda pair: len(set(map(_partner, pair[0])) & pair[1].keys()))


def _partner(path: PurePath) -> PurePath:
    return path.with_suffix(".po") if path.suffix == ".pot" else path


def _folder(folder: Path) -> Folder:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): partial(open_binary, path) for path in files}


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX", "node_modules")) for part in path.parts)


def _is_usable(text: str, translation: str) -> bool:
    """Several words that stand the same in both files were most likely never translated."""
    words = split_words(pattern_of(text))
    is_copy = text.split() == translation.split() and len(words) > 1
    is_short = max(len(text), len(translation)) <= LONGEST_ENTRY
    return bool(words and translation) and is_short and not is_copy
