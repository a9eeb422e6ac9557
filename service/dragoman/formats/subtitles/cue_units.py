"""Turns the cues of a subtitle file into units, and writes their translations into its text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.splicing import Lines, spell, splice
from dragoman.formats.subtitles.cue_tags import Tag, in_order, spread, with_roles
from dragoman.formats.subtitles.cues import Cue, group_cues, join_cues
from dragoman.text.core.content import Break, Content, Mark, Role, marks_of, markup, merged, text_of


@dataclass(frozen=True)
class CueText:
    """A cue's text, or one line of it, and where it stands in the file."""

    start: int
    end: int
    seconds: tuple[float, float]
    pieces: Sequence[str | Tag]
    starts_anew: bool = False  # it cannot continue the sentence of the cue before
    # Its tags time its words, as in karaoke. They keep their order, and it is translated alone.
    is_timed: bool = False


class CueDocument(Document):
    """The cues that a sentence runs through are one unit, and each is one of its `lines`."""

    def __init__(self, text: str, cues: Sequence[CueText], escape: Callable[[str], str]) -> None:
        self._text = text
        self._escape = escape
        self._lines = Lines(text)
        self._cues = [c for c in cues if any(isinstance(p, str) and p.strip() for p in c.pieces)]
        self._headers: set[int] = set()  # the ids of the marks between a unit's cues
        self._members: dict[Unit, list[CueText]] = {}
        remaining = iter(self._cues)
        for group in group_cues(list(_as_cues(text, self._cues))):
            members = [next(remaining) for _ in group]
            content = merged(join_cues(group)[1:])  # without the first cue's header
            within = {id(node) for cue in group for node in cue.nodes}
            self._headers |= set(map(id, marks_of(content))) - within
            self._members[self._unit(content, members[0].start, members[-1].end)] = members
        self.units, self.warnings = list(self._members), []

    def write(self, translations: Translations, output: BinaryIO) -> None:
        edits = [
            (members[0].start, members[-1].end, self._spell(unit, translations[unit]))
            for unit, members in self._members.items()
            if unit in translations
        ]
        output.write(splice(self._text, edits).encode())

    def lines(self) -> list[Unit]:
        contents = (line for unit in self._members for line in self.lines_of(unit.content))
        lines: list[Unit] = []
        for cue, content, header in zip(self._cues, contents, self._between(), strict=False):
            gap = [markup(Role.SPACE, header)] if lines else None
            lines.append(self._unit(content, cue.start, cue.end, gap))
        return lines

    def lines_of(self, translation: Content) -> list[Content]:
        lines: list[list[str | Mark]] = [[]]
        for node in translation:
            if id(node) in self._headers:
                lines.append([])
            else:
                lines[-1].append(node)
        return [*lines]

    def outline(self) -> dict[Unit | None, str]:
        return {None: "\n".join(self._between())}

    def _between(self) -> list[str]:
        starts = [*(cue.start for cue in self._cues), len(self._text)]
        ends = [0, *(cue.end for cue in self._cues)]
        return [self._text[end:start] for end, start in zip(ends, starts, strict=True)]

    def _unit(self, content: Content, start: int, end: int, gap: Content | None = None) -> Unit:
        literal = [markup(Role.AFTER, self._text[start:end])]
        place = self._lines.place(start)
        return Unit(content, place, line_end=Break.LOOSE, literal=literal, gap=gap)

    def _spell(self, unit: Unit, translation: Content) -> str:
        first = self._members[unit][0]
        if not text_of(translation):  # a literal
            return spell(translation)
        if first.is_timed:
            return spell(spread(first.pieces, spell(translation)), self._escape)
        return spell(in_order(unit.content, translation), self._escape)


def _as_cues(text: str, cues: Sequence[CueText]) -> Iterator[Cue]:
    before: CueText | None = None
    for each in cues:
        words = [piece for piece in each.pieces if isinstance(piece, str)]
        nodes = [text_of(words)] if each.is_timed else with_roles(each.pieces)
        cue = Cue(text[before.end if before else 0 : each.start], *each.seconds, nodes)
        stands_alone = each.is_timed or before is None or before.is_timed
        yield replace(cue, starts_anew=each.starts_anew or stands_alone)
        before = each
