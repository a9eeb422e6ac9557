"""Cuts a passage and its translation into pairs of sentences.

The source is cut where a memory looks sentences up, so that what is approved matches next time.
The segments that the translator reports then show the same place in the translation. Where they
do not, or where a tag has crossed that place, the two sentences stay together.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from dragoman.common.pairs import Pair
from dragoman.formats.document import Unit
from dragoman.postediting.passages import Cells, Passage, cells_of
from dragoman.text.core.content import OBJECT_CHARACTER, Mark, Role, marks_of, spelling_of
from dragoman.text.core.marked import join
from dragoman.text.core.requests import Model
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.text.prepare.inline_markup import lift
from dragoman.text.results import Segment
from dragoman.translating.memory.segments import whole_sentences
from dragoman.translating.split_document import SplitDocument
from dragoman.translating.translators.lexicon import OpenLexicon

VISIBLE_ROLES = (Role.OPEN, Role.CLOSE, Role.OBJECT, Role.ICON)
ANY_LEXICON = OpenLexicon("")

_OPTIONS = TextOptions()
_NO_GLOSSARY = Glossary(None)


class SentencePair(NamedTuple):
    source: Cells
    translation: Cells
    start: int  # among the cells of the passage's translation
    segments: list[Segment]


class _Found(NamedTuple):
    """A segment, and where it lies in the two bare texts."""

    segment: Segment
    source_start: int
    source_end: int
    start: int
    end: int


class _Bare:
    """A text without white space and markup, in which a segment can be searched for."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.places: list[int] = []  # the cell of each character
        self._trailing: set[int] = set()  # the cells of markup that clings to the word before it
        characters, position = [], 0
        flat = "".join(cell if isinstance(cell, str) else OBJECT_CHARACTER for cell in cells)
        for node in lift([flat], ANY_LEXICON):
            own = range(position, position := position + len(spelling_of([node])))
            if isinstance(node, Mark):
                self._trailing.update(own if node.trails else ())
                continue
            for place in own:
                shown = self._shown(place)
                characters.append(shown)
                self.places += [place] * len(shown)
        self.text = "".join(characters)

    def find(self, sentence: str, start: int) -> tuple[int, int] | None:
        wanted = "".join(sentence.split())
        if (found := self.text.find(wanted, start)) < 0:
            wanted = _Bare(list(sentence)).text  # a memory's segment keeps its markup
            found = self.text.find(wanted, start)
        return (found, found + len(wanted)) if found >= 0 and wanted else None

    def cut_after(self, characters: int) -> int:
        cut = self.places[characters - 1] + 1
        while cut in self._trailing:
            cut += 1
        return cut

    def _shown(self, place: int) -> str:
        cell = self.cells[place]
        if isinstance(cell, str):
            return cell.strip()
        if cell.trails:
            self._trailing.add(place)
        if cell.role in (Role.OBJECT, Role.ICON):
            return "".join(cell.label.split()) or OBJECT_CHARACTER
        return ""


def cut(passage: Passage, segments: Sequence[Segment], languages: Pair) -> Iterator[SentencePair]:
    """Yield the pairs in order, each with those of the segments that lie in it."""
    ours, theirs = cells_of(passage.source), cells_of(passage.translation)
    if len(segments) < 2 or not passage.is_paired:
        yield _trimmed(ours, theirs, 0, list(segments))
        return
    source, translation = _Bare(ours), _Bare(theirs)
    found = list(_locate(segments, source, translation))
    cuts = [(0, 0, 0)]  # in the source, in the translation, and among the segments
    ends = [each.source_end for each in found]
    for boundary in _boundaries(passage, languages) if found[1:] else ():
        characters = bisect_left(source.places, boundary)
        if not cuts[-1][2] < (count := bisect_right(ends, characters)) < len(found):
            continue
        before, after = found[count - 1], found[count]
        # What lies between two segments, such as quotes and bullets, is copied.
        gap = after.source_start - before.source_end
        if gap != after.start - before.end or characters > after.source_start:
            continue
        here = source.cut_after(characters)
        there = translation.cut_after(before.end + characters - before.source_end)
        if _hold_the_same_marks(ours[cuts[-1][0] : here], theirs[cuts[-1][1] : there]):
            cuts.append((here, there, count))
    for (a, start, first), (b, end, last) in pairwise([*cuts, (len(ours), len(theirs), None)]):
        own = [each.segment for each in found[first:last]]
        yield _trimmed(ours[a:b], theirs[start:end], start, own)


def _locate(segments: Sequence[Segment], source: _Bare, translation: _Bare) -> Iterator[_Found]:
    here = there = 0
    for segment in segments:
        ours = source.find(segment.source, here)
        theirs = ours and translation.find(segment.translation, there)
        if ours and theirs:
            yield _Found(segment, *ours, *theirs)
            here, there = ours[1], theirs[1]


def _boundaries(passage: Passage, languages: Pair) -> Iterator[int]:
    """The source's cells at which a memory's sentences end."""
    model = Model(OpenLexicon(languages[0]), OpenLexicon(languages[1]), max_source_tokens=0)
    unit = Unit(passage.source, line_end=passage.line_end)
    [split] = SplitDocument(unit, _OPTIONS, model, _NO_GLOSSARY).units
    sentences = (join(each.pieces).content() for each in whole_sentences(split.sentences))
    return accumulate(len(cells_of(each)) for each in sentences)


def _hold_the_same_marks(source: Cells, translation: Cells) -> bool:
    ours, theirs = (
        {id(mark): mark.role for mark in marks_of(side) if mark.role in VISIBLE_ROLES}
        for side in (source, translation)
    )
    roles = list(ours.values())
    return ours == theirs and roles.count(Role.OPEN) == roles.count(Role.CLOSE)


def _trimmed(source: Cells, cells: Cells, start: int, segments: list[Segment]) -> SentencePair:
    """Leave out the white space and the invisible marks at a translation's ends."""
    shown = [
        place
        for place, cell in enumerate(cells)
        if (cell.strip() if isinstance(cell, str) else cell.role in VISIBLE_ROLES)
    ]
    first, last = (shown[0], shown[-1] + 1) if shown else (0, 0)
    return SentencePair(source, cells[first:last], start + first, segments)
