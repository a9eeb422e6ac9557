"""Chooses a face for each font of the source, and for each script that this face lacks."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from string import printable

import regex
import uharfbuzz as hb
from babel.core import Locale, UnknownLocaleError, get_global

from dragoman.common.languages import language_name
from dragoman.errors import InputError
from dragoman.formats.pdf.content.font_traits import FontTraits
from dragoman.formats.pdf.setting.font_files import (
    FOLDER_VARIABLE,
    Family,
    FontFile,
    Origin,
    families,
    open_face,
)

# Free fonts with the same widths as common ones, and the other way round.
_ALIKE = (
    (
        *("arial", "helvetica", "liberationsans", "arimo", "nimbussanl", "nimbussans"),
        *("helveticaneue", "freesans", "texgyreheros"),
    ),
    (
        *("timesnewroman", "times", "liberationserif", "tinos", "nimbusromno9l", "nimbusroman"),
        *("freeserif", "texgyretermes"),
    ),
    ("couriernew", "courier", "liberationmono", "cousine"),
    ("calibri", "carlito"),
    ("cambria", "caladea"),
    ("georgia", "gelasio"),
)
_SPECIAL = regex.compile(
    "ui$|mono|display|kufi|nastaliq|rashi|looped|slanted|supplement|math|symbol"
)
_EUROPEAN_LETTER = regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}]")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\s]")
_HAN_FORMS = {"Jpan": "jp", "Kore": "kr", "Hans": "sc", "Hant": "tc"}
_RIGHT_TO_LEFT_SCRIPTS = ("Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm")
# A wider face is first made a little smaller, then condensed, until it is as wide as the source's.
_SMALLEST = 0.92
_WIDTHS = (100.0, 93.75, 87.5, 81.25)
_FEWEST_LETTERS = 5  # to compare widths by


@dataclass(frozen=True)
class Face:
    """A font, with a value for each of its axes."""

    file: FontFile
    weight: float
    width: float

    @property
    def font(self) -> hb.Font:
        return _font(self)

    def covers(self, text: str) -> bool:
        glyph_of = self.font.get_nominal_glyph
        return all(glyph_of(ord(each)) or _INVISIBLE.match(each) for each in text)


@dataclass(frozen=True, eq=False)
class Typeface:
    face: Face
    size: float = 1.0  # relative to the source's
    is_emboldened: bool = False  # since its family has no bold
    is_slanted: bool = False


class Typefaces:
    """The choices for one document."""

    def __init__(
        self, tag: str, letter_widths: Mapping[str, Mapping[str, float]], characters: Iterable[str]
    ) -> None:
        self.tag = tag
        self.script = script_of(tag)
        self.is_right_to_left = self.script in _RIGHT_TO_LEFT_SCRIPTS
        self._letter_widths = letter_widths
        self._alphabet = printable + "".join(filter(_EUROPEAN_LETTER.match, characters))
        self._families = families()
        self.usual = cache(self._usual)
        self.covering = lru_cache(4096)(self._covering)
        self._others = cache(self._in_order_of_fitness)

    def missing(self, character: str) -> InputError:
        name = unicodedata.name(character, "unnamed").lower()
        package = "cjk" if unicodedata.east_asian_width(character) in "WF" else "core"
        return InputError(
            f"no font for {language_name(self.tag)} is installed: none has U+{ord(character):04X}"
            f" ({name}); install one, such as Debian's fonts-noto-{package}, or name its folder in"
            f" {FOLDER_VARIABLE}"
        )

    def _usual(self, traits: FontTraits) -> Typeface:
        """The source's own family, one that measures the same, or else Noto at the same width."""
        names = [traits.family, *next((each for each in _ALIKE if traits.family in each), ())]
        names += _ALIKE[2] if traits.is_monospaced else ()
        for name in names:
            for family in self._families:
                if family[0].family == name and _member(family, traits).face.covers(self._alphabet):
                    return _member(family, traits)
        name = "notoserif" if traits.is_serif else "notosans"
        noto = next(
            f for f in self._families if (f[0].origin, f[0].family) == (Origin.PACKAGE, name)
        )
        widths = self._letter_widths.get(traits.family, {})
        if len(widths) < _FEWEST_LETTERS:
            return replace(_member(noto, traits, _WIDTHS[1]), size=_SMALLEST)
        largest = _SMALLEST if traits.is_serif else 1.0  # Noto Serif's small letters are very tall
        for width in _WIDTHS:
            font = _member(noto, FontTraits(name), width).face.font
            ours = sum(font.get_glyph_h_advance(font.get_nominal_glyph(ord(c))) for c in widths)
            size = sum(widths.values()) * font.face.upem / ours
            if size >= _SMALLEST:
                break
        return replace(_member(noto, traits, width), size=min(max(size, _SMALLEST), largest))

    def _covering(self, text: str, traits: FontTraits) -> Typeface | None:
        usual = self.usual(traits)
        if usual.face.covers(text):
            return usual
        return next((each for each in self._others(traits) if each.face.covers(text)), None)

    def _in_order_of_fitness(self, traits: FontTraits) -> list[Typeface]:
        own_letters = "".join(_usual_letters(self.tag))
        han_form = _HAN_FORMS.get(self.script, "sc")

        def unfitness(family: Family) -> tuple[object, ...]:
            name = family[0].family
            is_serif = ("serif" in name or "naskh" in name) and "sans" not in name
            return (
                not _member(family, traits).face.covers(own_letters),
                family[0].origin is not Origin.USER,
                not name.startswith("noto"),
                bool(_SPECIAL.search(name)),
                "cjk" in name and not name.endswith(han_form),
                is_serif != traits.is_serif,
                family[0].origin,
                "cjk" not in name if self.script in _HAN_FORMS else "cjk" in name,
                len(name),
                name,
            )

        return [_member(family, traits) for family in sorted(self._families, key=unfitness)]


