"""Tells which language a column's heading names: `de`, `German`, `German(de)` or `title_de`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from babel import Locale

from dragoman.common.languages import ENGLISH, variety_name
from dragoman.common.plurals import cldr_locale
from dragoman.formats.catalogues.language_labels import new_label

_CODE = r"(?P<code>(?:[A-Za-z]{2}|fil)(?:[-_](?:Han[st]|Latn|Cyrl))?(?:[-_](?:[A-Za-z]{2}|419))?)"
_SHAPES = (
    re.compile(rf"(?P<before>){_CODE}(?P<after>)"),
    re.compile(rf"(?P<before>.+?[(\[]){_CODE}(?P<after>[)\]])"),
    re.compile(rf"(?P<before>.+?[-_.: ]){_CODE}(?P<after>)"),
    re.compile(rf"(?P<before>){_CODE}(?P<after>[_.:].+)"),
)
_LONGEST = 100


@dataclass(frozen=True)
class Heading:
    column: int
    text: str
    code: str  # of its language
    before: str = ""  # these two are the same in the headings of one text's languages
    after: str = ""

    @property
    def group(self) -> tuple[str, str]:
        return self.before.casefold(), self.after.casefold()

    def in_language(self, tag: str) -> str:
        """The heading of another language's column, in the same style."""
        label = new_label(tag)
        if self.text.casefold() in _codes_by_name():
            return variety_name(tag)
        if not self.before and self.text.endswith(")") and not self.after:
            return f"{variety_name(tag)}{' ' * (' (' in self.text)}({label})"
        label = label.replace("-", "_") if "_" in self.text else label
        return self.before + (label.upper() if self.code.isupper() else label) + self.after


def language_headings(cells: Sequence[str]) -> list[Heading]:
    found = (_read(column, cell.strip()) for column, cell in enumerate(cells))
    return [heading for heading in found if heading]


def _read(column: int, text: str) -> Heading | None:
    if code := _codes_by_name().get(text.casefold()):
        return Heading(column, text, code)
    for shape in _SHAPES if len(text) <= _LONGEST else ():
        if (found := shape.fullmatch(text)) and cldr_locale(found["code"]):
            name = found["before"].partition("(")[0].strip().casefold()
            if found["after"] == ")" and name in _codes_by_name():
                return Heading(column, text, found["code"])
            return Heading(column, text, found["code"], found["before"], found["after"])
    return None


@cache
def _codes_by_name() -> dict[str, str]:
    return {name.casefold(): code for code, name in Locale(ENGLISH).languages.items()}
