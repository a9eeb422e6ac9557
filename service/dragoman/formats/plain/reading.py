"""Reads plain text, which may be an ICU message: `{n, plural, one {# file} other {# files}}`.

A choice is one word of the sentence around it, and each of its branches is a text of its own.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dragoman.common.pairs import Pair
from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.markup.entities import Spellings, split_escaped_quotes
from dragoman.formats.markup.tree import DEEPEST, Characters, original
from dragoman.formats.plain.accelerators import read_menu_item
from dragoman.formats.plain.plural_branches import Branch, branches_for_target
from dragoman.formats.reading_budget import spend
from dragoman.formats.text_document import TextDocument, TextUnit
from dragoman.text.core.content import Break, Mark, Markup, Raw, Role
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning

_ANY_SYNTAX = re.compile(r"[{\\&_~]")
# Not `selectordinal`, whose branches are endings that only the source language has: "#st".
_CHOICE = re.compile(
    r"\{\s*+(?P<argument>\w++)\s*+,\s*+(?P<kind>plural|select)\s*+,"
    r"(?:\s*+offset:\s*+(?P<offset>\d{1,9}))?"
)
_SELECTOR = re.compile(r"(?P<before>\s*+)(?P<name>=?[\w.-]++)(?P<after>\s*+\{)")
_CHOICE_END = re.compile(r"\s*+\}")
_BRACE = re.compile(r"[{}]")
_ELISION = re.compile(r"(?<=\w)'(?=[{}#])")
_MOST_NESTED_PLURALS = 2  # that gain categories: each can make the text six times as long


class _Plural(NamedTuple):
    """The innermost plural around a branch."""

    argument: str = ""
    number: str = ""  # the number that the model is shown for `#`
    depth: int = 0


def read_plain(text: str, options: TextOptions, languages: Pair) -> TextDocument:
    line_end = Break.LINE if options.split_at_newlines else Break.WRAP
    if not _ANY_SYNTAX.search(text):
        unit = TextUnit([text], original=[Markup(text)], line_end=line_end)
        return TextDocument([unit], [unit])
    if menu_item := read_menu_item(text):
        return TextDocument([menu_item], [menu_item])
    reader = _MessageReader(text, min(options.max_depth, DEEPEST), languages, line_end)
    unit = reader.message(0, len(text), _Plural(), depth=0)
    return TextDocument([unit], reader.units)


class _MessageReader:
    def __init__(self, text: str, max_depth: int, languages: Pair, line_end: Break) -> None:
        self.units: list[TextUnit] = []
        self._text = text
        self._max_depth = max_depth
        self._languages = languages
        self._line_end = line_end
        self._partners = _pair_braces(text) if _CHOICE.search(text) else {}

    def message(self, start: int, end: int, plural: _Plural, depth: int) -> TextUnit:
        """Reads a message, or a branch of a choice."""
        checkpoint()
        spend(4, size=end - start if depth else 0)  # a plural repeats its branches
        if depth > self._max_depth:
            raise InputError(f"the markup is nested more than {self._max_depth} deep")
        nodes: list[Characters | Mark] = []
        position = start
        for brace in self._outermost_braces(start, end) if self._partners else ():
            nodes += _read_text(self._text[position:brace], plural.number)
            position = self._partners[brace] + 1
            argument = self._text[brace:position]
            nodes.append(self._choice(brace, plural, depth) or _simple_argument(argument, plural))
        nodes += _read_text(self._text[position:end], plural.number)
        self.units.append(_unit(nodes, self._line_end, is_icu=bool(self._partners)))
        return self.units[-1]

    def _outermost_braces(self, start: int, end: int) -> Iterator[int]:
        while (start := self._text.find("{", start, end)) >= 0:
            if start in self._partners:
                yield start
            start = self._partners.get(start, start) + 1

    def _choice(self, start: int, plural: _Plural, depth: int) -> Mark | None:
        """Reads a plural or a select. None if this is a simple argument, or malformed."""
        if not (head := _CHOICE.match(self._text, start)):
            return None
        selectors, end = [], head.end()
        while selector := _SELECTOR.match(self._text, end):
            selectors.append(selector)
            end = self._partners[selector.end() - 1] + 1
        if not selectors or not (tail := _CHOICE_END.match(self._text, end)):
            return None
        parts: list[Raw] = [Markup(head[0])]
        for branch in self._branches(head, selectors, plural):
            selector, inner = selectors[branch.source], plural
            if head["kind"] == "plural":
                inner = _Plural(head["argument"], branch.number, plural.depth + 1)
            closing = self._partners[selector.end() - 1]
            parts.append(Markup(selector["before"] + branch.name + selector["after"]))
            parts += [self.message(selector.end(), closing, inner, depth + 1), Markup("}")]
        return Mark(Role.OBJECT, (*parts, Markup(tail[0])), label=f"{head[0]}…}}")

    def _branches(
        self, head: re.Match[str], selectors: Sequence[re.Match[str]], plural: _Plural
    ) -> list[Branch]:
        names = [selector["name"] for selector in selectors]
        if head["kind"] == "select":
            return [Branch(name, index, "") for index, name in enumerate(names)]
        texts = [self._text[each.end() : self._partners[each.end() - 1]] for each in selectors]
        shows_count = ["#" in text or f"{{{head['argument']}" in text for text in texts]
        source, target = self._languages
        if plural.depth >= _MOST_NESTED_PLURALS:
            target = source
        return branches_for_target(names, shows_count, int(head["offset"] or 0), (source, target))


def _pair_braces(text: str) -> dict[int, int]:
    partners, opened = {}, []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            partners[opened.pop()] = brace.start()
    return partners


def _simple_argument(raw: str, plural: _Plural) -> Characters | Mark:
    """Within a plural of `n`, `{n}` and `{n, number}` are its count, as `#` is."""
    if (
        plural.number
        and raw[1:-1].partition(",")[0].strip() == plural.argument
        and "{" not in raw[1:]
    ):
        return Mark(Role.OBJECT, (Markup(raw),), label=raw, sample=plural.number)
    return Characters(raw, raw)


def _read_text(text: str, count: str) -> Iterator[Characters | Mark]:
    for index, piece in enumerate(text.split("#") if count else [text]):
        if index:
            yield Mark(Role.OBJECT, (Markup("#"),), label="#", sample=count)
        yield from split_escaped_quotes(piece)


def _unit(nodes: Sequence[Characters | Mark], line_end: Break, *, is_icu: bool) -> TextUnit:
    characters = [node for node in nodes if isinstance(node, Characters)]

    def write(pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
        text = "".join(Spellings(characters).respell(pieces, lambda at, spelt: spelt or at[0]))
        return _ELISION.sub("’", text) if is_icu else text  # ICU reads l'{name} as a quotation

    texts = [node.text if isinstance(node, Characters) else node for node in nodes]
    return TextUnit(texts, original=original(nodes), writer=write, line_end=line_end)