def check_script(tag: str) -> None:
    """Refuses a language that no font can write, before anything is translated."""
    typefaces = Typefaces(tag, {}, "")
    for letter in sorted(_usual_letters(tag)):
        if not typefaces.covering(letter, FontTraits("")):
            raise typefaces.missing(letter)


def _usual_letters(tag: str) -> set[str]:
    """Those of the language's name for itself."""
    try:
        locale = Locale.parse(tag, sep="-")
    except (UnknownLocaleError, ValueError):
        return set()
    return set(locale.get_language_name() or "")


def script_of(tag: str) -> str:
    """The code of the script in which a language is written: "Latn"."""
    language, *subtags = tag.split("-")
    likely = get_global("likely_subtags")
    full = likely.get("_".join([language, *subtags])) or likely.get(language, "")
    return next((each for each in (*subtags, *full.split("_")) if len(each) == 4), "Latn")


def _member(family: Family, traits: FontTraits, width: float = 100.0) -> Typeface:
    """The nearest in style, with what it lacks made up."""
    weight = 700.0 if traits.is_bold else 400.0

    def within(wanted: float, limits: tuple[float, float]) -> float:
        return min(max(wanted, limits[0]), limits[1])

    faces = (
        Face(file, within(weight, file.weights), within(width, file.widths)) for file in family
    )
    face = min(
        faces,
        key=lambda f: (
            f.file.is_italic != traits.is_italic,
            abs(f.width - width),
            abs(f.weight - weight),
        ),
    )
    return Typeface(
        face,
        is_emboldened=traits.is_bold and face.weight < 550,
        is_slanted=traits.is_italic and not face.file.is_italic,
    )


@lru_cache(maxsize=1024)
def _font(face: Face) -> hb.Font:
    font = hb.Font(open_face(face.file.path, face.file.index))
    if font.face.has_var_data:
        font.set_variations({"wght": face.weight, "wdth": face.width})
    return font
