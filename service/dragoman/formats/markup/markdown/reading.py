"""Builds the tree of a Markdown page from the parser's events.

Whatever lies between the events is kept as markup.
"""

import re
from collections import deque
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from dragoman.common.pairs import Pair
from dragoman.common.turns import checkpoint
from dragoman.formats.markup.entities import EntityWriter, read_characters
from dragoman.formats.markup.html import FOREIGN, HTML, HtmlReader
from dragoman.formats.markup.language_marks import LanguageMarks, read_with_marks
from dragoman.formats.markup.markdown.escaping import MarkdownWriter, Syntax
from dragoman.formats.markup.markdown.events import Event, parse
from dragoman.formats.markup.markdown.heading_anchors import HeadingAnchors, with_anchors
from dragoman.formats.markup.markdown.site_syntax import ATTRIBUTE_LIST
from dragoman.formats.markup.markdown.source_text import SourceText
from dragoman.formats.markup.tree import (
    Characters,
    Dialect,
    Display,
    Element,
    Node,
    Tag,
    TreeBuilder,
)
from dragoman.formats.text_document import TextDocument, Writer, write_plainly
from dragoman.text.core.content import Break, Mark, Markup, Role, markup
from dragoman.text.options import TextOptions

_HTML_NAMES = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
_OBJECTS = ("Code", "InlineMath", "DisplayMath")
_CONTEXTS = {"Heading": "# {}", "TableCell": "|{}|\n|-|", "Image": "![{}](x)"}
_SELF_LABELLED = ("Shortcut", "Collapsed", "CollapsedUnknown")
_VERBATIM = Dialect(lambda characters: write_plainly, Break.WRAP)
_WRAPPED_LINE = 50  # characters; a shorter line was ended on purpose
_LINE_PREFIX = re.compile(r"[ \t>]*+")
_TITLE = re.compile(
    r"""\s(?P<quote>["'])(?P<text>(?:(?!(?P=quote))[^\\\r\n])++)(?P=quote) *+\)\Z"""
)
_CROSS_REFERENCE_ROLES = ("{ref}", "{doc}", "{term}", "{any}", "{download}")  # of MyST
_TITLE_AND_TARGET = re.compile(r"`(?P<title>[^`<\r\n]+?)(?P<target> *+<[^`<>\r\n]++>`)")
_REFERENCE = re.compile(r"&#?\w+;")


def read_markdown(text: str, options: TextOptions, languages: Pair) -> TextDocument:
    return read_with_marks(
        lambda marks: _MarkdownReader(text, options, marks).read(), options, languages
    )


def _dialect(block: str, anchors: Sequence[str] = ()) -> Dialect:
    def writer(characters: Sequence[Characters]) -> Writer:
        plain = MarkdownWriter(characters, _CONTEXTS.get(block, "{}"))
        return with_anchors(plain, anchors) if anchors else plain

    return Dialect(writer, Break.WRAP)


