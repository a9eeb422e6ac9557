"""Reads plain text, which may be an ICU message: `{n, plural, one {# file} other {# files}}`.

A choice is one word of the sentence around it, and each of its branches is a text of its own.
"""

import re
from collections.abc import Iterator, Sequence

from dragoman.errors import InputError
from dragoman.text.core.document import Document
from dragoman.text.core.passages import Mark, Markup, Passage, Role
from dragoman.text.formats.entities import Spellings, split_escaped_quotes
from dragoman.text.formats.tree import DEEPEST, Characters, original
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning

# Not `selectordinal`, whose branches are endings that only the source language has: "#st".
_CHOICE = re.compile(r"\{\s*+\w++\s*+,\s*+(?P<kind>plural|select)\s*+,(?:\s*+offset:\s*+\d++)?")
_SELECTOR = re.compile(r"\s*+(?P<name>=?[\w.-]++)\s*+\{")
_CHOICE_END = re.compile(r"\s*+\}")
_BRACE = re.compile(r"[{}]")
_ELISION = re.compile(r"(?<=\w)'(?=[{}#])")
_SINGULAR = ("one", "=1")


def read_plain(text: str, options: TextOptions) -> Document:
    reader = _MessageReader(text, min(options.max_depth, DEEPEST))
    passage = reader.message(0, len(text), count="", depth=0)
    return Document([passage], reader.passages)


class _MessageReader:
    def __init__(self, text: str, max_depth: int) -> None:
        self.passages: list[Passage] = []
        self._text = text
        self._max_depth = max_depth
        self._partners = _pair_braces(text) if _CHOICE.search(text) else {}

    def message(self, start: int, end: int, count: str, depth: int) -> Passage:
        """Reads a message or a branch. Within a plural, `#` stands for a number such as `count`."""
        if depth > self._max_depth:
            raise InputError(f"the markup is nested more than {self._max_depth} deep")
        nodes: list[Characters | Mark] = []
        position = start
        for brace in self._outermost_braces(start, end) if self._partners else ():
            nodes += _read_text(self._text[position:brace], count)
            position = self._partners[brace] + 1
            argument = self._text[brace:position]
            nodes.append(self._choice(brace, count, depth) or Characters(argument, argument))
        nodes += _read_text(self._text[position:end], count)
        self.passages.append(_passage(nodes, is_icu=bool(self._partners)))
        return self.passages[-1]

    def _outermost_braces(self, start: int, end: int) -> Iterator[int]:
        while (start := self._text.find("{", start, end)) >= 0:
            if start in self._partners:
                yield start
            start = self._partners.get(start, start) + 1

    def _choice(self, start: int, count: str, depth: int) -> Mark | None:
        """Reads a plural or a select. None if this is a simple argument, or malformed."""
        if not (head := _CHOICE.match(self._text, start)):
            return None
        selectors, end = [], head.end()
        while selector := _SELECTOR.match(self._text, end):
            selectors.append(selector)
            end = self._partners[selector.end() - 1] + 1
        if not selectors or not (tail := _CHOICE_END.match(self._text, end)):
            return None
        parts: list[Markup | Passage] = [Markup(head[0])]
        for selector in selectors:
            if head["kind"] == "plural":
                count = "1" if selector["name"] in _SINGULAR else "27"
            closing = self._partners[selector.end() - 1]
            branch = self.message(selector.end(), closing, count, depth + 1)
            parts += [Markup(selector[0]), branch, Markup("}")]
        return Mark(Role.OBJECT, (*parts, Markup(tail[0])), label=f"{head[0]}…}}")


def _pair_braces(text: str) -> dict[int, int]:
    partners, opened = {}, []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            partners[opened.pop()] = brace.start()
    return partners


def _read_text(text: str, count: str) -> Iterator[Characters | Mark]:
    for index, piece in enumerate(text.split("#") if count else [text]):
        if index:
            yield Mark(Role.OBJECT, (Markup("#"),), label="#", sample=count)
        yield from split_escaped_quotes(piece)


def _passage(nodes: Sequence[Characters | Mark], *, is_icu: bool) -> Passage:
    characters = [node for node in nodes if isinstance(node, Characters)]

    def write(pieces: Sequence[str | Markup], warnings: list[TextWarning]) -> str:
        text = "".join(Spellings(characters).respell(pieces, lambda at, spelt: spelt or at[0]))
        return _ELISION.sub("’", text) if is_icu else text  # ICU reads l'{name} as a quotation

    texts = [node.text if isinstance(node, Characters) else node for node in nodes]
    return Passage(texts, [*original(nodes)], write)
