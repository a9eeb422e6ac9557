"""A few numbers that stand for a text, and that tell how much two texts have in common.

Projects store sketches, so a change here needs a new version of their state.
"""

import hashlib
import re
import zlib
from typing import NamedTuple

from dragoman.text.core.content import Content
from dragoman.text.languages.lengths import length_in_letters

WORD_BITS = 12
ALIKE = 0.5  # the likeness at which two texts are taken for versions of one, wherever they stand
SOMEWHAT_ALIKE = 0.2  # two translations of one source seldom fall below it

# Long words come in pieces, so that another ending leaves most of one the same. Scripts that are
# written without spaces come a character at a time.
_PIECE = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|\w{1,6}")


class Sketch(NamedTuple):
    digest: str  # of the text, however it is wrapped and tagged
    length: int  # in English letters; 0 if it is not known
    words: int  # a set of hashes, as bits

    @classmethod
    def of(cls, content: Content, language: str) -> "Sketch":
        text = plain(content)
        labels = (node.label for node in content if not isinstance(node, str))
        words = 0
        for piece in _PIECE.findall(" ".join([text, *labels]).lower()):
            words |= 1 << zlib.crc32(piece.encode(errors="replace")) % 2**WORD_BITS
        return cls(digest(text, 8), round(length_in_letters(text, language)), words)


def likeness(one: int, other: int) -> float:
    """The share of two sets of words that is in both (Dice's coefficient)."""
    return 2 * (one & other).bit_count() / (one.bit_count() + other.bit_count() or 1)


def plain(content: Content) -> str:
    """The text without its marks, and with single spaces."""
    return " ".join("".join(n if isinstance(n, str) else " " * n.width for n in content).split())


def digest(text: str, digits: int) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=digits // 2).hexdigest()
