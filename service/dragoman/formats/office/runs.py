"""Translates a paragraph whole, however it is split into runs.

Each format reads a paragraph into items, and builds it again from items. In between, runs that
look alike are joined, the paragraph's usual style goes without marks, and each stretch in another
style lies between a pair of marks, which the text layer carries over to the translated words.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TypeAlias

from dragoman.formats.archives.editor import Editor, has_letters
from dragoman.formats.archives.xml_parts import Element, name_of
from dragoman.formats.reading_budget import spend
from dragoman.text.core.content import Break, Content, Mark, Markup, Role, merged
from dragoman.text.kinds.named import kind_named
from dragoman.text.kinds.row import Label

FOREIGN = "foreign"  # the name of a group of words in another language
CODE = "code"  # stands for the language of a style that is for code
_DEEPEST_INHERITANCE = 4
_ORDINAL_ENDING = re.compile(r"(?:st|nd|rd|th|ST|ND|RD|TH|er|[èe]?re|(?:[èe]m)?e|[ºª])[ ,.]*")
_MOST_NESTED_RANGES = 16  # the edges of any further ones are placed one by one


@dataclass(frozen=True, slots=True, eq=False)
class Style:
    """How a run looks."""

    key: str = ""  # the same for styles that differ only in what no reader sees
    elements: Sequence[Element] = ()  # that spell it in the file
    is_emphasis: bool = False
    is_raised: bool = False
    language: str = ""  # for proofing, or `CODE`


PLAIN = Style()


@dataclass(slots=True)
class StyledText:
    text: str
    style: Style
    is_foreign: bool = False  # it is kept, with the language that it is marked as

    def __post_init__(self) -> None:
        spend(0.5, size=len(self.style.key))


@dataclass(slots=True)
class Leaf:
    """An element that is moved as it is: a picture, a tab, a note's reference."""

    element: Element
    role: Role
    strength: Break = Break.SPACE
    style: Style | None = None  # of the run around it, if there is one
    label: str = ""
    range: str = ""  # of which it is the start (if its role is BEFORE) or the end

    def __post_init__(self) -> None:
        spend(1.5, size=len(self.label))


@dataclass(slots=True)
class Group:
    """Items that belong together: a link, an insertion, a bookmark's range, a field."""

    name: str
    items: list["Item"]
    container: Element | None = None
    before: Sequence["Item"] = ()
    after: Sequence["Item"] = ()
    role: Role | None = None  # set if it moves as one mark, and is not translated

    def __post_init__(self) -> None:
        spend(3)


Item: TypeAlias = StyledText | Leaf | Group


def translate_items(
    editor: Editor, items: Sequence[Item], place: str, language: str = ""
) -> list[Item] | None:
    """The paragraph's items in translation; None if it stays as it is.

    `language` is the paragraph's, which holds for styles that name none.
    """
    items = _keeping_foreign_words(editor, items, language)
    marker = _Marker()
    usual = _usual_style(items)
    marker.add(items, usual)
    translation = editor.translate(merged(marker.content), place, is_paragraph=True)
    return None if translation is None else marker.items_of(translation, usual)


