"""Makes chips of a sentence's marks, and of the placeholders and markup within its text."""

import re
from collections.abc import Iterator, Mapping, Sequence

from dragoman.postediting.cutting import ANY_LEXICON, VISIBLE_ROLES
from dragoman.postediting.passages import cells_of
from dragoman.postediting.sentences import Chip, ChipKind, Pieces, Sentence
from dragoman.text.core.content import (
    OBJECT_CHARACTER,
    Break,
    Content,
    Mark,
    Role,
    marks_of,
    merged,
    spelling_of,
)
from dragoman.text.prepare.inline_markup import lift
from dragoman.text.prepare.patterns import find_codes

KINDS: Mapping[Role, ChipKind] = {
    Role.OPEN: "open",
    Role.CLOSE: "close",
    Role.OBJECT: "object",
    Role.ICON: "object",
    Role.SPACE: "break",
    Role.BEFORE: "anchor",
    Role.AFTER: "anchor",
}

_LINE_END = re.compile(r"((?<!\s)[ \t]*+[\n\r\v\f\x85\u2028\u2029]\s*+)")
_SPACES = re.compile(r"[^\S\xa0\u202f]+")
_TAG_NAME = re.compile(r"[<\[]([A-Za-z\d]{1,12})[ =>\]]|([*_~]{1,3})$")
_LONGEST_LABEL = 40


def with_chips(
    source: Content, translation: Content, numbers: Mapping[int, int], line_end: Break
) -> Sentence:
    """Make a sentence. `numbers` counts the marks of its passage's translation, by their `id`."""
    chips: list[Chip] = []
    own = _add_marks(translation, source, numbers, chips)
    ours = _add_text_chips(list(_source_pieces(source, own)), chips)
    theirs = [node if isinstance(node, str) else own[id(node)] for node in merged(translation)]
    theirs = find_text_chips(theirs, chips)
    present = set(theirs)
    for number, chip in enumerate(chips):
        chip.optional = number not in present
        if chip.opener is not None and (chip.optional or chips[chip.opener].optional):
            chips[chip.opener].kind = chip.kind = "object"  # half a pair cannot be nested
            chip.opener = None
    theirs = list(_with_breaks(theirs, chips, line_end))
    return Sentence(source=ours, translation=theirs, chips=chips)


def find_text_chips(pieces: Pieces, chips: Sequence[Chip]) -> list[str | int]:
    """Find in a translation, once each, the chips that are spelt as text."""
    waiting: dict[str, list[int]] = {}
    for number, chip in enumerate(chips):
        if chip.mark is None and chip.kind != "break":
            waiting.setdefault(chip.text, []).append(number)
    if not waiting:
        return list(pieces)
    spellings = "|".join(map(re.escape, sorted(waiting, key=len, reverse=True)))
    found: list[str | int] = []
    opened: list[int] = []
    for piece in pieces:
        if not isinstance(piece, str):
            found.append(piece)
            continue
        for index, part in enumerate(re.split(f"({spellings})", piece)):
            if not (index % 2 and (alike := waiting[part])):
                found.append(part)
                continue
            # Closing tags that are spelt alike are told apart by what is open.
            closing = [n for n in alike if opened and chips[n].opener == opened[-1]]
            alike.remove(number := (closing or alike)[0])
            found.append(number)
            if closing:
                opened.pop()
            elif chips[number].kind == "open":
                opened.append(number)
    return joined(found)


def joined(pieces: Pieces) -> list[str | int]:
    """Join neighbouring strings, and drop empty ones."""
    result: list[str | int] = []
    for piece in pieces:
        if isinstance(piece, str) and result and isinstance(result[-1], str):
            result[-1] += piece
        elif piece != "":
            result.append(piece)
    return result


def _add_marks(
    translation: Content, source: Content, numbers: Mapping[int, int], chips: list[Chip]
) -> dict[int, int]:
    """Add a chip for each of the translation's marks, in the source's order. Gives them by `id`."""
    theirs = {id(mark): mark for mark in marks_of(translation)}
    ours = {id(mark): mark for mark in marks_of(source) if id(mark) in theirs}
    ordered = [*ours.values(), *(mark for key, mark in theirs.items() if key not in ours)]
    opened: list[int] = []
    codes = 0
    for mark in ordered:
        chip = Chip(kind=KINDS[mark.role], mark=numbers[id(mark)], sample=mark.sample)
        if mark.role is Role.CLOSE:
            chip.opener = opened.pop()
            opener = chips[chip.opener]
            chip.label, chip.code = opener.label, opener.code.replace("<", "</")
        elif mark.role is Role.OPEN:
            opened.append(len(chips))
            codes += 1
            chip.label, chip.code = _tag_name(mark.raw) or str(codes), f"<g{codes}>"
        elif mark.role in VISIBLE_ROLES:
            codes += 1
            chip.label = _short(mark.label) or _tag_name(mark.raw) or str(codes)
            chip.code = f"<x{codes}/>"
        elif mark.role is Role.SPACE:
            chip.code, chip.ordered = " ", True  # it may be a subtitle's timing
        chips.append(chip)
    return {id(mark): number for number, mark in enumerate(ordered)}


def _source_pieces(source: Content, own: Mapping[int, int]) -> Iterator[str | int]:
    for node in cells_of(source):
        if isinstance(node, str):
            yield node
        else:
            is_shown = node.role in VISIBLE_ROLES and id(node) in own
            yield own[id(node)] if is_shown else " " * node.width


def _add_text_chips(pieces: Pieces, chips: list[Chip]) -> list[str | int]:
    """Add a chip for each placeholder in the source's text, and for the markup written in it."""
    flat = "".join(each if isinstance(each, str) else OBJECT_CHARACTER for each in pieces)
    objects = (each for each in pieces if each == OBJECT_CHARACTER or isinstance(each, int))
    result: list[str | int] = []
    opened: list[int] = []

    def add(kind: ChipKind, text: str, *, ordered: bool = False) -> None:
        chip = Chip(kind=kind, label=_short(text), code=text, text=text, ordered=ordered)
        if kind == "open":
            opened.append(len(chips))
            chip.label = _tag_name(text) or chip.label
        elif kind == "close":
            chip.opener = opened.pop()
            chip.label = chips[chip.opener].label
        result.append(len(chips))
        chips.append(chip)

    for node in lift([_SPACES.sub(" ", flat).strip()], ANY_LEXICON):
        if isinstance(node, Mark) and node.role in (Role.OPEN, Role.CLOSE):
            add(KINDS[node.role], node.raw)
            continue
        for index, text in enumerate(spelling_of([node]).split(OBJECT_CHARACTER)):
            result += [next(objects)] if index else []
            position = 0
            for span in find_codes(text):
                result.append(text[position : span.start])
                add("object", text[span.start : (position := span.end)], ordered=span.ordered)
            result.append(text[position:])
    return joined(result)


def _with_breaks(pieces: Pieces, chips: list[Chip], line_end: Break) -> Iterator[str | int]:
    """Make chips of line ends, since a correction's text has none. Some mean only a space."""
    for piece in pieces:
        if not isinstance(piece, str):
            yield piece
        elif line_end <= Break.FOLD:
            yield _LINE_END.sub(" ", piece)
        else:
            for index, part in enumerate(_LINE_END.split(piece)):
                if index % 2:
                    yield len(chips)
                    chips.append(Chip(kind="break", code=" ", text=part, optional=True))
                elif part:
                    yield part


def _tag_name(raw: str) -> str:
    found = _TAG_NAME.match(raw)
    return found[1] or found[2] if found else "link" * (raw == "[")


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"
