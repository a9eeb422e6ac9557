"""Short digests by which a later run knows files, passages and lines again.

Projects store them, so a change here needs a new version of the state file.
"""

import hashlib
import re
import zlib
from pathlib import Path

from dragoman.common.files import open_binary
from dragoman.formats.document import Document, Unit
from dragoman.text.core.content import Content, Role, marks_of, spelling_of

_PIECE = re.compile(r"\w{1,6}")
_SKETCH_SIZE = 5  # pieces of words
_EXACT_LENGTH = 8  # hexadecimal digits at the start of a line's fingerprint


def file_digest(path: Path) -> str | None:
    """None if there is no such file. Line ends don't count, since Git may change them."""
    if not path.exists():
        return None
    digest = hashlib.blake2b(digest_size=12)
    with open_binary(path) as stream:
        while chunk := stream.read(2**20):
            digest.update(chunk.replace(b"\r", b""))
    return digest.hexdigest()


def identity(unit: Unit) -> str:
    """What a source passage says: its words and where its tags are, however it is wrapped."""
    text = "".join(
        node
        if isinstance(node, str)
        else " " * node.width
        if node.role in (Role.SPACE, Role.BEFORE, Role.AFTER)
        else f"\0{node.role.name}:{node.label}:{node.sample}\0"
        for node in unit.content
    )
    return _digest(" ".join(text.split()) if unit.key is None else text, 12)


def form(unit: Unit) -> str:
    """What else sets a source passage apart: a message's key, or else how its markup is spelt."""
    if unit.key is not None:
        return _digest(unit.key, 12)
    if unit.literal is not None:
        return _digest(f"{unit.lead}\0{spelling_of(unit.literal)}".replace("\r", ""), 6)
    return _digest(spelling_of(marks_of(unit.content)), 6)


def outline_digest(document: Document) -> str:
    lines = document.outline()
    return "" if lines is None else _digest("\n".join(sorted(lines)), 8)


def line_fingerprint(content: Content) -> str:
    """A digest of translated words, and then a sample of them that survives most edits."""
    text = " ".join("".join(n if isinstance(n, str) else " " * n.width for n in content).split())
    hashes = {zlib.crc32(piece.encode(errors="replace")) for piece in _PIECE.findall(text.lower())}
    sketch = bytes(each % 256 for each in sorted(hashes)[:_SKETCH_SIZE])
    return _digest(text, _EXACT_LENGTH) + sketch.hex()


def likeness(first: str, second: str) -> float:
    """Roughly the share of words that two lines have in common, from their fingerprints."""
    one, other = (set(bytes.fromhex(each[_EXACT_LENGTH:])) for each in (first, second))
    return len(one & other) / max(len(one), len(other), 1)


def _digest(text: str, digits: int) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=digits // 2).hexdigest()