def code_styles(styles: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """Map each style for code to `CODE`, given the name and the parent of every style, by id."""
    found = {id for id, (name, _) in styles.items() if kind_named(Label.STYLE, name)}
    for _ in range(_DEEPEST_INHERITANCE):
        found |= {id for id, (_, parent) in styles.items() if parent in found}
    return dict.fromkeys(found, CODE)


def plain_text(items: Iterable[Item]) -> str:
    return "".join(text.text for text in _texts(items))


def describe(elements: Iterable[Element], ignored: Sequence[str] = ()) -> str:
    """The names and attributes of properties, as a style's key."""
    words = []
    for element in elements:
        for each in element.iter("{*}*"):
            pairs = ((str(key).rpartition("}")[2], value) for key, value in each.items())
            values = sorted(f"{key}={value!s}" for key, value in pairs if key not in ignored)
            words.append(f"{name_of(each)}({' '.join(values)})" if values else name_of(each))
    return " ".join(words)


def group_ranges(items: Iterable[Item]) -> list[Item]:
    """Groups what lies between a range's start and its end, so that the range follows its words."""
    result: list[Item] = []
    starts: list[tuple[str, int]] = []
    for item in items:
        result.append(item)
        if not isinstance(item, Leaf) or not item.range:
            continue
        names = [name for name, _ in starts]
        if item.role is Role.BEFORE and len(starts) < _MOST_NESTED_RANGES:
            starts.append((item.range, len(result) - 1))
        elif item.role is not Role.BEFORE and item.range in names:
            depth = names.index(item.range)
            start = starts[depth][1]
            del starts[depth:]  # ranges that overlap this one cannot nest in it
            first, *within, last = result[start:]
            role = None if within else Role.AFTER
            result[start:] = [Group(item.range, within, None, [first], [last], role)]
    return result


class _Marker:
    """Spells items as text and marks, and remembers what each mark stands for."""

    def __init__(self) -> None:
        self.content: list[str | Mark] = []
        self._items: dict[int, Item] = {}
        self._opened: dict[int, tuple[Group | None, Style]] = {}

    def add(self, items: Sequence[Item], usual: Style) -> None:
        style = usual
        between: list[Mark] = []  # a stretch of one style runs on past what has no text
        for item in _with_raised_text(items):
            if isinstance(item, Leaf) or (isinstance(item, Group) and item.role):
                between.append(self._point(item))
                continue
            following = item.style if isinstance(item, StyledText) else usual
            if style.key not in (following.key, usual.key):
                self._close(style.key)
            self.content += between
            between = []
            if following.key not in (style.key, usual.key):
                self._open(following.key, None, following)
            style = following
            if isinstance(item, StyledText):
                self.content.append(item.text)
            else:
                within = _usual_style(item.items, usual)
                self._open(item.name, item, within)
                self.add(item.items, within)
                self._close(item.name)
        if style.key != usual.key:
            self._close(style.key)
        self.content += between

    def items_of(self, translation: Content, usual: Style) -> list[Item]:
        result: list[Item] = []
        stack = [(result, usual)]
        for node in merged(translation):
            items, style = stack[-1]
            if isinstance(node, str):
                items.append(StyledText(node, style))
            elif node.role is Role.OPEN:
                group, style = self._opened[id(node)]
                if group:
                    items.append(group := replace(group, items=[]))
                stack.append((group.items if group else items, style))
            elif node.role is Role.CLOSE:
                stack.pop()
            else:
                items.append(self._items[id(node)])
        return result

    def _open(self, name: str, group: Group | None, style: Style) -> None:
        self.content.append(mark := Mark(Role.OPEN, (Markup(f"<{name or 'plain'}>"),)))
        self._opened[id(mark)] = (group, style)

    def _close(self, name: str) -> None:
        self.content.append(Mark(Role.CLOSE, (Markup(f"</{name or 'plain'}>"),)))

    def _point(self, item: Leaf | Group) -> Mark:
        if isinstance(item, Leaf):
            name, label, strength = name_of(item.element), item.label, item.strength
        else:
            name, label, strength = item.name, plain_text(item.items), Break.SPACE
        role = item.role or Role.AFTER
        sample = label if role is Role.OBJECT and label.isdecimal() else ""  # "page 3 of 12"
        mark = Mark(role, (Markup(f"<{name}/>"),), strength, label, sample)
        self._items[id(mark)] = item
        return mark


def _keeping_foreign_words(editor: Editor, items: Sequence[Item], inherited: str) -> Sequence[Item]:
    runs: defaultdict[str, list[StyledText]] = defaultdict(list)
    for text in _texts(items):
        tag = CODE if inherited == CODE else text.style.language or inherited
        runs[tag if tag in (CODE, "") else editor.foreign(tag) or ""].append(text)
    if not any(runs):
        return items
    is_phrase = has_letters(plain_text(runs.pop("", ())))
    for language, texts in runs.items():
        words = plain_text(texts)
        if language == CODE or (
            has_letters(words) and editor.marks.believes(language, words, is_phrase=is_phrase)
        ):
            for text in texts:
                text.is_foreign = True
    return list(_with_foreign_groups(items))


def _with_foreign_groups(items: Sequence[Item]) -> Iterator[Item]:
    """Makes one word of each stretch of foreign text, without the spaces at its ends."""
    for is_foreign, group in groupby(items, lambda i: isinstance(i, StyledText) and i.is_foreign):
        if not is_foreign:
            for item in group:
                if isinstance(item, Group) and not item.role:
                    item.items = list(_with_foreign_groups(item.items))
                yield item
            continue
        texts = list(_texts(group))
        first, last = texts[0], texts[-1]
        before = first.text.removesuffix(first.text.lstrip())
        first.text = first.text.lstrip()
        after = last.text.removeprefix(last.text.rstrip())
        last.text = last.text.rstrip()
        yield from [StyledText(before, first.style)] if before else ()
        yield from [Group(FOREIGN, [*texts], role=Role.OBJECT)] if plain_text(texts) else ()
        yield from [StyledText(after, last.style)] if after else ()


def _with_raised_text(items: Sequence[Item]) -> Sequence[Item]:
    """Sets raised digits and signs apart: "word" with a raised "1" is not the word "word1".

    An ordinal's raised ending joins its number, since the target has other endings or none.
    """
    if not any(map(_is_raised, items)):
        return items
    result: list[Item] = []
    for is_raised, group in groupby(items, _is_raised):
        text = plain_text(run := list(group))
        is_number = is_raised and text.strip() == text and not has_letters(text)
        last = result[-1] if result and is_raised and _ORDINAL_ENDING.fullmatch(text) else None
        if isinstance(last, StyledText) and last.text[-1:].isdigit():
            run = [StyledText(text, last.style)]
        result += [Group("raised", run, role=Role.AFTER)] if is_number else run
    return result


def _is_raised(item: Item) -> bool:
    return isinstance(item, StyledText) and item.style.is_raised


def _usual_style(items: Sequence[Item], default: Style = PLAIN) -> Style:
    """The style of most of the text. Any words without emphasis outweigh those with it."""
    texts = [item for item in items if isinstance(item, StyledText)] or list(_texts(items))
    if len({text.style.key for text in texts}) <= 1:
        return texts[0].style if texts else default
    styles: dict[str, Style] = {}
    lengths: defaultdict[str, int] = defaultdict(int)
    for text in texts:
        styles.setdefault(text.style.key, text.style)
        lengths[text.style.key] += len(text.text.strip())
    return max(
        styles.values(),
        key=lambda style: (bool(lengths[style.key]), not style.is_emphasis, lengths[style.key]),
    )


def _texts(items: Iterable[Item]) -> Iterator[StyledText]:
    for item in items:
        if isinstance(item, StyledText):
            yield item
        elif isinstance(item, Group):
            yield from _texts(item.items)
