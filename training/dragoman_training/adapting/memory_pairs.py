"""Translation memories as training data: TMX, PO and XLIFF files, and those that a server keeps."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from dragoman.common.files import atomic_stream, open_binary
from dragoman.common.languages import normalise_code, standard_tag
from dragoman.database.exceptions import NotFoundError
from dragoman.database.location import URL_VARIABLE, locate
from dragoman.errors import InputError
from dragoman.translating.memory.importing import read_entries
from dragoman.translating.memory.tmx import write_tmx

STORED = "memory:"  # then NAME, or KEY/NAME for a memory that belongs to a key


def as_file(memory: str, folder: Path, *, refresh: bool) -> Path:
    """A memory's file. A stored one is copied into `folder`, as a run's data must stay the same."""
    if not memory.startswith(STORED):
        return Path(memory)
    copy = folder / f"memory-{hashlib.sha256(memory.encode()).hexdigest()[:12]}.tmx"
    if refresh or not copy.exists():
        _copy_stored(memory, copy)
    return copy


def read_pairs(files: Sequence[Path], source: str, target: str) -> Iterator[tuple[str, str]]:
    """Each different pair of these languages, whichever of the two its entry began with."""
    seen: set[int] = set()
    held: Counter[str] = Counter()
    for file in files:
        with open_binary(file) as stream:
            for entry in read_entries(stream, str(file), source=None, target=target):
                languages = entry.source_language, entry.target_language
                held["-".join(languages)] += 1
                pair = entry.source, entry.target
                if not _are(languages, source, target):
                    languages, pair = languages[::-1], pair[::-1]
                if _are(languages, source, target) and hash(pair) not in seen:
                    seen.add(hash(pair))
                    yield pair
    if not seen:
        names = files[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
        others = ", ".join(pair for pair, _ in held.most_common(10)) or "no finished translation"
        raise InputError(f"there is nothing for {source}-{target} in {names}; it holds {others}")


def _are(languages: tuple[str, str], source: str, target: str) -> bool:
    """Any variety may be read. One that is asked for, as pt-BR, is the only one to be written."""
    if tuple(map(normalise_code, languages)) != (normalise_code(source), normalise_code(target)):
        return False
    varieties = {tag for tag in map(standard_tag, (languages[1], target)) if "-" in tag}
    return len(varieties) < 2 or normalise_code(target) in ("zh", "zt")  # whose codes are scripts


def _copy_stored(memory: str, copy: Path) -> None:
    from dragoman.database.database import Database  # slow to import

    owner, _, name = memory.removeprefix(STORED).rpartition("/")
    location = locate(os.environ.get(URL_VARIABLE))
    if not location.is_used():
        raise InputError(f"there is no {memory}: {location.path} is missing; set {URL_VARIABLE}")
    with closing(Database(location)) as database:
        try:
            entries = database.memories.entries(owner, name)
        except NotFoundError:
            advice = f"one that belongs to a key is named {STORED}KEY/NAME"
            raise InputError(f"the database has no {memory}; {advice}") from None
        with atomic_stream(copy) as stream:
            stream.writelines(write_tmx(entries))
