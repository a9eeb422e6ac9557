"""An approved translation, the keys that it is stored under, and what a store must offer."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple, Protocol

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError

BILINGUAL = (".tmx", ".po", ".xlf", ".xliff")  # files that hold both sides
LONGEST_ENTRY = 100_000  # characters, on either side
DEFAULT_SIMILARITY = 0.6  # of a near match: two words of three
LEAST_SIMILARITY = 0.5  # below it, common words alone make most entries candidates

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
_MAY_BE_VARIABLE = re.compile(r"[<`{%*\]0-9]")  # each has one of these; far quicker to rule out
_SYMBOLS = {"placeholder": "\x01", "tag": "\x02", "number": "\x03"}
# How an entry spells a file's inline code that has no spelling of its own.
NAMELESS_CODE = re.compile(r"</?g\d+>|<x\d+/>")
_FINAL_SIGNS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}.!?:;…。！？：；؟؛۔।։።။។"


class Entry(NamedTuple):
    source_language: str
    target_language: str
    source: str
    target: str


class Place(NamedTuple):
    """Where an entry is stored. It replaces another of its variety in the same place."""

    key: bytes  # blind to case and final punctuation
    spelling: bytes  # which tells those apart


class Memory(Protocol):
    def look_up(self, keys: Collection[bytes]) -> Iterable[tuple[bytes, Entry]]:
        """Each key with the latest entry of each spelling and variety, oldest first. It blocks."""

    def near(self, text: str, source: str, target: str, limit: int) -> list[Entry]:
        """The entries whose source is most like the text, best first. It blocks."""


def check_growth(characters: int, translated: int) -> None:
    """Refuses a translation that a memory has made out of all proportion to its text."""
    if translated > (limit := LONGEST_ENTRY + _MOST_GROWTH * characters):
        raise InputError(
            f"the memory's entries make {characters:,} characters into more than {limit:,}; "
            "correct the entries that are far longer than their source, or split the text"
        )


def places_of(entry: Entry) -> list[Place]:
    """The entry's own place, and then up to two that it shares with entries of its pattern."""
    pair, text = pair_of(*entry[:2]), normalise(entry.source)
    pattern, variables = _split_variables(text)
    own, shared = _keys(pair, pattern, variables)
    places = [Place(own, _digest(text, 8))]
    if variables:
        places.append(Place(shared, _digest(pattern, 8)))
    if variables and NAMELESS_CODE.search(text):
        bare = pattern_of(normalise(without_codes(entry).source))
        places.append(Place(_keys(pair, bare, "")[1], _digest(bare, 8)))
    return places


def keys_of(entry: Entry) -> tuple[bytes, ...]:
    return tuple(place.key for place in places_of(entry))


def match_keys(source_language: str, target_language: str, text: str) -> tuple[bytes, bytes]:
    """The key of this text, and that of all texts that differ from it in their variables."""
    return _keys(pair_of(source_language, target_language), *_split_variables(normalise(text)))


def fold(text: str) -> str:
    """Evens out letter case and final punctuation."""
    return text.rstrip(_FINAL_SIGNS).casefold()


def split_ending(text: str) -> tuple[str, str]:
    """Splits a text from its final punctuation."""
    words = text.rstrip(_FINAL_SIGNS)
    return words, text[len(words) :]


def pattern_of(text: str) -> str:
    if not _MAY_BE_VARIABLE.search(text):
        return text
    return VARIABLE.sub(lambda variable: _SYMBOLS[str(variable.lastgroup)], text)


def without_codes(entry: Entry) -> Entry:
    """The entry for text that has none of the formatting of the file that it came from."""
    source, target = (NAMELESS_CODE.sub("", text) for text in (entry.source, entry.target))
    return entry._replace(source=source, target=target)


def normalise(text: str) -> str:
    """Evens out what no reader sees: white space, the form of accents and of apostrophes."""
    return unicodedata.normalize("NFC", " ".join(text.split())).replace("’", "'")


@lru_cache(maxsize=256)
def pair_of(source: str, target: str) -> str:
    return f"{normalise_code(source)} {normalise_code(target)}"


def _split_variables(text: str) -> tuple[str, str]:
    """Gives the pattern, and the variables with a NUL after each."""
    pattern = pattern_of(text)
    found = () if pattern == text else VARIABLE.finditer(text)
    return pattern, "".join(f"{variable[0]}\0" for variable in found)


def _keys(pair: str, pattern: str, variables: str) -> tuple[bytes, bytes]:
    folded = fold(pattern)
    return _digest(f"{pair} ={variables}{folded}"), _digest(f"{pair} ~{folded}")


def _digest(text: str, size: int = 16) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).digest()
