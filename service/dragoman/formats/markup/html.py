"""Reads HTML, whole pages and fragments alike. Nothing is repaired or normalised."""

from collections.abc import Iterator, Sequence
from functools import partial

from dragoman.common.pairs import Pair
from dragoman.formats.markup.entities import EntityWriter, read_characters
from dragoman.formats.markup.html_elements import (
    BLOCKS,
    CODE,
    DISPLAYS,
    ENDING_A_PARAGRAPH,
    IMPLIED_ENDS,
    INLINE,
    PARAGRAPH,
    RAW_TEXT,
    VOID,
    is_read_by_people,
)
from dragoman.formats.markup.language_marks import LanguageMarks, read_with_marks
from dragoman.formats.markup.tag_rules import (
    displays_from,
    language_of,
    wants_translation,
    with_target_language,
)
from dragoman.formats.markup.tokeniser import Token, tokenise
from dragoman.formats.markup.tree import Characters, Dialect, Display, Element, Tag, TreeBuilder
from dragoman.formats.text_document import TextDocument
from dragoman.text.core.content import Break, Mark, Markup, Raw, Role, markup
from dragoman.text.core.words import excerpt
from dragoman.text.kinds.named import kind_named
from dragoman.text.kinds.row import Label
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning

HTML = Dialect(EntityWriter, Break.FOLD)
FOREIGN = "#"  # begins the names of a host language's elements, which no HTML tag can close


def read_html(text: str, options: TextOptions, languages: Pair) -> TextDocument:
    def read(marks: LanguageMarks) -> TextDocument:
        builder = TreeBuilder(HTML, options.max_depth, marks)
        HtmlReader(builder, options).feed(text)
        return builder.finish()

    return read_with_marks(read, options, languages)


class HtmlReader:
    """Adds HTML to a tree, which may be that of a Markdown document."""

    def __init__(self, builder: TreeBuilder, options: TextOptions) -> None:
        self._builder = builder
        self.kept = {name.lower() for name in options.ignore_tags}
        named = {name.lower(): how for name, how in displays_from(options).items()}
        self._displays = DISPLAYS | named if named else DISPLAYS

    def feed(self, text: str) -> None:
        for token in tokenise(text, raw_text=RAW_TEXT):
            if token.kind in ("text", "raw text"):
                self._builder.stack[-1].children += read_characters(token.raw)
            elif token.kind == "start":
                self._start(token)
            elif token.kind == "end":
                self._end(token)
            else:
                self._builder.add(markup(Role.AFTER, token.raw))
            if token.kind == "broken":
                message = f"{excerpt(token.raw)} is never closed, so all from there on was kept"
                self._builder.document.warnings.append(TextWarning("not_translated", message))

    def opening_tag(self, token: Token) -> Tag:
        """A start tag, with the attributes that people read as units."""
        translate = False if token.name in self.kept else wants_translation(token)
        translate, _ = self._builder.choose(translate, language_of(token))
        may_change = token.attributes or token.name == "html"
        if not may_change or not self._builder.is_translated(translate):
            return (Markup(token.raw),)
        if token.name not in CODE:
            token = with_target_language(token, self._builder.marks)
        return tuple(self._with_attribute_units(token))

    def _start(self, token: Token) -> None:
        name = token.name
        if name in IMPLIED_ENDS and (depth := self._find_open(*IMPLIED_ENDS[name])):
            self._builder.close(depth, None)
        if name in ENDING_A_PARAGRAPH and (depth := self._find_open(*PARAGRAPH)):
            self._builder.close(depth, None)
        translate, foreign = False if name in self.kept or name in CODE else None, None
        opening: Tag = (Markup(token.raw),)
        if token.attributes or name == "html":
            translate = wants_translation(token) if translate is None else translate
            translate, foreign = self._builder.choose(translate, language_of(token))
            opening = self.opening_tag(token)
        display = self._displays.get(name) or Display.UNKNOWN
        if token.attributes or "-" in name:
            kind = kind_named(Label.ELEMENT, f"{name} {token.value('class')}")
            translate = False if kind else translate
            display = Display.OBJECT if kind == "icon font" and name not in BLOCKS else display
        element = Element(name, opening, display, None, [], translate, foreign)
        if name == "br":
            self._builder.add(Mark(Role.SPACE, tuple(opening), Break.LINE))
        elif name not in VOID and not token.self_closing:
            self._builder.open(element)
        elif display is Display.BLOCK:
            self._builder.add(element)
        else:
            is_word = name != "wbr" and element.display is Display.UNKNOWN
            self._builder.add(Mark(Role.ICON if is_word else Role.AFTER, tuple(opening)))

    def _end(self, token: Token) -> None:
        closing = (Markup(token.raw),)
        stack = self._builder.stack
        if stack[-1].name == token.name:
            self._builder.close(len(stack) - 1, closing)
            return
        # An inline end tag cannot close the blocks that were opened after its start tag.
        limits = BLOCKS if token.name in INLINE - CODE else frozenset()
        if depth := self._find_open(frozenset([token.name]), limits):
            self._builder.close(depth, closing)
        elif token.name in BLOCKS:
            self._builder.add(Element(token.name, closing, Display.BLOCK))
        else:
            self._builder.add(Mark(Role.AFTER, closing))

    def _find_open(self, names: frozenset[str], limits: frozenset[str]) -> int:
        """The depth of the nearest such element, or 0."""
        stack = self._builder.stack
        for depth in range(len(stack) - 1, 0, -1):
            name = stack[depth].name
            if name in names:
                return depth
            if name in limits or name.startswith(FOREIGN):
                break
        return 0

    def _with_attribute_units(self, token: Token) -> Iterator[Raw]:
        position = 0
        for attribute in token.attributes:
            is_text = token.raw[attribute.start : attribute.end][:1] not in ("", "{")  # as in JSX
            if not is_text or not is_read_by_people(token, attribute.name):
                continue
            quote = token.raw[attribute.start] if token.raw[attribute.start] in "\"'" else ""
            start, end = attribute.start + len(quote), attribute.end - len(quote)
            writer = partial(EntityWriter, quote=quote) if quote else _QuotingWriter
            characters = read_characters(token.raw[start:end])
            yield Markup(token.raw[position:start])
            yield self._builder.unit(characters, Dialect(writer, Break.LINE))
            position = end
        yield Markup(token.raw[position:])


class _QuotingWriter(EntityWriter):
    """Puts quotes around a bare value, whose translation may be several words."""

    def __init__(self, characters: Sequence[Characters]) -> None:
        super().__init__(characters, '"')

    def __call__(self, pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
        return f'"{super().__call__(pieces, warnings)}"'