class _MarkdownReader:
    def __init__(self, text: str, options: TextOptions, marks: LanguageMarks) -> None:
        self._text = text
        self._builder = TreeBuilder(HTML, options.max_depth, marks)
        self._html = HtmlReader(self._builder, options)
        self._source = SourceText(text, self._builder.document, self._html)
        self._take = self._source.take
        self._events = deque(parse(self._source.commonmark.text))
        self._anchors = HeadingAnchors(text, keep_all=options.keep_anchors)
        self._line_start = 0
        self._in_text = False
        self._open: list[tuple[int, Event]] = []  # with the depth of each in the tree

    def read(self) -> TextDocument:
        while self._events:
            checkpoint()
            event = self._events.popleft()
            if event.kind == "Start":
                self._start(event)
            elif event.kind == "End":
                self._end(event)
            else:
                self._leaf(event)
        self._add_markup(len(self._text))
        return self._builder.finish()

    def _keep_up_to(self, end: int) -> None:
        """Keeps what no event covers: a list marker, a heading's hashes, a link's definition."""
        if end <= self._source.position:
            return
        if self._in_text:
            self._builder.add(Mark(Role.AFTER, (Syntax(self._take(end), probe=""),)))
        else:
            self._add_markup(end)

    def _add_markup(self, end: int) -> None:
        """Ends the unit, and keeps the source up to `end`."""
        self._builder.add(Element("", self._source.take_markup(end), Display.BLOCK))
        self._in_text = False

    def _skip_to_end(self, name: str) -> list[Event]:
        inner = []
        while (event := self._events.popleft())[:2] != ("End", name):
            inner.append(event)
        return inner

    def _start(self, event: Event) -> None:
        name = event.name
        is_inline = name in _HTML_NAMES or name in ("Link", "Image")
        if not is_inline:
            self._add_markup(event.start)
            self._line_start = event.start
        self._keep_up_to(event.start)
        self._in_text = is_inline
        if name == "HtmlBlock":
            self._read_html_block(self._skip_to_end(name))
        elif name == "CodeBlock":
            self._skip_to_end(name)
            self._builder.add(Element("", (Markup(self._take(event.end)),), Display.BLOCK))
        elif name == "Link" and event.value["link_type"] in ("Autolink", "Email"):
            self._skip_to_end(name)
            self._add_object(event)
        else:
            self._open.append((len(self._builder.stack), event))
            self._builder.open(self._inline(event) if is_inline else self._block(event))

    def _block(self, event: Event) -> Element:
        dialect = self._heading_dialect(event) if event.name == "Heading" else _dialect(event.name)
        return Element(FOREIGN + event.name, (), Display.BLOCK, children=[dialect])

    def _heading_dialect(self, heading: Event) -> Dialect:
        is_title = self._source.commonmark.text[heading.start] != self._text[heading.start]
        anchors: Sequence[str] = ()
        if not is_title and not heading.value["id"]:
            inner = takewhile(lambda event: event[:2] != ("End", "Heading"), self._events)
            words = "".join(event.value for event in inner if event.kind in ("Text", "Code"))
            anchors = self._anchors.to_keep(words)
        is_underlined = not is_title and self._text[heading.start] != "#"
        return _dialect("Paragraph" if is_underlined else "Heading", anchors)

    def _inline(self, event: Event) -> Element:
        if event.name in _HTML_NAMES:
            doubled = event.name == "Strong" or self._text.startswith("~~", event.start)
            raw = self._take(event.start + (2 if doubled else 1))
            opening = Syntax(raw, probe=raw, as_html=f"<{_HTML_NAMES[event.name]}>")
            return Element(FOREIGN + event.name, (opening,), Display.INLINE)
        raw = self._take(event.start + len("![" if event.name == "Image" else "["))
        opening = Syntax(raw, probe=raw)
        if event.name == "Link":
            return Element(FOREIGN + event.name, (opening,), Display.INLINE)
        # An image's description is a text of its own, as `alt` is, unless it is the label too.
        translate = False if event.value["link_type"] in _SELF_LABELLED else None
        children: list[Node] = [_dialect("Image")]
        return Element(FOREIGN + event.name, (opening,), Display.OBJECT, None, children, translate)

    def _end(self, event: Event) -> None:
        depth, start = self._open.pop()
        if start.name in _HTML_NAMES:
            raw = self._take(event.end)
            closing: Tag = (Syntax(raw, probe=raw, as_html=f"</{_HTML_NAMES[start.name]}>"),)
        elif start.name in ("Link", "Image"):
            closing = self._end_of_link(start)
        else:
            closing, self._in_text = (), False
        self._builder.close(depth, (*closing, *self._attribute_list()) if closing else ())

    def _attribute_list(self) -> tuple[Syntax, ...]:
        """Takes a `{ .button }`, which has to stay glued to the link or the code before it."""
        found = ATTRIBUTE_LIST.match(self._text, self._source.position)
        return (Syntax(self._take(found.end()), probe=""),) if found else ()

    def _end_of_link(self, link: Event) -> Tag:
        """The markup that closes a link. A translated `[label]` has to name its label."""
        link_type = link.value["link_type"]
        end = link.end
        if link_type.startswith("Collapsed") and self._text.startswith("[]", end):
            end += len("[]")
        label = self._text[link.start + 1 : link.end - 1]
        raw = self._take(end)
        if link_type in _SELF_LABELLED and link.name == "Link":
            return (Syntax(raw, probe="](x)", once_translated=f"][{label.removesuffix('][')}]"),)
        title = _TITLE.search(raw) if link_type == "Inline" and link.value["title"] else None
        if not title:
            return (Syntax(raw, probe="](x)"),)
        dialect = Dialect(partial(EntityWriter, quote=title["quote"]), Break.WRAP)
        return (
            Syntax(raw[: title.start("text")], probe="](x)"),
            self._builder.unit([*read_characters(title["text"])], dialect),
            Syntax(raw[title.end("text") :], probe=""),
        )

    def _leaf(self, event: Event) -> None:
        if event.kind == "Text":
            self._add_text(event)
            return
        if event.kind in ("SoftBreak", "HardBreak"):
            self._add_break(event)
            return
        self._keep_up_to(event.start)
        self._in_text = True
        if event.kind in _OBJECTS:
            self._add_object(event)
        elif event.kind == "InlineHtml":
            self._html.feed(self._take(event.end))
        elif event.kind == "FootnoteReference":
            self._builder.add(markup(Role.AFTER, self._take(event.end)))
        else:  # a rule, or a task's box
            end = event.end + self._text.startswith((" ", "\t"), event.end)
            self._add_markup(end)

    def _add_object(self, event: Event) -> None:
        raw = self._take(event.end)
        parts: Tag = (Syntax(raw, probe=raw) if raw.startswith("`") else Markup(raw),)
        is_role = self._text.endswith(_CROSS_REFERENCE_ROLES, 0, event.start)
        if is_role and (found := _TITLE_AND_TARGET.fullmatch(raw)):
            title = self._builder.unit([Characters(found["title"], found["title"])], _VERBATIM)
            parts = (Syntax("`", probe="`"), title, Syntax(found["target"], probe="`"))
        label = raw.strip("`" if event.kind == "Code" else "<>$")
        self._builder.add(Mark(Role.OBJECT, (*parts, *self._attribute_list()), label=label))

    def _add_text(self, event: Event) -> None:
        """Adds text, with the backslash that the parser leaves out before an escaped character."""
        if line_end := self._source.commonmark.rewritten.get(event.start):
            # A line of site syntax, but indented so far that it continues a paragraph.
            self._keep_up_to(event.start)
            self._builder.add(
                Mark(Role.SPACE, (Syntax(self._take(line_end), probe=" "),), Break.HARD)
            )
        escaped = self._source.position < event.start and self._text[event.start - 1] == "\\"
        self._keep_up_to(event.start - escaped)
        self._in_text = True
        if escaped:
            self._builder.add(Characters(self._text[event.start], self._take(event.start + 1)))
        if raw := self._take(event.end):
            self._builder.add(Characters(event.value if _REFERENCE.fullmatch(raw) else raw, raw))

    def _add_break(self, event: Event) -> None:
        """Adds a line break, with the `> ` or the indentation that begins the next line."""
        if event.kind == "HardBreak":
            strength, probe = Break.LINE, "\\\n"
        else:
            is_full = event.start - self._line_start >= _WRAPPED_LINE
            strength, probe = Break.WRAP if is_full else Break.LOOSE, "\n"
        following = self._events[0]
        limit = following.end if following.kind == "End" else following.start
        prefix = _LINE_PREFIX.match(self._text, event.end, limit)
        self._line_start = event.end
        raw = self._take(prefix.end() if prefix else event.end)
        self._builder.add(Mark(Role.SPACE, (Syntax(raw, probe=probe),), strength))

    def _read_html_block(self, lines: list[Event]) -> None:
        """Reads a block of HTML and leaves its elements open, since they may hold Markdown."""
        run_end = self._source.position
        for line in lines:
            if ">" in self._text[run_end : line.start]:  # a quote's marker is not part of the HTML
                self._feed_html(run_end)
                self._add_markup(line.start)
            run_end = line.end
        self._feed_html(run_end)

    def _feed_html(self, end: int) -> None:
        end = self._source.position + len(self._text[self._source.position : end].rstrip())
        self._builder.add(HTML)
        self._html.feed(self._take(end))
        self._builder.add(_dialect("Item"))  # the text of a tight list item may follow
