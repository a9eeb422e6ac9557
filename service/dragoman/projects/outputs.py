"""Which files a project translates, and where their translations go."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dragoman.errors import InputError
from dragoman.formats.recognition import is_a_source, unread_document_kind
from dragoman.translating.files.file_translation import translated_suffix

LANGUAGE = "{lang}"
_STATE_NAME = ".dragoman.json"
_NOT_SOURCES = ("node_modules", "__pycache__")


@dataclass(frozen=True)
class Output:
    source: Path
    path: Path
    target: str


@dataclass
class Listing:
    outputs: list[Output] = field(default_factory=list)  # by language, and then by name
    unread: dict[Path, str] = field(default_factory=dict)  # documents of kinds that are not read
    others: int = 0  # pictures, programs and the like


def default_state_path(source: Path, pattern: Path) -> Path:
    """In the deepest folder that all outputs share, so that every language has the same one."""
    folder = pattern if source.is_dir() else pattern.parent
    return (
        next(each for each in (folder, *folder.parents) if LANGUAGE not in str(each)) / _STATE_NAME
    )


def list_outputs(
    source: Path, pattern: Path, targets: Sequence[str], written: Sequence[str]
) -> Listing:
    """`written` are the languages of earlier runs, whose outputs are no sources either."""
    if len(targets) > 1 and LANGUAGE not in str(pattern):
        raise InputError(
            f"with several languages, -o must hold {LANGUAGE}, as in 'docs/{LANGUAGE}'"
        )
    places = {each: Path(str(pattern).replace(LANGUAGE, each)) for each in (*targets, *written)}
    if any(places[target].resolve() == source.resolve() for target in targets):
        raise InputError(f"the translations would overwrite {source}; choose another -o")
    if not source.is_dir():
        return Listing([Output(source, places[target], target) for target in targets])

    listing = Listing()
    names: dict[Path, Path] = {}
    for path in _files(source, skipped={place.resolve() for place in places.values()}):
        if is_a_source(path):
            name = path.relative_to(source).with_suffix(translated_suffix(path.suffix))
            # A template and its catalogue in the source language hold the same messages.
            names[name] = path
        elif kind := unread_document_kind(path.name):
            listing.unread[path] = kind
        else:
            listing.others += 1
    if not names:
        raise InputError(f"{source} holds no file of a kind that can be translated")
    listing.outputs = [
        Output(path, places[target] / name, target)
        for target in targets
        for name, path in names.items()
    ]
    sources = {path.resolve() for path in names.values()}
    if clash := next((each for each in listing.outputs if each.path.resolve() in sources), None):
        raise InputError(f"the translations would overwrite {clash.path}; choose another -o")
    return listing


def _files(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    """Leaves out hidden files, and the locks that Office keeps beside open ones."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith(".")
            and name not in _NOT_SOURCES
            and Path(parent, name).resolve() not in skipped
        ]
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$")))
        yield from (path for path in paths if path.is_file())
