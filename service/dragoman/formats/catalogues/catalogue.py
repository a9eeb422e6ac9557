"""What every catalogue format reads a file into: units, entries, and edits to its text."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.document import Held, Translations, Unit
from dragoman.formats.reading_budget import spend
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import LINE_END, Lines, spell, splice
from dragoman.text.core.content import Break, Content, Mark, marks_of, text_of
from dragoman.text.results import TextWarning

ELEMENTS_IN_A_UNIT = 2  # of the reading budget
_RICH_TEXT = re.compile(r"\s*+<(?:!DOCTYPE html|html|qt)\b", re.IGNORECASE)  # of Qt and Swing

# What to write in place of a stretch of the text. None leaves it as it is.
Edit = Callable[[Translations], str | None]


@dataclass(eq=False, slots=True)
class CatalogueEntry:
    """A stretch of the text that is merged as a whole, or a container of such stretches."""

    key: str  # unique among its siblings
    start: int
    end: int
    comments_start: int | None = None  # of the comments above it, if it has any
    children: list["CatalogueEntry"] | None = None
    # What it holds as a translation, by the keys of units.
    held: dict[str, Content] = field(default_factory=dict)
    separator: str = ""  # between its children, beside white space
    inherited: bool = False  # a translation need not repeat it
    source_of: Collection[str] = ()  # the keys of the units that are made from its text

    def walk(self) -> Iterator["CatalogueEntry"]:
        yield self
        for child in self.children or ():
            yield from child.walk()


class Catalogue:
    """A file's text, which a format's reader fills in."""

    def __init__(self, file: SourceFile, text: str, earlier: "Catalogue | None" = None) -> None:
        self.file = file
        self.text = text
        self.root = CatalogueEntry("", 0, len(text), children=[])
        self.units: list[Unit] = []
        self.warnings: list[TextWarning] = []
        self.newline = match[0] if (match := LINE_END.search(text)) else "\n"
        self.earlier = earlier  # the translation that this one will be merged into
        self.previous = earlier.held() if earlier else {}
        # In a format that marks its drafts: the edits that would approve each one, by its key.
        self.drafts: dict[str, list[tuple[int, int, str]]] | None = None
        self.sources: dict[str, Content] = {}  # by key, in a format that repeats them
        self.languages: list[str] = []  # in a format that holds them all
        self.notes: dict[str, str] = {}  # for translators, by key; a comment above needs none
        self.has_language_key = False  # whether all its messages lie under their language's code
        self.lines = Lines(text)
        self._edits: list[tuple[int, int, Edit]] = []
        self._keys: Counter[str] = Counter()

    def held(self) -> dict[str, Held]:
        """What it holds as a translation, by the keys of units."""
        drafts = self.drafts
        return {
            key: Held(content, None if drafts is None else key in drafts)
            for entry in self.root.walk()
            for key, content in entry.held.items()
        }

    def unique(self, key: str) -> str:
        """The key, numbered if the file has used it before."""
        spend(size=len(key))
        self._keys[key] += 1
        return key if self._keys[key] == 1 else self.unique(f"{key}#{self._keys[key]}")

    def add(self, unit: Unit) -> Unit:
        """Add a unit, with what the earlier translation holds under its key."""
        checkpoint()
        spend(ELEMENTS_IN_A_UNIT, size=len(unit.key or ""))
        if marks_of(unit.content):
            unit.syntax = None
        elif unit.syntax is None and unit.line_end is Break.LINE:
            # Plain text reads ICU messages and menus' access keys.
            unit.syntax = "html" if _RICH_TEXT.match(text_of(unit.content)) else "text"
        if previous := self.previous.get(unit.key or ""):
            unit.previous = _with_objects_of(unit.content, previous.content)
        self.units.append(unit)
        return unit

    def edit(self, start: int, end: int, replacement: str | Edit) -> None:
        """Edits may not overlap. Insertions at one place keep their order."""
        edit = (lambda _: replacement) if isinstance(replacement, str) else replacement
        self._edits.append((start, end, edit))

    def edit_value(self, start: int, end: int, unit: Unit, write: Callable[[Content], str]) -> None:
        """Write the unit's translation in place of a stretch, if it has one."""
        self.edit(start, end, lambda found: write(found[unit]) if unit in found else None)

    def write(self, translations: Translations) -> str:
        known = {unit: unit.previous for unit in self.units if unit.previous} | dict(translations)
        edits = ((start, end, edit(known)) for start, end, edit in self._edits)
        return splice(self.text, [(s, e, text) for s, e, text in edits if text is not None])

    def keep_other_forms(self, place: str) -> None:
        """Warn that a message is skipped, as the earlier translation divides it otherwise."""
        message = "its existing translation has other forms than the source, and is kept"
        self.warnings.append(TextWarning("plural", message, place))

    def line(self, offset: int) -> str:
        return self.lines.place(offset)

    def error(self, offset: int, message: str) -> InputError:
        return self.lines.error(offset, message)

    def check_depth(self, offset: int, depth: int) -> None:
        if depth > self.file.limits.depth:
            raise self.error(offset, f"it is nested more than {self.file.limits.depth} deep")


def space_before(text: str, offset: int) -> str:
    """The white space that ends at an offset."""
    start = offset
    while start and text[start - 1] in " \t\r\n":
        start -= 1
    return text[start:offset]


def line_start(text: str, offset: int) -> str:
    """The line end and the indent before an offset; or mere spaces, within a line."""
    space = space_before(text, offset)
    line_ends = list(LINE_END.finditer(space))
    return space[line_ends[-1].start() :] if line_ends else space


def split_at(content: Content, mark: Mark) -> list[str | Mark]:
    """Turn the text that a mark stands for into that mark, wherever it occurs."""
    nodes: list[str | Mark] = []
    for node in content:
        if isinstance(node, Mark):
            nodes.append(replace(mark) if node.parts == mark.parts else node)
            continue
        first, *rest = node.split(spell([mark]))
        nodes += [first, *(each for text in rest for each in (replace(mark), text))]
    return [node for node in nodes if node]


def _with_objects_of(source: Content, translation: Content) -> Content:
    """A plural's count is a mark in the unit, so it is one in the earlier translation too."""
    count = next((node for node in source if isinstance(node, Mark) and node.sample), None)
    return split_at(translation, count) if count else translation
