"""Which files a project translates or copies, and where they go."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from dragoman.common.copies import is_a_copy
from dragoman.common.languages import standard_tag
from dragoman.errors import InputError
from dragoman.formats.recognition import is_a_source, unread_document_kind
from dragoman.formats.table import format_for_name
from dragoman.translating.files.file_translation import translated_suffix

LANGUAGE = "{lang}"
STATE_NAME = ".dragoman.json"
_ANDROID_FOLDER = f"values-{LANGUAGE}"
_NOT_SOURCES = ("node_modules", "__pycache__")


@dataclass(frozen=True)
class Output:
    source: Path
    path: Path
    target: str
    is_asset: bool = False  # whether it is copied, and not translated

    @property
    def is_in_place(self) -> bool:
        """Whether the source is its own output, as a file that holds all languages may be."""
        return self.source.exists() and self.path.exists() and self.path.samefile(self.source)


@dataclass(frozen=True)
class PathPatterns:
    excluded: Sequence[str] = ()
    copied: Sequence[str] = ()


@dataclass
class Listing:
    outputs: list[Output] = field(default_factory=list)  # by language, and then by name
    unread: dict[Path, str] = field(default_factory=dict)  # documents of kinds that are not read


def default_state_path(source: Path, pattern: Path) -> Path:
    """In the deepest folder that all outputs share, so that every language has the same one."""
    folder = pattern if source.is_dir() else pattern.parent
    return next(e for e in (folder, *folder.parents) if LANGUAGE not in str(e)) / STATE_NAME


def place_for(pattern: Path, target: str) -> Path:
    """Fill the language in as it was typed, but in Android's folders as Android spells it."""
    language, *rest = target.split("-")
    qualifier = target
    if rest and not (len(rest[0]) == 3 and rest[0].startswith("r")):
        rest = standard_tag(target).split("-")[1:]
        is_region = len(rest) == 1 and len(rest[0]) == 2
        qualifier = f"{language}-r{rest[0]}" if is_region else "+".join(["b", language, *rest])
    text = str(pattern).replace(_ANDROID_FOLDER, f"values-{qualifier}")
    return Path(text.replace(LANGUAGE, target))


def list_outputs(
    source: Path,
    pattern: Path,
    targets: Sequence[str],
    written: Sequence[str],
    patterns: PathPatterns,
) -> Listing:
    """`written` are the languages of earlier runs, whose outputs are no sources either."""
    if len(targets) > 1 and LANGUAGE not in str(pattern):
        raise InputError(
            f"with several languages, -o must hold {LANGUAGE}, as in 'docs/{LANGUAGE}'"
        )
    places = {each: place_for(pattern, each) for each in (*targets, *written)}
    if any(places[target].resolve() == source.resolve() for target in targets):
        raise InputError(f"the translations would overwrite {source}; choose another -o")
    if not source.is_dir():
        return Listing([Output(source, places[target], target) for target in targets])

    listing = Listing()
    names: dict[Path, Path] = {}
    assets: dict[Path, Path] = {}
    for path in _files(source, skipped={place.resolve() for place in places.values()}):
        name = path.relative_to(source)
        if path_matches(name, patterns.excluded):
            continue
        if path_matches(name, patterns.copied):
            assets[name] = path
        elif is_a_source(path):
            # A template and its catalogue in the source language hold the same messages.
            names[name.with_suffix(translated_suffix(path.suffix))] = path
        else:
            assets[name] = path
            if kind := unread_document_kind(path.name):
                listing.unread[path] = kind
    if not names:
        raise InputError(f"{source} holds no file of a kind that can be translated")
    # Pages link to what lies beside them. Beside catalogues lie their compiled forms, and code.
    if not any(format_for_name(name).name in ("markdown", "html") for name in names):
        assets = {n: path for n, path in assets.items() if path_matches(n, patterns.copied)}
    listing.outputs = [
        Output(path, places[target] / name, target, is_asset=name not in names)
        for target in targets
        for name, path in (assets | names).items()
    ]
    sources = {path.resolve() for path in (assets | names).values()}
    if clash := next((each for each in listing.outputs if each.path.resolve() in sources), None):
        raise InputError(f"the translations would overwrite {clash.path}; choose another -o")
    return listing


def path_matches(name: Path, patterns: Sequence[str]) -> bool:
    """Whether a pattern fits a path or one of its folders: whole, or by its last name alone."""
    paths = [name, *name.parents[:-1]]
    return any(
        fnmatchcase(path.as_posix(), pattern) or fnmatchcase(path.name, pattern)
        for pattern in (each.removeprefix("./").removeprefix("**/").strip("/") for each in patterns)
        for path in paths
    )


def _files(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    """Leaves out hidden files, copies, and the locks that Office keeps beside open files."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        # A link to a folder above it would never end.
        above = {each.resolve() for each in (Path(parent), *Path(parent).absolute().parents)}
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith(".")
            and name not in _NOT_SOURCES
            and Path(parent, name).resolve() not in skipped | above
        ]
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$")))
        yield from (path for path in paths if path.is_file() and not is_a_copy(path))
