"""Finds the fonts that a translation may be set in: the user's, the system's and our own."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

import uharfbuzz as hb

from dragoman.errors import InputError
from dragoman.formats.pdf.content.font_traits import family_key

FOLDER_VARIABLE = "DRAGOMAN_FONTS"
SYSTEM_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("$WINDIR/Fonts", "$LOCALAPPDATA/Microsoft/Windows/Fonts"),
)
_PACKAGES = ("fontpkg_noto_sans", "fontpkg_noto_serif")
_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_COLOUR_TABLES = {"CBDT", "sbix", "COLR", "SVG "}


class Origin(IntEnum):
    USER = 0
    PACKAGE = 1
    SYSTEM = 2


@dataclass(frozen=True)
class FontFile:
    path: str
    index: int  # within a collection
    origin: Origin
    family: str
    weights: tuple[float, float]  # from and to, which differ in a variable font
    widths: tuple[float, float]  # in per cent
    is_italic: bool


Family = tuple[FontFile, ...]


def families() -> tuple[Family, ...]:
    """Folders are searched once in a process."""
    own = tuple(filter(None, os.environ.get(FOLDER_VARIABLE, "").split(os.pathsep)))
    for folder in own:
        if not Path(folder).expanduser().is_dir():
            raise InputError(f"{FOLDER_VARIABLE} names {folder}, which is no folder")
    return _families(own, SYSTEM_FOLDERS)


@cache
def open_face(path: str, index: int) -> hb.Face:
    """The file is mapped into memory, and not read."""
    return hb.Face(hb.Blob.from_file_path(path), index)


@lru_cache(maxsize=4)
def _families(own: tuple[str, ...], system: tuple[str, ...]) -> tuple[Family, ...]:
    folders = {
        Origin.USER: own,
        Origin.PACKAGE: tuple(str(files(package)) for package in _PACKAGES),
        Origin.SYSTEM: system,
    }
    found: dict[tuple[Origin, str], list[FontFile]] = {}
    for origin, names in folders.items():
        paths = (Path(os.path.expandvars(name)).expanduser() for name in names)
        for path in sorted(
            each for p in paths if p.is_absolute() or origin is Origin.USER for each in p.rglob("*")
        ):
            if path.suffix.lower() in _SUFFIXES and path.is_file() and os.access(path, os.R_OK):
                for font in _fonts_in(str(path), origin):
                    found.setdefault((origin, font.family), []).append(font)
    return tuple(map(tuple, found.values()))


def _fonts_in(path: str, origin: Origin) -> Iterator[FontFile]:
    blob = hb.Blob.from_file_path(path)
    for index in range(hb.Face(blob).count):
        face = hb.Face(blob, index)
        names = hb.OTNameIdPredefined
        family = face.get_name(names.TYPOGRAPHIC_FAMILY) or face.get_name(names.FONT_FAMILY)
        if not family or not _can_be_embedded(face):
            continue
        style = hb.Font(face).get_style_value
        axes = {axis.tag: (axis.min_value, axis.max_value) for axis in face.axis_infos}
        weight, width = style(hb.StyleTag.WEIGHT), style(hb.StyleTag.WIDTH)
        yield FontFile(
            path=path,
            index=index,
            origin=origin,
            family=family_key(family),
            weights=axes.get("wght", (weight, weight)),
            widths=axes.get("wdth", (width, width)),
            is_italic=bool(style(hb.StyleTag.ITALIC) or style(hb.StyleTag.SLANT_ANGLE)),
        )


def _can_be_embedded(face: hb.Face) -> bool:
    """Whether it has plain outlines, and its licence's flags allow a subset of them."""
    tables = set(face.table_tags)
    flags = int.from_bytes(face.reference_table("OS/2").data[8:10])
    is_restricted = flags & 0xF == 2 or flags & 0x300
    has_outlines = tables & {"glyf", "CFF ", "CFF2"} and not tables & _COLOUR_TABLES
    return bool(has_outlines) and not is_restricted
