"""A document as a format has read it, and how it is written again with its translations."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from dragoman.text.core.marked import Marked
from dragoman.text.core.passages import Mark, Markup, Part, Passage, write_plainly
from dragoman.text.results import TextWarning


@dataclass
class Document:
    parts: list[Markup | Passage] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)  # all of them, each after those within it
    warnings: list[TextWarning] = field(default_factory=list)

    def write(self, translations: Mapping[Passage, Marked], warnings: list[TextWarning]) -> str:
        """Writes the document. Passages without a translation come back byte for byte."""
        written: dict[Passage, Markup] = {}

        def resolve(part: Part) -> str | Markup:
            return written[part] if isinstance(part, Passage) else part

        for passage in self.passages:
            if passage in translations:
                marked = translations[passage]
                parts = _interleave(marked)
                pieces = merge_text(map(resolve, parts)) if marked.marks else [marked.text]
                raised: list[TextWarning] = []
                written[passage] = Markup(passage.writer(pieces, raised))
                for warning in raised:
                    warnings.append(at_line(warning, self.first_lines[passage]))
            else:
                written[passage] = Markup(write_plainly([*map(resolve, passage.original)], []))
        return write_plainly([*map(resolve, self.parts)], warnings)

    @cached_property
    def first_lines(self) -> dict[Passage, int]:
        """The line of the source on which each passage starts, counting from 1."""
        lines = dict.fromkeys(self.passages, 1)
        line = 1
        waiting = list(reversed(self.parts))
        while waiting:
            part = waiting.pop()
            if isinstance(part, Passage):
                lines[part] = line
                waiting += reversed(part.original)
            else:
                line += count_line_ends([part])
        return lines


def at_line(warning: TextWarning, line: int) -> TextWarning:
    return warning if warning.place else replace(warning, place=f"line {line}")


def count_line_ends(parts: Iterable[Part]) -> int:
    count = 0
    for part in parts:
        if isinstance(part, Passage):
            count += count_line_ends(part.original)
        else:
            raw = part if isinstance(part, str) else part.raw
            count += raw.count("\n") + raw.count("\r") - raw.count("\r\n")
    return count


def merge_text(pieces: Iterator[str | Markup]) -> list[str | Markup]:
    """Joins neighbouring strings, since what needs escaping depends on what follows it."""
    merged: list[str | Markup] = []
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, str)):
        run = list(group)
        merged += ["".join(map(str, run))] if is_text else run
    return [piece for piece in merged if piece]


def _interleave(marked: Marked) -> Iterator[Part]:
    text = marked.text
    replaced = {offset for offset, mark in marked.marks if mark.width}
    absorbed: set[int] = set()
    kept: list[tuple[int, Mark | None]] = []
    for offset, mark in marked.marks:
        if mark.is_the_space:
            beside = offset if mark.trails else offset - 1
            if text[beside : beside + 1] == " " and beside not in replaced:
                absorbed.add(beside)
            elif mark.parts == (" ",):
                continue  # it has landed where the translation has no space
        kept.append((offset, mark))
    position = 0
    for offset, following in [*kept, (len(text), None)]:
        if position < offset:
            yield text[position + (position in absorbed) : offset - (offset - 1 in absorbed)]
        if following:
            yield from following.parts
            position = offset + following.width
