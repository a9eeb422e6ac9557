"""An approved translation, the keys that it is stored under, and what a store must offer."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple, Protocol

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError

LONGEST_ENTRY = 100_000  # characters, on either side

# No text is this many times as long in one language as in another.
_MOST_GROWTH = 10

# What may differ between a sentence and the entry that it matches. Databases hold keys that are
# made with this, so it is frozen: a change to it, or to anything below, needs a migration.
VARIABLE = re.compile(
    r"""
      (?P<placeholder> <\w[^<>]{0,500}/> | <(?:br|img)\b[^<>]{0,500}> | `[^`]{1,500}`
        | [$%]?\{\{?[ ]?[\w.]{0,60}(?:[:!,][^{}]{0,60})?[ ]?\}\}?
        | (?<!\d)%(?:\d{1,3}\$|\([\w.-]{1,60}\))?[-+0\#]?\d{0,3}(?:\.\d{1,3})?l{0,2}[sdifu@] )
    | (?P<tag> </?\w[\w:.-]{0,40}(?:[ ][^<>]{0,500})?>
        | \*\* | \[(?=[^\[\]]{1,500}\]\() | \]\([^()\s]{0,2000}\) )
    | (?P<number> (?<![\w.,])[0-9]++(?:[.,][0-9]++)*+(?!\w) )
    """,
    re.VERBOSE,
)
_SYMBOLS = {"placeholder": "\x01", "tag": "\x02", "number": "\x03"}
# How an entry spells a file's inline code that has no spelling of its own.
NAMELESS_CODE = re.compile(r"</?g\d+>|<x\d+/>")


class Entry(NamedTuple):
    source_language: str
    target_language: str
    source: str
    target: str


class Memory(Protocol):
    def look_up(self, keys: Collection[bytes]) -> Iterable[tuple[bytes, Entry]]:
        """Each key with the latest entry of each of its varieties, oldest first. It may block."""


def check_growth(characters: int, translated: int) -> None:
    """Refuses a translation that a memory has made out of all proportion to its text."""
    if translated > (limit := LONGEST_ENTRY + _MOST_GROWTH * characters):
        raise InputError(
            f"the memory's entries make {characters:,} characters into more than {limit:,}; "
            "correct the entries that are far longer than their source, or split the text"
        )


def keys_of(entry: Entry) -> tuple[bytes, ...]:
    """The entry's own key, and then up to two that it shares with entries of the same pattern."""
    languages = entry.source_language, entry.target_language
    own, pattern = match_keys(*languages, entry.source)
    if not VARIABLE.search(entry.source):
        return (own,)
    if not NAMELESS_CODE.search(entry.source):
        return own, pattern
    return own, pattern, match_keys(*languages, without_codes(entry).source)[1]


def match_keys(source_language: str, target_language: str, text: str) -> tuple[bytes, bytes]:
    """The key of this very text, and that of all texts that differ from it in their variables."""
    pair, text = _pair(source_language, target_language), normalise(text)
    return _digest(f"{pair} ={text}"), _digest(f"{pair} ~{pattern_of(text)}")


def pattern_of(text: str) -> str:
    return VARIABLE.sub(lambda variable: _SYMBOLS[str(variable.lastgroup)], text)


def without_codes(entry: Entry) -> Entry:
    """The entry for text that has none of the formatting of the file that it came from."""
    source, target = (NAMELESS_CODE.sub("", text) for text in (entry.source, entry.target))
    return entry._replace(source=source, target=target)


def normalise(text: str) -> str:
    """Evens out what no reader sees: white space, the form of accents and of apostrophes."""
    return unicodedata.normalize("NFC", " ".join(text.split())).replace("’", "'")


@lru_cache(maxsize=256)
def _pair(source: str, target: str) -> str:
    return f"{normalise_code(source)} {normalise_code(target)}"


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
