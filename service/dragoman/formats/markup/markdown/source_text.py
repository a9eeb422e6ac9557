"""Hands out a Markdown page's source from left to right, so that no character is used twice."""

import re
from collections import deque
from collections.abc import Sequence

from dragoman.formats.markup.html import HtmlReader
from dragoman.formats.markup.html_elements import CODE
from dragoman.formats.markup.markdown.front_matter import read_front_matter
from dragoman.formats.markup.markdown.site_syntax import as_commonmark
from dragoman.formats.markup.tokeniser import tokenise
from dragoman.formats.markup.tree import Tag
from dragoman.formats.text_document import TextDocument, TextUnit
from dragoman.text.core.content import Markup, Raw, spelling_of
from dragoman.text.results import TextWarning


class SourceText:
    """Also knows the text that the parser never sees: in front matter, tags and shortcodes."""

    def __init__(self, text: str, document: TextDocument, html: HtmlReader) -> None:
        front_matter_end, values = read_front_matter(text, document.warnings)
        document.units += [value.unit for value in values]
        self.commonmark = as_commonmark(text, front_matter_end, CODE | html.kept)
        self.position = 0
        self._text = text
        self._html = html
        hidden: list[tuple[int, int, TextUnit | None]] = [*values]
        hidden += [(start, end, None) for start, end in self.commonmark.tags]
        for start, end in self.commonmark.captions:
            caption = text[start:end]
            unit = TextUnit([caption], original=[Markup(caption)], writer=_write_argument)
            document.units.append(unit)
            hidden.append((start, end, unit))
        self._hidden = deque(sorted(hidden, key=lambda each: each[0]))

    def take(self, end: int) -> str:
        taken = self._text[self.position : end]
        self.position = max(self.position, end)
        return taken

    def take_markup(self, end: int) -> Tag:
        """The source up to `end`, with units where it hides text."""
        parts: list[Raw] = []
        while self._hidden and self._hidden[0][0] < end:
            start, stop, unit = self._hidden.popleft()
            if start >= self.position:  # else it has gone already, within a block of code or HTML
                parts.append(Markup(self.take(start)))
                raw = self.take(stop)
                parts += [unit] if unit else self._tag(raw)
        return (*parts, Markup(self.take(end)))

    def _tag(self, raw: str) -> Tag:
        token = next(tokenise(raw))
        return self._html.opening_tag(token) if token.raw == raw else (Markup(raw),)


def _write_argument(pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
    """Curl the quotes in a shortcode's argument, since Liquid has no way to escape one."""
    return re.sub(r'(?<!\S)"', "“", spelling_of(pieces)).replace('"', "”").replace("\\", "")
