"""A translated piece of text, and how pieces are joined."""

from collections.abc import Sequence
from dataclasses import dataclass

from dragoman.text.core.marked import Marked, Placed, join
from dragoman.text.core.words import UNSPACED, Range, units
from dragoman.text.results import TextWarning

Link = tuple[Range, Range]  # a source word, and a word of its translation


@dataclass(frozen=True)
class Rendering:
    """One translation of a piece of text, with the piece's marks in it."""

    marked: Marked
    scores: Sequence[float] = ()  # of each output of the model that went into it
    links: Sequence[Link] = ()
    warnings: Sequence[TextWarning] = ()
    checks: Sequence[tuple[str, str]] = ()  # as in `DocumentTranslation`


def copy(piece: Marked) -> Rendering:
    """Renders a piece without the model. Only its glossary terms are replaced."""
    terms = [span for span in piece.spans if span.replacement]
    if not terms:
        return Rendering(piece, links=[(unit, unit) for unit in units(piece.text)])
    pieces = piece.cut([edge for term in terms for edge in (term.start, term.end)])
    renderings = [
        _substitute(part, terms[index // 2].replacement or "") if index % 2 else copy(part)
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


def concatenate(sources: Sequence[Marked], renderings: Sequence[Rendering]) -> Rendering:
    pieces: list[Marked] = []
    links: list[Link] = []
    source_length = length = 0
    last = ""
    for source, rendering in zip(sources, renderings, strict=True):
        text = rendering.marked.text
        if _needs_space(last, source.text, text):
            pieces.append(Marked(" "))
            length += 1
        pieces.append(rendering.marked)
        links += [(old.shifted(source_length), new.shifted(length)) for old, new in rendering.links]
        source_length, length = source_length + len(source.text), length + len(text)
        last = text[-1:] or last
    scores = [score for rendering in renderings for score in rendering.scores]
    warnings = [warning for rendering in renderings for warning in rendering.warnings]
    checks = [check for rendering in renderings for check in rendering.checks]
    return Rendering(join(pieces), scores, links, warnings, checks)


def _needs_space(last: str, source: str, text: str) -> bool:
    """Whether to add a space, as between the English translations of Chinese sentences."""
    changes_script = bool(UNSPACED.match(source)) and text[:1].isascii()
    return changes_script and bool(last.strip())


def nth_best(renderings: Sequence[Rendering], rank: int) -> Rendering:
    return renderings[min(rank, len(renderings) - 1)]
