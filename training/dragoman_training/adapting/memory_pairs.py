"""Translation memories as training data: files, pairs of files, and those that a server keeps."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from dragoman.common.atomic import atomic_stream
from dragoman.common.languages import normalise_code, standard_tag
from dragoman.errors import InputError
from dragoman.translating.memory.memory_names import MemoryFiles, group_names
from dragoman.translating.memory.tmx import write_tmx


def as_files(names: Sequence[str], folder: Path, *, refresh: bool) -> list[MemoryFiles]:
    """Name the memories' files. A stored one is copied to `folder`, so that it stays the same."""
    return [
        MemoryFiles(_copy_stored(each, folder, refresh)) if isinstance(each, str) else each
        for each in group_names(names)
    ]


def read_pairs(files: Sequence[MemoryFiles], source: str, target: str) -> Iterator[tuple[str, str]]:
    """Each different pair of these languages, whichever of the two its entry began with."""
    seen: set[int] = set()
    held: Counter[str] = Counter()
    for entry in (entry for each in files for entry in each.entries(source, [target])):
        languages = entry.source_language, entry.target_language
        held["-".join(languages)] += 1
        pair = entry.source, entry.target
        if not _are(languages, source, target):
            languages, pair = languages[::-1], pair[::-1]
        if _are(languages, source, target) and hash(pair) not in seen:
            seen.add(hash(pair))
            yield pair
    if not seen:
        names = files[0].path.name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
        others = ", ".join(pair for pair, _ in held.most_common(10)) or "no finished translation"
        raise InputError(f"there is nothing for {source}-{target} in {names}; it holds {others}")


def _are(languages: tuple[str, str], source: str, target: str) -> bool:
    """Whether languages are the ones wanted: any source variety, but only a named target's."""
    if tuple(map(normalise_code, languages)) != (normalise_code(source), normalise_code(target)):
        return False
    varieties = {tag for tag in map(standard_tag, (languages[1], target)) if "-" in tag}
    return len(varieties) < 2 or normalise_code(target) in ("zh", "zt")  # whose codes are scripts


def _copy_stored(memory: str, folder: Path, refresh: bool) -> Path:
    from dragoman.database.references import stored_entries  # slow to import

    copy = folder / f"memory-{hashlib.sha256(memory.encode()).hexdigest()[:12]}.tmx"
    if refresh or not copy.exists():
        with atomic_stream(copy) as stream:
            stream.writelines(write_tmx(stored_entries(memory)))
    return copy
