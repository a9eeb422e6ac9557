"""The tree that HTML, XML and Markdown are parsed into, and its division into units.

Every character of the source is in the tree, so that what is not translated comes back as it was.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.markup.language_marks import LanguageMarks
from dragoman.formats.text_document import TextDocument, TextUnit, Writer
from dragoman.text.core.content import Break, Mark, Markup, Raw, Role
from dragoman.text.core.words import LETTER

DEEPEST = 400  # whatever limit is asked for: walking the tree takes two stack frames a level
_ICONS = ("i", "svg")


@dataclass(slots=True)
class Characters:
    """Text, and how the source spelt it: `&amp;` or `\\*` for one character, else the same."""

    text: str
    raw: str


class Dialect(NamedTuple):
    """How text is written from here on. As a node of the tree, it ends the unit."""

    writer: Callable[[Sequence[Characters]], Writer]
    line_end: Break


class Display(Enum):
    BLOCK = auto()  # ends the sentence
    INLINE = auto()
    CONTROL = auto()  # a link or a button: inline, unless it stands in a row of its like
    OBJECT = auto()  # a word of the sentence, with units of its own inside
    UNKNOWN = auto()  # inline if there is text beside it


Tag = Sequence[Raw]


@dataclass(eq=False, slots=True)
class Element:
    name: str
    opening: Tag
    display: Display
    closing: Tag | None = None  # None if it was never closed
    children: list["Node"] = field(default_factory=list)
    translate: bool | None = None  # None: as its parent
    foreign: str | None = None  # the language for which it is kept, if any


Node = Element | Characters | Mark | Dialect


class TreeBuilder:
    def __init__(self, dialect: Dialect, max_depth: int, marks: LanguageMarks) -> None:
        self.document = TextDocument()
        self.marks = marks
        self.stack = [Element("", (), Display.BLOCK)]
        self._dialect = dialect
        self._max_depth = min(max_depth, DEEPEST)
        self._foreign: list[Element] = []

    def add(self, *nodes: Node) -> None:
        self.stack[-1].children += nodes

    def open(self, element: Element) -> None:
        if len(self.stack) > self._max_depth:
            raise InputError(f"the markup is nested more than {self._max_depth} deep")
        self.stack[-1].children.append(element)
        if element.foreign:
            self._foreign.append(element)
        self.stack.append(element)

    def close(self, depth: int, closing: Tag | None) -> None:
        """Closes `stack[depth]`, and abandons whatever is still open within it."""
        self.stack[depth].closing = closing
        del self.stack[depth:]

    def is_translated(self, own_choice: bool | None) -> bool:
        """Whether an element that is opened now is translated. None leaves it to its parents."""
        choices = (own_choice, *(element.translate for element in reversed(self.stack)))
        return next((choice for choice in choices if choice is not None), True)

    def choose(self, translate: bool | None, tag: str) -> tuple[bool | None, str | None]:
        """An element's `translate` and `foreign`, from its own choice and its language's tag."""
        if translate is False or not tag or (foreign := self.marks.foreign(tag)) is None:
            return translate, None
        around = next((each for each in reversed(self.stack) if each.translate is not None), None)
        if around and around.translate is False and around.foreign is None:
            return translate, None  # no language undoes `translate="no"`
        if foreign and not translate:
            return False, foreign
        return (True, None) if around and around.foreign else (translate, None)

    def unit(self, characters: Sequence[Characters], dialect: Dialect) -> TextUnit:
        """Adds a unit that is not part of the running text, such as an attribute's value."""
        original = Markup("".join(run.raw for run in characters))
        texts = [run.text for run in characters]
        unit = TextUnit(
            texts, original=[original], writer=dialect.writer(characters), line_end=dialect.line_end
        )
        self.document.units.append(unit)
        return unit

    def finish(self) -> TextDocument:
        for element in self._foreign:
            self.marks.texts[element.foreign or ""] += _texts(element, _is_marked_alike)
        self.document.parts = _Divider(self.document, self._dialect).divide(self.stack[0], True)
        return self.document


