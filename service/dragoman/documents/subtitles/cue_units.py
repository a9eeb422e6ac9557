"""Turns the cues of a subtitle file into units, and writes their translations into its text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

from dragoman.documents.splicing import Lines, spell, splice
from dragoman.documents.subtitles.cue_tags import Tag, in_order, spread, with_roles
from dragoman.documents.units import Content, ParsedFile, Translations, Unit, merged, text_of
from dragoman.text.core.passages import Break
from dragoman.text.formats.cues import Cue, group_cues, join_cues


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


def parse_cues(text: str, cues: Sequence[CueText], escape: Callable[[str], str]) -> ParsedFile:
    lines = Lines(text)
    spoken = [cue for cue in cues if any(isinstance(p, str) and p.strip() for p in cue.pieces)]
    remaining = iter(spoken)
    groups: dict[Unit, list[CueText]] = {}
    for group in group_cues(list(_as_cues(text, spoken))):
        members = [next(remaining) for _ in group]
        content = merged(join_cues(group)[1:])  # without the first cue's header
        groups[Unit(content, lines.place(members[0].start), line_end=Break.LOOSE)] = members

    def write_group(unit: Unit, translation: Content) -> tuple[int, int, str]:
        first, last = groups[unit][0], groups[unit][-1]
        if first.is_timed:
            translation = spread(first.pieces, spell(translation))
        else:
            translation = in_order(unit.content, translation)
        return first.start, last.end, spell(translation, escape)

    def write(translations: Translations, out: BinaryIO) -> None:
        edits = [write_group(unit, translations[unit]) for unit in groups if unit in translations]
        out.write(splice(text, edits).encode())

    return ParsedFile(list(groups), write)


def _as_cues(text: str, cues: Sequence[CueText]) -> Iterator[Cue]:
    before: CueText | None = None
    for each in cues:
        words = [piece for piece in each.pieces if isinstance(piece, str)]
        nodes = [text_of(words)] if each.is_timed else with_roles(each.pieces)
        cue = Cue(text[before.end if before else 0 : each.start], *each.seconds, nodes)
        stands_alone = each.is_timed or before is None or before.is_timed
        yield replace(cue, starts_anew=each.starts_anew or stands_alone)
        before = each
