"""Character references: read as what they stand for, and written back as they were."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from dragoman.formats.markup.tree import Characters
from dragoman.text.core.content import Raw
from dragoman.text.results import TextWarning

_REFERENCE = re.compile(r"&(?:#[0-9]{1,8};?|#[xX][0-9a-fA-F]{1,8};?|[A-Za-z][A-Za-z0-9]{1,31};?)")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"}
_TAG_START = re.compile(r"[A-Za-z/!?]")
_LONGEST_REFERENCE = 34

Escape = Callable[[re.Match[str], str | None], str]


def read_characters(raw: str) -> list[Characters]:
    """Split raw text into references, and the runs between them."""
    return list(_with_references(raw)) if "&" in raw or not raw else [Characters(raw, raw)]


def _with_references(raw: str) -> Iterator[Characters]:
    position = 0
    for reference in _REFERENCE.finditer(raw):
        text = html.unescape(reference[0])
        if text == reference[0]:
            continue
        end = reference.end()
        if len(text) > 1 and reference[0].endswith(text[1:]):  # "&copy2024" needs no semicolon
            text, end = text[0], end - len(text) + 1
        if position < reference.start():
            yield Characters(*[raw[position : reference.start()]] * 2)
        yield Characters(text or "\ufffd", raw[reference.start() : end])
        position = end
    if position < len(raw):
        yield Characters(raw[position:], raw[position:])


def split_escaped_quotes(raw: str) -> list[Characters]:
    r"""Reads the `Don\'t` of a resource file, but not `'C:\'`, whose other quote is bare."""
    quotes = "".join(quote for quote in "'\"" if raw.count(quote) == raw.count("\\" + quote) > 0)
    pieces = re.split(rf"(\\[{quotes}])", raw) if quotes else [raw]
    return [
        Characters(piece[1:] if index % 2 else piece, piece)
        for index, piece in enumerate(pieces)
        if piece
    ]


class Spellings:
    """Remembers how a source spelt its characters: the nth `é` is spelt as its nth was."""

    def __init__(self, characters: Sequence[Characters], always: str = "") -> None:
        special = {run.text for run in characters if run.text != run.raw and len(run.text) == 1}
        self._pattern = _any_of("".join(sorted(special)) + always + "&")
        self._characters = characters

    def respell(self, pieces: Sequence[str | Raw], escape: Escape) -> list[str]:
        """Spells each piece by calling `escape` with a character and the source's spelling."""
        if not self._pattern.search("".join([p for p in pieces if isinstance(p, str)])):
            return [piece if isinstance(piece, str) else piece.raw for piece in pieces]
        in_source: defaultdict[str, list[str]] = defaultdict(list)
        for run in self._characters:
            if run.text != run.raw:
                in_source[run.text].append(run.raw)
            else:
                for character in self._pattern.findall(run.text):
                    in_source[character].append(character)
        seen: defaultdict[str, int] = defaultdict(int)

        def spell(match: re.Match[str]) -> str:
            spellings = in_source[match[0]]
            index = min(seen[match[0]], len(spellings) - 1)
            seen[match[0]] += 1
            return escape(match, spellings[index] if spellings else None)

        return [self._pattern.sub(spell, p) if isinstance(p, str) else p.raw for p in pieces]


@lru_cache(maxsize=256)
def _any_of(characters: str) -> re.Pattern[str]:
    return re.compile(f"[{re.escape(characters)}]")


class EntityWriter:
    """Escapes text for HTML and XML. `quote` is the character that ends an attribute's value."""

    def __init__(self, characters: Sequence[Characters], quote: str = "") -> None:
        self._characters = characters
        self._quote = quote

    def __call__(self, pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
        spellings = Spellings(self._characters, "<>" + self._quote)
        return "".join(spellings.respell(pieces, self._escape))

    def _escape(self, match: re.Match[str], spelling: str | None) -> str:
        character = match[0]
        if spelling is None or (spelling == character and self._is_unsafe(match)):
            return _ESCAPES.get(character, character)
        is_reference = spelling != character and spelling.startswith("&")
        return spelling.removesuffix(";") + ";" if is_reference else spelling

    def _is_unsafe(self, match: re.Match[str]) -> bool:
        """Whether a character that was bare in the source would be markup in its new place."""
        character, text = match[0], match.string
        following = text[match.end() : match.end() + _LONGEST_REFERENCE]
        if character == "&":
            reference = "&" + following.partition("&")[0]
            return html.unescape(reference) != reference
        if character == ">":
            return text.endswith("]]", 0, match.start())
        return character == self._quote or (character == "<" and bool(_TAG_START.match(following)))
