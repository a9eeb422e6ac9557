"""Reads HTML, whole pages and fragments alike. Nothing is repaired or normalised."""

from collections.abc import Iterator, Sequence
from functools import partial

from dragoman.text.core.document import Document
from dragoman.text.core.passages import Break, Mark, Markup, Passage, Role
from dragoman.text.core.words import excerpt
from dragoman.text.formats.entities import EntityWriter, read_characters
from dragoman.text.formats.tokeniser import Token, tokenise
from dragoman.text.formats.tree import (
    Characters,
    Dialect,
    Display,
    Element,
    Tag,
    TreeBuilder,
    markup,
)
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning

HTML = Dialect(EntityWriter, Break.FOLD)


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_INLINE = _names(
    "abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark math nobr q ruby s "
    "samp small span strike strong sub sup svg time tt u var"
)
_CONTROLS = _names("a button label")
_BLOCKS = _names(
    "address article aside audio base blockquote body canvas caption center col colgroup dd "
    "details dialog div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header "
    "hgroup hr html iframe legend li link main menu meta nav noscript object ol optgroup option p "
    "pre script section source style summary table tbody td template textarea tfoot th thead title "
    "tr track ul video"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_RAW_TEXT = _names("script style textarea title xmp")
_CODE = _names("code kbd math pre rp rt samp script style svg textarea tt var xmp")
_TRANSLATED_ATTRIBUTES = ("alt", "title")

# A start tag ends an open element of the first set, unless one of the second lies between them.
_CELL = (_names("td th"), _names("table"))
_SECTION = (_names("tbody thead tfoot"), _names("table"))
_DEFINITION = (_names("dd dt"), _names("dl"))
_PARAGRAPH = (_names("p"), _names("button td th"))
_IMPLIED_ENDS = {
    "li": (_names("li"), _names("ul ol menu")),
    "tr": (_names("tr"), _names("table")),
    "option": (_names("option"), _names("select")),
    "optgroup": (_names("optgroup"), _names("select")),
    "a": (_names("a"), _BLOCKS),
    **dict.fromkeys(_CELL[0], _CELL),
    **dict.fromkeys(_SECTION[0], _SECTION),
    **dict.fromkeys(_DEFINITION[0], _DEFINITION),
    **dict.fromkeys(_names("p div ul ol dl table pre h1 h2 h3 h4 h5 h6 section"), _PARAGRAPH),
}
FOREIGN = "#"  # begins the names of a host language's elements, which no HTML tag can close


def read_html(text: str, options: TextOptions) -> Document:
    builder = TreeBuilder(HTML, options.max_depth)
    HtmlReader(builder, options).feed(text)
    return builder.finish()


class HtmlReader:
    """Adds HTML to a tree, which may be that of a Markdown document."""

    def __init__(self, builder: TreeBuilder, options: TextOptions) -> None:
        self._builder = builder
        self._kept = _CODE | {name.lower() for name in options.ignore_tags}

    def feed(self, text: str) -> None:
        for token in tokenise(text, raw_text=_RAW_TEXT):
            if token.kind in ("text", "raw text"):
                self._builder.add(*read_characters(token.raw))
            elif token.kind == "start":
                self._start(token)
            elif token.kind == "end":
                self._end(token)
            else:
                self._builder.add(markup(Role.AFTER, token.raw))
            if token.kind == "broken":
                message = f"{excerpt(token.raw)} is never closed, so all from there on was kept"
                self._builder.document.warnings.append(TextWarning("not_translated", message))

    def _start(self, token: Token) -> None:
        name = token.name
        if name in _IMPLIED_ENDS and (depth := self._find_open(*_IMPLIED_ENDS[name])):
            self._builder.close(depth, None)
        translate = False if name in self._kept else wants_translation(token)
        inherited = (e.translate for e in reversed(self._builder.stack) if e.translate is not None)
        has_text = any(attribute.name in _TRANSLATED_ATTRIBUTES for attribute in token.attributes)
        opening: Tag = (Markup(token.raw),)
        if has_text and (next(inherited, True) if translate is None else translate):
            opening = tuple(self._with_attribute_passages(token))
        element = Element(name, opening, _display(name), translate=translate)
        if name == "br":
            self._builder.add(Mark(Role.SPACE, tuple(opening), Break.LINE))
        elif name not in _VOID and not token.self_closing:
            self._builder.open(element)
        elif name in _BLOCKS:
            self._builder.add(element)
        else:
            is_word = name != "wbr" and element.display is Display.UNKNOWN
            self._builder.add(Mark(Role.ICON if is_word else Role.AFTER, tuple(opening)))

    def _end(self, token: Token) -> None:
        closing = (Markup(token.raw),)
        # An inline end tag cannot close the blocks that were opened after its start tag.
        limits = _BLOCKS if token.name in _INLINE - _CODE else frozenset()
        if depth := self._find_open(frozenset([token.name]), limits):
            self._builder.close(depth, closing)
        elif token.name in _BLOCKS:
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

    def _with_attribute_passages(self, token: Token) -> Iterator[Markup | Passage]:
        position = 0
        for attribute in token.attributes:
            if attribute.name not in _TRANSLATED_ATTRIBUTES:
                continue
            quote = token.raw[attribute.start] if token.raw[attribute.start] in "\"'" else ""
            start, end = attribute.start + len(quote), attribute.end - len(quote)
            writer = partial(EntityWriter, quote=quote) if quote else _QuotingWriter
            characters = [*read_characters(token.raw[start:end])]
            yield Markup(token.raw[position:start])
            yield self._builder.passage(characters, Dialect(writer, Break.LINE))
            position = end
        yield Markup(token.raw[position:])


class _QuotingWriter(EntityWriter):
    """Puts quotes around a bare value, whose translation may be several words."""

    def __init__(self, characters: Sequence[Characters]) -> None:
        super().__init__(characters, '"')

    def __call__(self, pieces: Sequence[str | Markup], warnings: list[TextWarning]) -> str:
        return f'"{super().__call__(pieces, warnings)}"'


def wants_translation(token: Token) -> bool | None:
    """What a tag says about its content, if anything."""
    if "notranslate" in token.value("class").split():
        return False
    return {"yes": True, "no": False}.get(token.value("translate").lower())


def _display(name: str) -> Display:
    if name in _BLOCKS:
        return Display.BLOCK
    if name in _CONTROLS:
        return Display.CONTROL
    return Display.INLINE if name in _INLINE else Display.UNKNOWN
