"""Short digests by which a later run knows files and source passages again.

Projects store them, so a change here needs a new version of the state file.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from dragoman.common.files import open_binary
from dragoman.formats.document import Unit
from dragoman.text.core.content import Role, marks_of, spelling_of
from dragoman.translating.pairing.sketch import digest

_ADDRESS = re.compile(r"""(?:\]\(\s*+<?|\b(?:href|src)=["']?)([^\s"'<>)]+)""")


def file_digest(path: Path) -> str | None:
    """None if there is no such file. Line ends don't count, since Git may change them."""
    if not path.exists():
        return None
    with open_binary(path) as stream:
        return _of_chunks(iter(lambda: stream.read(2**20), b""))


def bytes_digest(data: bytes) -> str:
    return _of_chunks([data])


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
    return digest(" ".join(text.split()) if unit.key is None else text, 12)


def form(unit: Unit) -> str:
    """What else sets a source passage apart: a message's key, or else how its markup is spelt."""
    if unit.key is not None:
        return key_digest(unit.key)
    if unit.literal is not None:
        return digest(f"{unit.lead}\0{spelling_of(unit.literal)}".replace("\r", ""), 6)
    return digest(spelling_of(marks_of(unit.content)), 6)


def links(unit: Unit) -> dict[str, str]:
    """The addresses in a passage of Markdown or HTML, by their digests."""
    spelt = spelling_of(marks_of(unit.content)) if unit.literal is not None else ""
    return {digest(each, 4): each for each in _ADDRESS.findall(spelt)}


def key_digest(key: str) -> str:
    return digest(key, 12)


def _of_chunks(chunks: Iterable[bytes]) -> str:
    hashed = hashlib.blake2b(digest_size=12)
    for chunk in chunks:
        hashed.update(chunk.replace(b"\r", b""))
    return hashed.hexdigest()
