"""Writes translated Markdown, and parses it again to make sure that text has stayed text.

Whether `*` or `1.` is markup depends on its neighbours, which translation changes. Escaping every
such character would be safe but ugly, so that is the second attempt.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyromark

from dragoman.formats.markup.entities import Spellings
from dragoman.formats.markup.markdown.events import EXTENSIONS, without_false_maths
from dragoman.formats.markup.tree import Characters
from dragoman.text.core.content import Markup, Raw
from dragoman.text.core.words import excerpt
from dragoman.text.results import TextWarning

_ANYWHERE = "\\`*_[]<&~|"
_AT_AN_EDGE = "#>+-=.)!:"
_BLOCK_MARKER = re.compile(r" *+(?:\d{1,9}[.)]|[#>+=:-])")
_SILENT_OBJECT = "![](x)"
# Python-Markdown, which MkDocs uses, would show a backslash before these.
_AS_ENTITY = {"<": "&lt;", "&": "&amp;", "~": "&#126;"}


@dataclass(slots=True, unsafe_hash=True)
class Syntax(Markup):
    probe: str  # what stands for it when a unit is parsed alone
    as_html: str = ""  # for where `*` would not be read as emphasis
    once_translated: str = ""


class MarkdownWriter:
    """Writes one unit. `context` is the block around it: a heading may begin with "1."."""

    def __init__(self, characters: Sequence[Characters], context: str) -> None:
        self._spellings = Spellings(characters, _ANYWHERE + _AT_AN_EDGE)
        self._context = context

    def __call__(self, pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
        text = "".join(piece for piece in pieces if isinstance(piece, str))
        for escape in (_as_in_source, _at_edges, _everywhere):
            spelt = self._spellings.respell(pieces, escape)
            for html in (False, True):
                if self._reads_as(text, _join(pieces, spelt, html=html, probe=True)):
                    return _join(pieces, spelt, html=html, probe=False)
        message = f"the Markdown of {excerpt(text)} may not be shown as it was"
        warnings.append(TextWarning("markup_changed", message))
        return _join(pieces, spelt, html=True, probe=False)

    def _reads_as(self, text: str, markdown: str) -> bool:
        """Whether the Markdown, once parsed, shows exactly this text."""
        block = without_false_maths(self._context.replace("{}", markdown))
        events = pyromark.events(block, options=EXTENSIONS)
        found = "".join(e["Text"] for e in events if isinstance(e, dict) and "Text" in e)
        return "".join(found.replace("$", "%").split()) == "".join(text.replace("$", "%").split())


def _join(pieces: Sequence[str | Raw], spelt: Sequence[str], *, html: bool, probe: bool) -> str:
    written = []
    for piece, raw in zip(pieces, spelt, strict=True):
        if isinstance(piece, Syntax) and html and piece.as_html:
            written.append(piece.as_html)
        elif isinstance(piece, Syntax):
            written.append(piece.probe if probe else piece.once_translated or raw)
        else:
            written.append(_SILENT_OBJECT if probe and isinstance(piece, Markup) else raw)
    return "".join(written)


def _as_in_source(match: re.Match[str], spelling: str | None) -> str:
    return spelling or match[0]


def _at_edges(match: re.Match[str], spelling: str | None) -> str:
    """Escapes what would begin a list or a heading, or make an image of the link that follows."""
    marker = _BLOCK_MARKER.match(match.string)
    begins = marker is not None and marker.end() == match.end()
    ends = match.end() == len(match.string) and match[0] in "!#\\"
    bare = spelling in (None, match[0])
    return "\\" + match[0] if bare and (begins or ends) else spelling or match[0]


def _everywhere(match: re.Match[str], spelling: str | None) -> str:
    """Escapes all that could be markup, but for the underscores within a name or an address."""
    spelt = _at_edges(match, spelling)
    around = match.string[max(match.start() - 1, 0) : match.end() + 1]
    within_word = spelt == "_" and len(around) == 3 and around[::2].isalnum()
    if spelt not in (*_ANYWHERE,) or within_word:
        return spelt
    return _AS_ENTITY.get(spelt, "\\" + spelt)
