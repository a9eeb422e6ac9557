"""The wire form of a unit: its text and marks as one string.

    Press <0:open>Save<1:close> or <2:object:0:Ctrl%2BS:>.

`dragoman translate --server` sends a file's units in it. A mark keeps its number, and so is found
again in the translation.
"""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from dragoman.common.pairs import Pair
from dragoman.errors import InputError
from dragoman.formats.text_document import TextDocument, TextUnit
from dragoman.text.core.content import Break, Mark, Markup, Raw, Role
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning

_ROLES = {role.name.lower(): role for role in Role}
_STRENGTH = f"[0-{max(Break):d}]"
_MARK = re.compile(
    rf"<(\d{{1,9}}):({'|'.join(_ROLES)})(?::({_STRENGTH}):([^:<>]*+):([^:<>]*+))?>",
    re.ASCII | re.IGNORECASE,
)
_LINE_END = re.compile(f"<:({_STRENGTH})>")  # begins a text, to say what its line ends mean
_LONGEST_LABEL = 200


def serialise(content: Sequence[str | Mark], line_end: Break = Break.LINE) -> str:
    """Write content as a string of this format."""
    pieces = [] if line_end is Break.LINE else [f"<:{line_end:d}>"]
    number = 0
    for node in content:
        if isinstance(node, str):
            pieces.append(_escape(node))
            continue
        details = ""
        if node.strength or node.label or node.sample:
            label, sample = quote(node.label[:_LONGEST_LABEL]), quote(node.sample)
            details = f":{node.strength:d}:{label}:{sample}"
        pieces.append(f"<{number}:{node.role.name.lower()}{details}>")
        number += 1
    return "".join(pieces)


def restore(translation: str, content: Sequence[str | Mark]) -> list[str | Mark] | None:
    """Read a translation of `content`, and give it the content's marks. None if any is missing."""
    marks = [node for node in content if isinstance(node, Mark)]
    nodes = _split(translation, _LINE_END.match(translation))
    numbers = [int(node[1]) for node in nodes if not isinstance(node, str)]
    if sorted(numbers) != list(range(len(marks))):
        return None
    return [node if isinstance(node, str) else marks[int(node[1])] for node in nodes]


def read_inline(text: str, options: TextOptions, languages: Pair) -> TextDocument:
    head = _LINE_END.match(text)
    nodes = [node if isinstance(node, str) else _read_mark(node) for node in _split(text, head)]
    _check_nesting(nodes, options.max_depth)
    line_end = Break(int(head[1])) if head else Break.LINE
    start = head[0] if head else ""
    unit = TextUnit(nodes, original=[Markup(text[len(start) :])], writer=_write, line_end=line_end)
    return TextDocument([Markup(start), unit], [unit])


def _split(text: str, head: re.Match[str] | None) -> list[str | re.Match[str]]:
    nodes: list[str | re.Match[str]] = []
    position = head.end() if head else 0
    for mark in _MARK.finditer(text, position):
        nodes += [_unescape(text[position : mark.start()]), mark]
        position = mark.end()
    return [node for node in (*nodes, _unescape(text[position:])) if node]


def _read_mark(match: re.Match[str]) -> Mark:
    _, role, strength, label, sample = match.groups("")
    parts = (Markup(match[0]),)
    return Mark(
        _ROLES[role.lower()], parts, Break(int(strength or 0)), unquote(label), unquote(sample)
    )


def _check_nesting(nodes: Sequence[str | Mark], max_depth: int) -> None:
    depth = 0
    for role in (node.role for node in nodes if isinstance(node, Mark)):
        depth += (role is Role.OPEN) - (role is Role.CLOSE)
        if depth > max_depth:
            raise InputError(f"the markup is nested more than {max_depth} deep")
        if depth < 0:
            break
    if depth:
        raise InputError("the opening and closing marks do not pair up")


def _write(pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
    return "".join(_escape(piece) if isinstance(piece, str) else piece.raw for piece in pieces)


def _escape(text: str) -> str:
    return text.replace("&", "&#38;").replace("<", "&#60;")


def _unescape(text: str) -> str:
    return text.replace("&#60;", "<").replace("&#38;", "&")
