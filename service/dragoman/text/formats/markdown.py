"""Reads CommonMark, with GitHub's tables, task lists and footnotes, front matter and maths.

pulldown-cmark says where in the source each thing lies. Whatever lies between is kept as markup.
"""

import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import pyromark

from dragoman.text.core.document import Document
from dragoman.text.core.passages import Break, Mark, Markup, Role
from dragoman.text.formats.entities import EntityWriter, read_characters
from dragoman.text.formats.html import FOREIGN, HTML, HtmlReader
from dragoman.text.formats.markdown_writer import (
    EXTENSIONS,
    MarkdownWriter,
    Syntax,
    without_false_maths,
)
from dragoman.text.formats.tree import (
    Characters,
    Dialect,
    Display,
    Element,
    Node,
    Tag,
    TreeBuilder,
    markup,
)
from dragoman.text.options import TextOptions

_HTML_NAMES = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
_KEPT_BLOCKS = ("CodeBlock", "MetadataBlock")
_OBJECTS = ("Code", "InlineMath", "DisplayMath")
_CONTEXTS = {"Heading": "# {}", "TableCell": "|{}|\n|-|", "Image": "![{}](x)"}
_SELF_LABELLED = ("Shortcut", "Collapsed")
_WRAPPED_LINE = 50  # characters; a shorter line was ended on purpose
_LINE_PREFIX = re.compile(r"[ \t>]*+")
_TITLE = re.compile(
    r"""\s(?P<quote>["'])(?P<text>(?:(?!(?P=quote))[^\\\r\n])++)(?P=quote) *+\)\Z"""
)
_REFERENCE = re.compile(r"&#?\w+;")


class _Event(NamedTuple):
    kind: str  # "Start", "End", "Text", "Code", ...
    name: str  # of what starts or ends
    value: Any
    start: int
    end: int


def read_markdown(text: str, options: TextOptions) -> Document:
    return _MarkdownReader(text, options).read()


def _events(text: str) -> Iterator[_Event]:
    """The parser's events, with its offsets in bytes turned into offsets in characters."""
    characters: range | list[int] = range(len(text) + 1)
    if not text.isascii():
        characters = [0, *accumulate(int(byte & 0xC0 != 0x80) for byte in text.encode())]
    for event, where in pyromark.events_with_range(without_false_maths(text), options=EXTENSIONS):
        kind, value = _unpack(event)
        name, value = _unpack(value) if kind in ("Start", "End") else ("", value)
        yield _Event(kind, name, value, characters[where["start"]], characters[where["end"]])


def _dialect(block: str) -> Dialect:
    return Dialect(partial(MarkdownWriter, context=_CONTEXTS.get(block, "{}")), Break.WRAP)


def _unpack(variant: Any) -> tuple[str, Any]:
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


