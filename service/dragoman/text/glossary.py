"""Glossaries: reading them, and finding their terms in a sentence."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from dragoman.errors import InputError
from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.passages import OBJECT_CHARACTER
from dragoman.text.core.words import units

MAX_ENTRIES = 100_000
MAX_TERM_CHARACTERS = 256

_DECLARED_DELIMITER = re.compile(r"\Asep=([,;|])(?=[\r\n])")  # a first line that Excel may write


@dataclass(slots=True)
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    entries: dict[str, str] = field(default_factory=dict)  # terms that end here, in each casing


class Glossary:
    """Terms in a trie of words, so that matching costs the same however many there are."""

    def __init__(self, entries: Mapping[str, str] | None) -> None:
        self._root = _Node()
        for source, target in (entries or {}).items():
            term = _normalise(" ".join(source.split()))
            node = self._root
            for start, end in units(term):
                node = node.following.setdefault(term[start:end].casefold(), _Node())
            node.entries[term] = target.strip()

    def __bool__(self) -> bool:
        return bool(self._root.following)

    def find(self, text: str) -> Iterator[Span]:
        """Whole words only, from the left, taking the longest term at each place."""
        ranges = units(text)
        keys = [_normalise(text[start:end]).casefold() for start, end in ranges]
        first = 0
        while first < len(keys):
            node, start, longest, resume = self._root, ranges[first].start, None, first + 1
            for last in range(first, len(keys)):
                if keys[last] not in node.following or keys[last] == OBJECT_CHARACTER:
                    break
                node, end = node.following[keys[last]], ranges[last].end
                if node.entries and (target := _choose(node.entries, _normalise(text[start:end]))):
                    longest, resume = Span(start, end, Kind.TERM, replacement=target), last + 1
            if longest:
                yield longest
            first = resume


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("’", "'")


def _choose(entries: Mapping[str, str], found: str) -> str | None:
    """Case matters only for one word listed with a capital: "Apple" is not "apple"."""
    if found in entries:
        return entries[found]
    for term, target in entries.items():
        if term.islower() or " " in term or found.isupper():
            return target
    return None


def parse_glossary(text: str, format: str | None = None) -> dict[str, str]:
    """Reads `source<TAB>target` or `source,target` lines. `format` is "tsv", "csv" or a guess.

    Further columns, such as DeepL's language codes, are ignored.
    """
    text = text.removeprefix("\ufeff")
    if format not in (None, "tsv", "csv"):
        raise InputError("a glossary's format must be tsv or csv")
    declared = _DECLARED_DELIMITER.match(text)
    lines = io.StringIO(_DECLARED_DELIMITER.sub("", text, count=1), newline="")
    if format == "tsv" or (format is None and "\t" in text):
        rows = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    else:
        delimiter = declared[1] if declared else _csv_delimiter(text)
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    entries: dict[str, str] = {}
    try:
        for row in rows:
            _add_entry(entries, [cell.strip() for cell in row], rows.line_num)
    except csv.Error as error:
        raise InputError(f"glossary line {rows.line_num} is malformed: {error}") from None
    check_glossary(entries)
    return entries


def _csv_delimiter(text: str) -> str:
    """Spreadsheets save "CSV" with semicolons where the comma is the decimal mark."""
    lines = [line for line in text.splitlines() if line.strip()]
    semicolons = all(";" in line for line in lines) and not all("," in line for line in lines)
    return ";" if semicolons else ","


def _add_entry(entries: dict[str, str], cells: list[str], line: int) -> None:
    if not any(cells):
        return
    if len(cells) < 2 or not cells[0] or not cells[1]:
        raise InputError(f"glossary line {line} needs a source term and a target term")
    if entries.setdefault(cells[0], cells[1]) != cells[1]:
        raise InputError(f"glossary line {line} gives a second translation for an earlier term")


def check_glossary(entries: object) -> None:
    if not isinstance(entries, Mapping):
        raise InputError("glossary must map source terms to target terms")
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"glossary has {len(entries)} entries, and the limit is {MAX_ENTRIES}")
    for entry in entries.items():
        for term in entry:
            _check_term(term)


def _check_term(term: object) -> None:
    if not isinstance(term, str) or not term.strip():
        raise InputError("glossary terms must be strings that are not blank")
    if len(term) > MAX_TERM_CHARACTERS:
        raise InputError(f"a glossary term may have at most {MAX_TERM_CHARACTERS} characters")
    if term.splitlines() != [term]:
        raise InputError("a glossary term may not contain a line break")
    try:
        term.encode()
    except UnicodeEncodeError:
        raise InputError("a glossary term contains a lone surrogate, which is not text") from None
