"""Keeps a translated format string valid for `printf` and its relatives."""

import re
from collections import Counter
from itertools import count

from dragoman.formats.splicing import spell
from dragoman.text.core.content import Content, Mark
from dragoman.text.core.placeholders import PRINTF

_SPECIFIER = re.compile(PRINTF)
_PERCENT = re.compile(rf"{PRINTF}|%")
_BY_POSITION = re.compile(r"%(?![%(<]|#@|\d++\$)")


def positional(text: str) -> list[str]:
    """The specifiers that take their arguments in order."""
    return [each for each in _SPECIFIER.findall(text) if _BY_POSITION.match(each)]


def has_arguments(text: str) -> bool:
    return any(each != "%%" for each in _SPECIFIER.findall(text))


def escape_new_percents(source: Content, translation: Content) -> Content:
    """Double each sign that the model wrote, as for "per cent", which would start a specifier."""
    unused = Counter(_PERCENT.findall(spell(source)))

    def escape(match: re.Match[str]) -> str:
        unused[match[0]] -= 1
        return match[0] if unused[match[0]] >= 0 or match[0] == "%%" else "%" + match[0]

    return [_PERCENT.sub(escape, node) if isinstance(node, str) else node for node in translation]


def number_if_reordered(source: Content, translation: Content) -> str:
    """Write `%2$d` for `%d` if the count has moved past other arguments.

    The text layer keeps the specifiers within the text in their order, but a mark moves freely.
    """
    before, after = _count_position(source), _count_position(translation)
    if before is None or after is None or before == after:
        return spell(translation)
    others = (number for number in count() if number != before)
    places = count()

    def number(match: re.Match[str]) -> str:
        if not _BY_POSITION.match(match[0]):
            return match[0]
        argument = before if next(places) == after else next(others)
        return f"%{argument + 1}${match[0][1:]}"

    return _SPECIFIER.sub(number, spell(translation))


def _count_position(content: Content) -> int | None:
    for index, node in enumerate(content):
        if isinstance(node, Mark) and positional(spell([node])):
            return len(positional(spell(content[:index])))
    return None


def number_moved(source: str, translation: str) -> str:
    """Number all arguments if any have changed places, as Apple's `%#@files@` can."""
    before, after = _unnumbered(source), _unnumbered(translation)
    if before == after or sorted(before) != sorted(after):
        return translation
    numbers = {each: [n for n, other in enumerate(before, 1) if other == each] for each in before}

    def number(match: re.Match[str]) -> str:
        return f"%{numbers[match[0]].pop(0)}${match[0][1:]}" if match[0] in numbers else match[0]

    return _SPECIFIER.sub(number, translation)


def _unnumbered(text: str) -> list[str]:
    found = _SPECIFIER.findall(text)
    return [each for each in found if _BY_POSITION.match(each) or each.startswith("%#@")]
