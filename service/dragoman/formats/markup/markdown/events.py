"""Runs pulldown-cmark, which says where in the source each thing lies."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import pyromark
from pyromark import Options
from pyromark.event import BrokenLink

from dragoman.common.turns import checkpoint
from dragoman.errors import InputError

EXTENSIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
)

_DOLLAR_IN_A_WORD = re.compile(r"(?<=[\w/:}])\$(?=[\w{(])")
# As in Pandoc, a `$` that begins a word ends no formula.
_FORMULA_OR_DOLLAR = re.compile(r"(?P<formula>\$\$|\$(?=\S)[^$]++(?<=\S)\$(?![\w{]))|\$(?=[\w{(])")
_DELIMITER_ROW = re.compile(r"[ \t>]*+[ \t:|-]++\r?")
_STARTS_CHARACTER = bytes(byte & 0xC0 != 0x80 for byte in range(256))  # in UTF-8
_MISSING_CELLS_ALLOWED = 2000  # or one for each character of the document, if that is more


class Event(NamedTuple):
    kind: str  # "Start", "End", "Text", "Code", ...
    name: str  # of what starts or ends
    value: Any
    start: int
    end: int


def parse(text: str) -> Iterator[Event]:
    """The parser's events, with its offsets in bytes turned into offsets in characters."""
    _check_tables(text)
    characters: Sequence[int] = range(len(text) + 1)
    if not text.isascii():
        characters = array("I", accumulate(text.encode().translate(_STARTS_CHARACTER), initial=0))
    for event, where in pyromark.events_with_range(
        without_false_maths(text), options=EXTENSIONS, broken_link_callback=_defined_elsewhere
    ):
        checkpoint()
        kind, value = _unpack(event)
        name, value = _unpack(value) if kind in ("Start", "End") else ("", value)
        yield Event(kind, name, value, characters[where["start"]], characters[where["end"]])


def without_false_maths(text: str) -> str:
    """Hides from the parser each `$` that begins no formula, as in `$HOME or %1$s`."""
    text = _DOLLAR_IN_A_WORD.sub("%", text)
    return _FORMULA_OR_DOLLAR.sub(lambda match: match["formula"] or "%", text)


def _defined_elsewhere(link: BrokenLink) -> tuple[str, str] | None:
    """Takes `[text][label]` for a link even if undefined: a site's plug-ins define labels too."""
    is_full = link["link_type"] in ("Reference", "Collapsed") and not link["reference"].isdigit()
    return ("", "") if is_full else None


def _unpack(variant: Any) -> tuple[str, Any]:
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


def _check_tables(text: str) -> None:
    """Refuses tables with a wide header and many short rows, which the parser would fill up."""
    allowed = max(len(text), _MISSING_CELLS_ALLOWED)
    columns = missing = 0
    for line in text.split("\n") if "|" in text else ():
        if not line.strip(" \t\r>"):
            columns = 0
            continue
        missing += max(columns - (line.count("|") - line.count("\\|") + 1), 0)
        if "|" in line and _DELIMITER_ROW.fullmatch(line):  # within a table, it is only a row
            columns = max(columns, len(re.findall("-+", line)))
    if missing > allowed:
        raise InputError(
            f"the rows of the Markdown tables leave out {missing:,} cells; "
            f"the limit for a document of this length is {allowed:,}"
        )
