"""What a font of the source looks like, as far as its name, flags and widths tell."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dragoman.formats.pdf.objects import entry, number

_FIXED_PITCH, _SERIF, _ITALIC, _FORCE_BOLD = 1, 2, 1 << 6, 1 << 18
_BOLD_WEIGHT = 600
# Serifs widen an "i". It is 0.40 to 0.46 of an "n" in Arial, Calibri and Noto Sans, and 0.49 to
# 0.56 in Caladea, Noto Serif and Times.
_WIDE_I = 0.475


def _any_of(names: str) -> re.Pattern[str]:
    return re.compile("|".join(names.split()), re.IGNORECASE)


# The short names are TeX's.
_BOLD_NAME = _any_of(
    r"bold black heavy demi -medi(ital)?$ -bd ^(cm|sf|ec)\w*(bx|sx) ^cmb\d T[BZ]$ [.-]BI?($|\+)"
)
_ITALIC_NAME = _any_of(
    r"ital obli slant kursiv [-,]\w*it$ ^(cm|sf|ec)\w*(ti|sl|si|bi)\d [.-]B?I($|\+)"
)
_CAPITALS_NAME = _any_of(r"caps ^cmcsc ^sfcc")
_CODE_NAME = _any_of(
    r"mono(?!type) courier consol menlo monaco code typewriter nimbusmon ^(cm|sf|tx)tt"
)
_MATH_NAME = _any_of(
    r"math ^cm(mi|sy|ex|bsy) ^ms[ab]m ^eu[fsrex] ^rsfs ^r?[tp]x(mi|sy|ex) ^mt(mi|sy|ex)"
)
_SYMBOL_NAME = _any_of(r"symbol dings dingbats awesome icons emoji")
_SANS_NAME = _any_of(
    r"sans nimbussan gothic grotes arial helvet calibri hei ^cmss ^sfs[sxi] biolinum"
)
_SERIF_NAME = _any_of(
    r"serif times roman nimbusrom garamond georgia cambria caladea palat pallad minion baskerv"
    r" libertin bookman antiqua schoolb charter caslon mincho song simsun ming batang ^cm ^sf\w\w\d"
)
_STYLE_SUFFIX = re.compile(r"[-,+].*|\.B?I?($|\+.*)|(PS)?MT$|PS$|\d+$")
_STYLE_WORDS = re.compile(r"(?<=.)(bold|italic|oblique|regular)+$")


@dataclass(frozen=True)
class FontTraits:
    """Fonts are equal if a reader could not tell their text apart."""

    family: str  # in small letters, without spaces
    is_bold: bool = False
    is_italic: bool = False
    is_small_capitals: bool = False
    is_serif: bool = field(default=False, compare=False)
    is_monospaced: bool = field(default=False, compare=False)
    is_math: bool = field(default=False, compare=False)
    is_symbol: bool = field(default=False, compare=False)


def traits_of(name: str, descriptor: Any, widths: Mapping[str, float]) -> FontTraits:
    """`widths` are those of the small Latin letters that the font has."""
    flags = int(number(entry(descriptor, "/Flags")))
    narrow, wide = widths.get("i") or widths.get("l"), widths.get("n") or widths.get("u")
    if narrow and wide:
        is_monospaced, is_serif = narrow == wide, narrow > _WIDE_I * wide
    else:
        is_serif = bool(flags & _SERIF)
        is_monospaced = bool(_CODE_NAME.search(name) or (flags & _FIXED_PITCH and widths))
    if _SANS_NAME.search(name) or _SERIF_NAME.search(name):
        is_serif = not _SANS_NAME.search(name)
    is_heavy = number(entry(descriptor, "/FontWeight")) >= _BOLD_WEIGHT or flags & _FORCE_BOLD
    is_slanted = flags & _ITALIC or abs(number(entry(descriptor, "/ItalicAngle"))) > 5
    return FontTraits(
        family=_family(name),
        is_bold=bool(is_heavy or _BOLD_NAME.search(name)),
        is_italic=bool(is_slanted or _ITALIC_NAME.search(name)),
        is_small_capitals=bool(_CAPITALS_NAME.search(name)),
        is_serif=is_serif,
        is_monospaced=is_monospaced,
        is_math=bool(_MATH_NAME.search(name)),
        is_symbol=bool(_SYMBOL_NAME.search(name)),
    )


def family_key(family: str) -> str:
    return "".join(filter(str.isalnum, family.lower()))


def _family(name: str) -> str:
    if re.fullmatch(r"(CM|SF|EC)[A-Z]+\d+", name):  # each style and size has a name of its own
        return "cmsans" if _SANS_NAME.search(name) else "cmtt" if "TT" in name else "cmroman"
    return _STYLE_WORDS.sub("", family_key(_STYLE_SUFFIX.sub("", name)))