class _Divider:
    """Gathers inline content into a unit, and ends it at each block."""

    def __init__(self, document: TextDocument, dialect: Dialect) -> None:
        self._document = document
        self._dialect = dialect
        self._parts: list[Raw] = []
        self._run: list[Characters | Mark] = []
        self._unclosed: list[int] = []  # where in the run elements were opened

    def divide(self, element: Element, translate: bool) -> list[Raw]:
        self._walk(element, translate, in_text=False)
        self._flush()
        return self._parts

    def _walk(self, parent: Element, translate: bool, in_text: bool) -> None:
        children = parent.children
        in_text = in_text or any(isinstance(c, Characters) and c.text.strip() for c in children)
        is_menu = not in_text and not any(
            isinstance(child, Element) and child.display is Display.INLINE for child in children
        )
        for index, child in enumerate(children):
            if translate and isinstance(child, Characters):
                self._run.append(child)
            elif not isinstance(child, Element):
                self._add(child, translate)
            elif not child.children and _is_empty(child):
                self._add(_placeholder(children, index), translate)
            elif translate and not _is_block(child.display, in_text, is_menu):
                self._add_inline(child, in_text)
            else:
                self._add_block(child, translate if child.translate is None else child.translate)
        checkpoint()

    def _add(self, node: Characters | Mark | Dialect, translate: bool) -> None:
        if isinstance(node, Dialect):
            self._flush()
            self._dialect = node
        elif translate:
            self._run.append(node)
        else:
            self._parts += original([node])

    def _add_block(self, element: Element, translate: bool) -> None:
        self._flush()
        self._parts += element.opening
        self._walk(element, translate, in_text=False)
        self._flush()
        self._parts += element.closing or ()

    def _add_inline(self, element: Element, in_text: bool) -> None:
        if role := _role_as_a_whole(element):
            translate = element.display is Display.OBJECT and element.translate is not False
            inner = _Divider(self._document, self._dialect).divide(element, translate)
            parts = (*element.opening, *inner, *(element.closing or ()))
            self._run.append(Mark(role, parts, label="".join(_texts(element))))
            return
        run = self._run
        self._unclosed.append(len(run))
        run.append(Mark(Role.OPEN, tuple(element.opening)))
        self._walk(element, True, in_text=in_text or element.display is Display.INLINE)
        if self._run is not run:  # a block within it has ended the unit
            self._flush()
            self._parts += element.closing or ()
        elif element.closing is None:
            run[self._unclosed.pop()] = Mark(Role.AFTER, tuple(element.opening))
        else:
            self._unclosed.pop()
            run.append(Mark(Role.CLOSE, tuple(element.closing)))

    def _flush(self) -> None:
        """Ends the unit. It is cut at each tag that is still open, so no word crosses one."""
        run, self._run = self._run, []
        start = 0
        for index in self._unclosed:
            self._add_unit(run[start:index])
            self._parts += original([run[index]])
            start = index + 1
        self._unclosed.clear()
        self._add_unit(run[start:])

    def _add_unit(self, run: Sequence[Characters | Mark]) -> None:
        if not run:
            return
        characters = [node for node in run if isinstance(node, Characters)]
        if not any(node.text.strip() for node in characters):
            self._parts += original(run)
            return
        nodes = [node.text if isinstance(node, Characters) else node for node in run]
        writer = self._dialect.writer(characters)
        unit = TextUnit(
            nodes, original=original(run), writer=writer, line_end=self._dialect.line_end
        )
        self._document.units.append(unit)
        self._parts.append(unit)


def original(nodes: Iterable[Characters | Mark]) -> list[Raw]:
    """List the nodes as their source spelt them."""
    parts: list[Any] = []
    for node in nodes:
        parts += (node,) if isinstance(node, Characters) else node.parts
    return parts


def _is_block(display: Display, in_text: bool, is_menu: bool) -> bool:
    if in_text:
        return display is Display.BLOCK
    return display in (Display.BLOCK, Display.UNKNOWN) or (is_menu and display is Display.CONTROL)


def _is_empty(element: Element) -> bool:
    is_inline = element.display not in (Display.BLOCK, Display.OBJECT)
    return is_inline and not element.children and element.closing is not None


def _placeholder(siblings: Sequence[Node], index: int) -> Mark:
    """The mark for an empty element: a word of the sentence, or an icon or anchor beside it."""
    element = siblings[index]
    assert isinstance(element, Element)
    parts = (*element.opening, *(element.closing or ()))
    if element.name == "a":
        return Mark(Role.AFTER, parts)
    before, after = (_text_at(siblings, at) for at in (index - 1, index + 1))
    continues = after.lstrip()[:1].islower() or (before[-1:] == " " and before[-2:-1].islower())
    return Mark(Role.OBJECT if continues and element.name not in _ICONS else Role.ICON, parts)


def _text_at(nodes: Sequence[Node], index: int) -> str:
    node = nodes[index] if 0 <= index < len(nodes) else None
    return node.text if isinstance(node, Characters) else ""


def _role_as_a_whole(element: Element) -> Role | None:
    """The role of an inline element whose content is no part of the sentence, or None."""
    if element.display is Display.OBJECT or element.name == "svg":
        return Role.ICON
    if element.translate is False:
        return Role.OBJECT
    # `word<sup>1</sup>` is not the word "word1".
    is_footnote = element.name == "sup" and not any(map(LETTER.search, _texts(element)))
    return Role.AFTER if is_footnote else None


def _is_marked_alike(element: Element) -> bool:
    return element.translate is None


def _texts(element: Element, enters: Callable[[Element], bool] = bool) -> Iterator[str]:
    waiting = element.children[::-1]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Element):
            waiting += reversed(node.children) if enters(node) else ()
        elif isinstance(node, Characters):
            yield node.text
