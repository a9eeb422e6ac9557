"""The document of a format that is a string: raw markup, with units between and within it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import BinaryIO, TypeAlias

from dragoman.common.turns import checkpoint
from dragoman.formats.document import Document, Translations, Unit
from dragoman.text.core.content import (
    Content,
    Markup,
    Raw,
    Role,
    count_line_ends,
    markup,
    merged,
    spelling_of,
)
from dragoman.text.results import TextWarning

# Joins a unit's pieces, escaping each `str` so that it stays text. It may add warnings.
Writer: TypeAlias = Callable[[Sequence[str | Raw], list[TextWarning]], str]

# What separates two paragraphs, list items or cells of one kind, and nothing else.
_MERE_SEPARATOR = re.compile(r"[\s>#*+-]*+(?:\d++[.)]\s++)?|\s*+</(\w++)>\s*+<\1>\s*+")
_LEAD_LENGTH = 3


def write_plainly(pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
    return spelling_of(pieces)


@dataclass(eq=False, slots=True, kw_only=True)
class TextUnit(Unit):
    """A unit that knows how its source spelt it, and how to escape its translation."""

    original: Sequence[Raw]
    writer: Writer = write_plainly

    @property
    def raw(self) -> str:
        return spelling_of(self.original)


@dataclass(eq=False)
class TextDocument(Document):
    parts: list[Raw] = field(default_factory=list)
    units: list[TextUnit] = field(default_factory=list)
    warnings: list[TextWarning] = field(default_factory=list)

    def write(self, translations: Translations, output: BinaryIO) -> None:
        joined = {unit: merged(content) for unit, content in translations.items()}
        output.write(self.text(joined, self.warnings).encode())

    def text(self, translations: Translations, warnings: list[TextWarning]) -> str:
        """Serialise the document with `merged` translations. An empty one leaves its unit out."""
        written: dict[int, Markup] = {}
        for unit in self.units:
            checkpoint()
            content = translations.get(unit)
            if content is None or content == unit.content:
                text = spelling_of([written.get(id(part), part) for part in unit.original])
            else:
                text = self._spell(unit, content, written, warnings)
            written[id(unit)] = Markup(text)
        pieces: list[str] = []
        after_unit = 0
        for part in self.parts:
            raw = written.get(id(part), part).raw
            if isinstance(part, TextUnit):
                if not raw and part.gap is not None:
                    del pieces[after_unit:]
                after_unit = len(pieces) + 1
            pieces.append(raw)
        return "".join(pieces)

    def outline(self) -> dict[Unit | None, str]:
        stretches: dict[Unit | None, str] = {}
        between: list[Raw] = []
        for part in self.parts:
            if isinstance(part, TextUnit):
                stretches[part], between = spelling_of(between), []
            else:
                between.append(part)
        return {**stretches, None: spelling_of(between)}

    def change_outline(self, stretches: Mapping[Unit | None, str]) -> None:
        outline, self.parts = {**self.outline(), **stretches}, []
        for unit, stretch in outline.items():
            self.parts.append(Markup(stretch))
            if isinstance(unit, TextUnit):
                self.parts.append(unit)

    @cached_property
    def first_lines(self) -> dict[Unit, int]:
        """The line on which each unit starts, counting from 1."""
        return dict.fromkeys(self.units, 1) | {unit: n for unit, n, _ in _starts(self.parts, 1)}

    def locate(self) -> None:
        """Fill in each unit's place and spelling, which a short text can do without."""
        for unit, line, lead in _starts(self.parts, 1):
            raw = unit.raw
            unit.place = f"line {line + count_line_ends(raw[: len(raw) - len(raw.lstrip())])}"
            unit.content, unit.lead = merged(unit.content), lead
            unit.literal = [markup(Role.AFTER, raw)]
        between: list[Raw] | None = None
        for part in self.parts:
            if isinstance(part, TextUnit):
                if between is not None and _MERE_SEPARATOR.fullmatch(raw := spelling_of(between)):
                    part.gap = [markup(Role.SPACE, raw)]
                between = []
            elif between is not None:
                between.append(part)

    def _spell(
        self,
        unit: TextUnit,
        content: Content,
        written: dict[int, Markup],
        warnings: list[TextWarning],
    ) -> str:
        pieces: list[str | Raw] = []
        for node in content:
            pieces += (node,) if isinstance(node, str) else node.parts
        if written:
            pieces = [written.get(id(piece), piece) for piece in pieces]
        if str not in map(type, content) and not _needs_quotes(unit):
            return spelling_of(pieces)  # a literal
        raised: list[TextWarning] = []
        text = unit.writer(pieces, raised)
        for warning in raised:
            warnings.append(replace(warning, place=unit.place or f"line {self.first_lines[unit]}"))
        return text


def _needs_quotes(unit: TextUnit) -> bool:
    """Whether it is an attribute's value that the source has without any."""
    return unit.lead.endswith("=") and not unit.raw.startswith(("'", '"'))


def _starts(parts: Sequence[Raw], line: int) -> Iterator[tuple[TextUnit, int, str]]:
    """Each unit, nested ones too, with its first line and the end of what precedes it."""
    lead = ""
    for part in parts:
        checkpoint()
        if isinstance(part, TextUnit):
            yield part, line, lead
            yield from _starts(part.original, line)
        raw = part.raw
        lead = (lead + raw).rpartition("\n")[2].strip()[-_LEAD_LENGTH:]
        line += count_line_ends(raw)
