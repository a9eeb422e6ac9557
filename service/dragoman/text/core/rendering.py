"""A translated piece of text, and how pieces are joined."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from dragoman.text.core.marked import Marked, Placed, join
from dragoman.text.core.words import Range, begin_like, units
from dragoman.text.results import TextWarning

Link = tuple[Range, Range]  # a source word, and a word of its translation

_WIDE = r"\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}"
_FULL_WIDTH = regex.compile(rf"[[{_WIDE}]--[\p{{Hangul}}\p{{Emoji}}]]", regex.V1)
_ENDS_FULL_WIDTH = regex.compile(rf"{_FULL_WIDTH.pattern}[”’\"…]*$", regex.V1)
_BEFORE_A_SPACE = regex.compile(r"[\w\p{Terminal_Punctuation}\p{Pe}\p{Pf}\"]")
_AFTER_A_SPACE = regex.compile(r"[\w\p{Ps}\p{Pi}\"¿¡\ufffc]")


@dataclass(slots=True)
class Rendering:
    """One translation of a piece of text, with the piece's marks in it."""

    marked: Marked
    scores: Sequence[float] = ()  # of each output of the model that went into it
    links: Sequence[Link] = ()
    warnings: Sequence[TextWarning] = ()
    checks: Sequence[tuple[str, str]] = ()  # as in `DocumentTranslation`


def copy(piece: Marked, *, linked: bool = True) -> Rendering:
    """Renders a piece without the model. Only its glossary terms are replaced."""
    terms = [span for span in piece.spans if span.replacement]
    if not terms:
        return Rendering(piece, (), [(unit, unit) for unit in units(piece.text)] if linked else ())
    pieces = piece.cut([edge for term in terms for edge in (term.start, term.end)])
    written = [term.replacement or "" for term in terms]
    if terms[0].start == 0:
        written[0] = begin_like(piece.text, written[0])
    renderings = [
        _substitute(part, written[index // 2]) if index % 2 else copy(part)
        for index, part in enumerate(pieces)
    ]
    return concatenate(pieces, renderings)


def _substitute(term: Marked, text: str) -> Rendering:
    """Replaces a term. Tags move to its edges, and line ends to its spaces or behind it."""
    gaps = [index for index, character in enumerate(text) if character == " "]
    end = len(text)
    marks = []
    leading = True
    for _, mark in term.marks:
        leading = leading and not mark.trails
        if mark.width and not gaps:
            gaps, text = [len(text)], text + " "
        at = gaps.pop(0) if mark.width else 0 if leading else end
        marks.append(Placed(at, mark))
    marks.sort(key=lambda placed: (placed.offset, placed.mark.width))
    return Rendering(Marked(text, marks), links=[(Range(0, len(term.text)), Range(0, end))])


def concatenate(
    sources: Sequence[Marked], renderings: Sequence[Rendering], *, spaced: bool | None = None
) -> Rendering:
    """Joins the translations of neighbouring pieces.

    `spaced` says whether the target language puts spaces between sentences and clauses. They are
    added or dropped to suit it; without it, they stay as they are.
    """
    if len(renderings) == 1:
        return renderings[0]
    pieces: list[Marked] = []
    links: list[Link] = []
    source_length = length = 0
    last_source = tail = ""
    for source, rendering in zip(sources, renderings, strict=True):
        marked = rendering.marked
        if spaced and _lacks_space(last_source, source.text, tail[-1:], marked.text):
            pieces.append(Marked(" "))
            length += 1
        elif spaced is False and _has_spare_space(tail, marked):
            marked = Marked(marked.text.rstrip(" "))
        pieces.append(marked)
        text = marked.text
        if rendering.links:
            links += [
                (old.shifted(source_length), new.shifted(length)) for old, new in rendering.links
            ]
        source_length, length = source_length + len(source.text), length + len(text)
        last_source, tail = source.text[-1:] or last_source, (tail + text[-4:])[-4:]
    scores = [score for rendering in renderings for score in rendering.scores]
    warnings = [warning for rendering in renderings for warning in rendering.warnings]
    checks = [check for rendering in renderings for check in rendering.checks]
    return Rendering(join(pieces), scores, links, warnings, checks)


def _lacks_space(last_source: str, source: str, last: str, text: str) -> bool:
    """Whether two pieces touch only because Chinese or Japanese put no space between them."""
    if (last_source + source[:1]).isascii():
        return False
    if not _AFTER_A_SPACE.match(text) or not _BEFORE_A_SPACE.match(last) or _FULL_WIDTH.match(last):
        return False
    opens_quote = last == '"' and last_source == '"'
    return not opens_quote and bool(_FULL_WIDTH.search(last_source + source[:1]))


def _has_spare_space(tail: str, piece: Marked) -> bool:
    """Whether a piece is a plain space, or a sign and a space, after a full-width character."""
    if piece.marks or not piece.text.endswith(" ") or len(piece.text) > 2:
        return False
    return bool(_ENDS_FULL_WIDTH.search(tail + piece.text.rstrip(" ")))


def nth_best(renderings: Sequence[Rendering], rank: int) -> Rendering:
    return renderings[min(rank, len(renderings) - 1)]
