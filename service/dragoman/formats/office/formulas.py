"""What a workbook's formulas need of its texts: those that they spell out, and columns' names."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from dragoman.formats.archives.editor import Editor, has_letters
from dragoman.formats.archives.xml_parts import Element

FORMULA_TAGS = (
    *("{*}f", "{*}formula", "{*}formula1", "{*}formula2", "{*}definedName"),
    *("{*}calculatedColumnFormula", "{*}totalsRowFormula"),
)
# A string, a table's column in brackets (in which ' escapes), or a sheet's name in quotes.
_TOKEN = re.compile(r""""(?P<string>(?:[^"]|"")*+)"|\[(?P<column>(?:[^][']|'.)*+)]|'[^']*+'""")
_COMPARISON = re.compile(r"^(?:<>|[<>]=?|=)")
_MOST_PATTERNS = 100  # each is tried on every text


class SpeltOutTexts:
    """Texts that formulas spell out, as `COUNTIF(B:B, "Open")` does.

    A cell with such a text must keep it, or the formula's result would change.
    """

    def __init__(self) -> None:
        self._texts: set[str] = set()
        self._patterns: set[str] = set()

    def __contains__(self, text: str) -> bool:
        folded = text.strip().casefold()
        return folded in self._texts or any(fnmatchcase(folded, each) for each in self._patterns)

    def add(self, text: str) -> None:
        self._texts.add(text.strip().casefold())

    def add_formula(self, formula: str, *, is_list: bool = False) -> bool:
        """Whether it spells out any word. A drop-down list is one string with commas."""
        strings = [match["string"] or "" for match in _TOKEN.finditer(formula)]
        words = [string.replace('""', '"') for string in strings if has_letters(string)]
        for text in ",".join(words).split(",") if is_list else words:
            self.add(text)
            self.add(criterion := _COMPARISON.sub("", text))
            if "*" in criterion and len(self._patterns) < _MOST_PATTERNS:
                self._patterns.add(criterion.casefold().replace("[", "[[]"))
        return bool(words)


def follow_columns(editor: Editor, parent: Element, names: Mapping[str, str]) -> None:
    """Rewrites references such as `Sales[Price]`. The keys of `names` are case-folded."""

    def rename(match: re.Match[str]) -> str:
        name = names.get(re.sub(r"'(.)", r"\1", match["column"] or "").casefold())
        return match[0] if name is None else "[" + re.sub(r"[][#'@]", r"'\g<0>", name) + "]"

    for formula in parent.iter(*FORMULA_TAGS) if names else ():
        text = formula.text or ""
        if "[" in text and (renamed := _TOKEN.sub(rename, text)) != text:
            formula.text = renamed
            editor.note_change()