class _MarkdownReader:
    def __init__(self, text: str, options: TextOptions) -> None:
        self._text = text
        self._events = deque(_events(text))
        self._builder = TreeBuilder(HTML, options.max_depth)
        self._html = HtmlReader(self._builder, options)
        self._position = 0
        self._line_start = 0
        self._in_text = False
        self._open: list[tuple[int, _Event]] = []  # with the depth of each in the tree

    def read(self) -> Document:
        while self._events:
            event = self._events.popleft()
            if event.kind == "Start":
                self._start(event)
            elif event.kind == "End":
                self._end(event)
            else:
                self._leaf(event)
        self._add_verbatim(self._take(len(self._text)))
        return self._builder.finish()

    def _take(self, end: int) -> str:
        taken = self._text[self._position : end]
        self._position = max(self._position, end)
        return taken

    def _keep_up_to(self, end: int) -> None:
        """Keeps what no event covers: a list marker, a heading's hashes, a link's definition."""
        if raw := self._take(end):
            if self._in_text:
                self._builder.add(Mark(Role.AFTER, (Syntax(raw, probe=""),)))
            else:
                self._add_verbatim(raw)

    def _add_verbatim(self, raw: str) -> None:
        self._builder.add(Element("", (Markup(raw),), Display.BLOCK))
        self._in_text = False

    def _skip_to_end(self, name: str) -> list[_Event]:
        inner = []
        while (event := self._events.popleft())[:2] != ("End", name):
            inner.append(event)
        return inner

    def _start(self, event: _Event) -> None:
        name = event.name
        is_inline = name in _HTML_NAMES or name in ("Link", "Image")
        if not is_inline:
            self._add_verbatim(self._take(event.start))
            self._line_start = event.start
        self._keep_up_to(event.start)
        self._in_text = is_inline
        if name == "HtmlBlock":
            self._read_html_block(self._skip_to_end(name))
        elif name in _KEPT_BLOCKS:
            self._skip_to_end(name)
            self._add_verbatim(self._take(event.end))
        elif name == "Link" and event.value["link_type"] in ("Autolink", "Email"):
            self._skip_to_end(name)
            self._add_object(event)
        else:
            self._open.append((len(self._builder.stack), event))
            self._builder.open(self._inline(event) if is_inline else self._block(name))

    def _block(self, name: str) -> Element:
        return Element(FOREIGN + name, (), Display.BLOCK, children=[_dialect(name)])

    def _inline(self, event: _Event) -> Element:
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

    def _end(self, event: _Event) -> None:
        depth, start = self._open.pop()
        if start.name in _HTML_NAMES:
            raw = self._take(event.end)
            closing: Tag = (Syntax(raw, probe=raw, as_html=f"</{_HTML_NAMES[start.name]}>"),)
        elif start.name in ("Link", "Image"):
            closing = self._end_of_link(start)
        else:
            closing, self._in_text = (), False
        self._builder.close(depth, closing)

    def _end_of_link(self, link: _Event) -> Tag:
        """The markup that closes a link. A translated `[label]` has to name its label."""
        link_type = link.value["link_type"]
        end = link.end + 2 * (link_type == "Collapsed" and self._text.startswith("[]", link.end))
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
            self._builder.passage([*read_characters(title["text"])], dialect),
            Syntax(raw[title.end("text") :], probe=""),
        )

    def _leaf(self, event: _Event) -> None:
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
            self._add_verbatim(self._take(end))

    def _add_object(self, event: _Event) -> None:
        raw = self._take(event.end)
        syntax = Syntax(raw, probe=raw) if event.kind == "Code" else Markup(raw)
        label = raw.strip("`" if event.kind == "Code" else "<>$")
        self._builder.add(Mark(Role.OBJECT, (syntax,), label=label))

    def _add_text(self, event: _Event) -> None:
        """Adds text, with the backslash that the parser leaves out before an escaped character."""
        escaped = self._position < event.start and self._text[event.start - 1] == "\\"
        self._keep_up_to(event.start - escaped)
        self._in_text = True
        if escaped:
            self._builder.add(Characters(self._text[event.start], self._take(event.start + 1)))
        if raw := self._take(event.end):
            self._builder.add(Characters(event.value if _REFERENCE.fullmatch(raw) else raw, raw))

    def _add_break(self, event: _Event) -> None:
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

    def _read_html_block(self, lines: list[_Event]) -> None:
        """Reads a block of HTML and leaves its elements open, since they may hold Markdown."""
        run_end = self._position
        for line in lines:
            if ">" in self._text[run_end : line.start]:  # a quote's marker is not part of the HTML
                self._feed_html(run_end)
                self._add_verbatim(self._take(line.start))
            run_end = line.end
        self._feed_html(run_end)

    def _feed_html(self, end: int) -> None:
        end = self._position + len(self._text[self._position : end].rstrip())
        self._builder.add(HTML)
        self._html.feed(self._take(end))
        self._builder.add(_dialect("Item"))  # the text of a tight list item may follow
