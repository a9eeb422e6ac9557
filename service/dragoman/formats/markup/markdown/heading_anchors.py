"""Keeps links to a heading alive, though its anchor is generated from words that will change.

The translated heading gets the old name as `<a id="...">`, which every site generator passes on.
Rewriting the links instead would not reach other pages, and generators name `ü` differently.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

from dragoman.formats.text_document import Writer
from dragoman.text.core.content import Raw
from dragoman.text.results import TextWarning

_FRAGMENT = re.compile(r"""#([^\s()<>"'#]++)""")
_EMOJI_CODE = re.compile(r":[\w+-]++:")


class HeadingAnchors:
    """Is told of a page's headings in their order, since a repeated name gets a number."""

    def __init__(self, page: str, *, keep_all: bool) -> None:
        self._linked = {unquote(fragment) for fragment in _FRAGMENT.findall(page)}
        self._keep_all = keep_all
        self._seen: Counter[tuple[str, str]] = Counter()

    def to_keep(self, heading: str) -> list[str]:
        names = []
        for slug, joiner in zip(_slugs(heading), "-_", strict=True):
            repeats = self._seen[slug, joiner]
            self._seen[slug, joiner] += 1
            names.append(f"{slug}{joiner}{repeats}" if repeats else slug)
        return [n for n in dict.fromkeys(names) if n and (self._keep_all or n in self._linked)]


def with_anchors(writer: Writer, names: Sequence[str]) -> Writer:
    def write(pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
        own = set(_slugs("".join(piece for piece in pieces if isinstance(piece, str))))
        anchors = (f'<a id="{name}"></a>' for name in names if own != {name})
        text = writer(pieces, warnings)
        return text + "".join(anchor for anchor in anchors if anchor not in text)

    return write


def _slugs(heading: str) -> tuple[str, str]:
    """The heading's name on GitHub, in Docusaurus and in MyST, and its name in MkDocs."""
    lowered = heading.strip().lower()
    kept = (c for c in lowered if c in " -_" or unicodedata.category(c)[0] in "LMN")
    in_ascii = unicodedata.normalize("NFKD", _EMOJI_CODE.sub("", lowered)).encode("ascii", "ignore")
    words = re.sub(r"[^\w\s-]", "", in_ascii.decode()).strip()
    return "".join(kept).replace(" ", "-"), re.sub(r"[-\s]+", "-", words)
