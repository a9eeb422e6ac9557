"""Sorts what a user names as memories into bilingual files, pairs of files, and stored ones."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dragoman.common.files import open_binary
from dragoman.errors import InputError
from dragoman.formats.recognition import has_known_extension
from dragoman.translating.memory.entries import BILINGUAL, Entry

logger = logging.getLogger(__name__)

STORED = "memory:"  # then NAME, or KEY/NAME for a memory that belongs to a key or its team
_LANGUAGE = "{lang}"


class MemoryFiles(NamedTuple):
    """A bilingual file, or a source file or folder with its translation."""

    path: Path
    translation: Path | None = None  # it may hold {lang}

    def entries(self, source: str, targets: Sequence[str]) -> Iterator[Entry]:
        """The languages count where the files name none."""
        from dragoman.translating.memory.importing import read_entries

        if self.translation is None:
            with open_binary(self.path) as stream:
                only = targets[0] if len(targets) == 1 else None
                yield from read_entries(stream, str(self.path), target=only, warn=logger.warning)
            return
        from dragoman.translating.memory.paired_files import PairedFiles

        for target, path in self.translations(targets).items():
            yield from PairedFiles(source, target, warn=logger.warning).read_paths(self.path, path)

    def translations(self, targets: Sequence[str]) -> dict[str, Path]:
        """Of several languages, some may have no translation yet."""
        if self.translation is None:
            return {}
        if len(targets) > 1 and _LANGUAGE not in str(self.translation):
            raise InputError(f"with several languages, {self.translation} must hold {_LANGUAGE}")
        paths = {each: Path(str(self.translation).replace(_LANGUAGE, each)) for each in targets}
        return {each: path for each, path in paths.items() if path.exists()} or paths


def stands_alone(name: str) -> bool:
    return name.startswith(STORED) or name.lower().endswith(BILINGUAL)


def is_source(name: str) -> bool:
    """Whether a name is a file's or a folder's that needs a translation, and no stored memory's."""
    return not stands_alone(name) and (
        Path(name).exists() or "/" in name or has_known_extension(name)
    )


def awaits_translation(names: Sequence[str]) -> bool:
    """Whether the last name is a source, whose translation must come next."""
    is_waiting = False
    for name in names:
        is_waiting = not is_waiting and not stands_alone(name)
    return is_waiting


def group_names(names: Sequence[str]) -> list[MemoryFiles | str]:
    """Pair each source with the name after it. A stored memory's name is left as it is."""
    if awaits_translation(names):
        raise InputError(
            f"{names[-1]} is no memory by itself: name its translation after it, "
            f"or a file that ends in {', '.join(BILINGUAL)}"
        )
    remaining = iter(names)
    return [
        name
        if name.startswith(STORED)
        else MemoryFiles(Path(name), None if stands_alone(name) else Path(next(remaining)))
        for name in remaining
    ]
