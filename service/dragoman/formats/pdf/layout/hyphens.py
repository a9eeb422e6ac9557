"""Joins the ends of lines, and tells a hyphen that splits a word from one that belongs to it."""

import re
from collections.abc import Sequence
from itertools import pairwise

import regex

from dragoman.formats.pdf.layout.prose import UNSPACED
from dragoman.formats.pdf.paragraph import Paragraph, Piece, Span, Style

_DOUBTFUL = "\x02"  # stands for a hyphen at a line's end, until the whole file has been read
_HYPHENATED = regex.compile(r"\p{L}[-‐]$")
_RUNS_ON = regex.compile(r"\S[-‐–—/]$|(https?://|www\.)\S*[._=?&]$")
_UNSPACED = regex.compile(UNSPACED * 2)
_WORD = re.compile(rf"[\w{_DOUBTFUL}]+(?:-[\w{_DOUBTFUL}]+)*")
_SPLIT = re.compile(rf"(\w*-)?(\w*){_DOUBTFUL}(?=(\w*))")
_MOST_COMPOUNDS = 0.05  # of the wrapped lines
_CONTEXT = 200  # characters


def join_lines(pieces: list[Piece], following: Sequence[Piece]) -> None:
    """Adds the pieces of the next line."""
    if pieces and following:
        last, first = pieces[-1], following[0]
        end = "".join(piece.text for piece in pieces[-3:])[-_CONTEXT:]
        start = first.text[:1]
        is_new_sentence = end.endswith(".") and start.isupper()  # and not the rest of an address
        if isinstance(last, Span) and end.endswith("\u00ad"):
            pieces[-1] = Span(last.text[:-1], last.style)
        elif isinstance(last, Span) and _HYPHENATED.search(end) and start.isalpha():
            pieces[-1] = Span(last.text[:-1] + _DOUBTFUL, last.style)
        elif is_new_sentence or not (_RUNS_ON.search(end) or _UNSPACED.fullmatch(end[-1:] + start)):
            pieces.append(Span(" ", space_style(last, first)))
    pieces += following


def space_style(before: Piece, after: Piece) -> Style:
    """A space between two styles takes the plainer one."""
    return min(before.style, after.style, key=lambda style: (bool(style.link), style.is_emphasis))


def settle_hyphens(paragraphs: Sequence[Paragraph]) -> None:
    """Decides each doubtful hyphen by how the document spells the word elsewhere."""
    known: set[str] = set()
    splits: list[tuple[str, str]] = []
    for paragraph in paragraphs:
        text = paragraph.text.lower()
        splits += (
            [(match[2], match[3]) for match in _SPLIT.finditer(text)] if _DOUBTFUL in text else []
        )
        for word in set(_WORD.findall(text)):
            parts = word.split("-") if _DOUBTFUL not in word else []
            known.update(parts, map("-".join, pairwise(parts)), (f"{p}-" for p in parts[:-1]))
    # A program that does not hyphenate ends few lines with a hyphen: only those of compounds.
    wrapped = sum(len(frame.lines) for each in paragraphs for frame in each.frames) - len(
        paragraphs
    )
    is_confirmed = any(head + tail in known for head, tail in splits)
    hyphenates = is_confirmed or len(splits) > _MOST_COMPOUNDS * wrapped

    def is_kept(earlier: str, head: str, tail: str) -> bool:
        if (head + tail).lower() in known:
            return False
        if f"{head}-{tail}".lower() in known or (
            tail[:1].isupper() and not (head + tail).isupper()
        ):
            return True
        are_words = min(len(head), len(tail)) > 3 and {head.lower(), tail.lower()} <= known
        begins_compounds = len(head) > 3 and f"{head.lower()}-" in known
        return (
            are_words
            or begins_compounds
            or not hyphenates
            or (bool(earlier) and head.lower() in known)
        )

    for paragraph in paragraphs:
        text = paragraph.text
        found = _SPLIT.finditer(text) if _DOUBTFUL in text else ()
        marks = iter(["-" * is_kept(*match.groups("")) for match in found])
        paragraph.pieces = _merged(
            [
                Span(re.sub(_DOUBTFUL, lambda _: next(marks), piece.text), piece.style)  # noqa: B023
                if isinstance(piece, Span)
                else piece
                for piece in paragraph.pieces
            ]
        )


def _merged(pieces: Sequence[Piece]) -> list[Piece]:
    result: list[Piece] = []
    for piece in pieces:
        last = result[-1] if result else None
        if isinstance(piece, Span) and isinstance(last, Span) and piece.style == last.style:
            result[-1] = Span(last.text + piece.text, last.style)
        elif not isinstance(piece, Span) or piece.text:
            result.append(piece)
    return result
